import type { SkillToolContext } from "../../../src/tools/skill_tool_api.ts";
import { warnOfDuplicates, warnOfGaps } from "../analysis/profile.ts";
import { loadFiltered } from "../filter/load.ts";
import { quote } from "../reading/cell.ts";
import type { Conventions, Table } from "../reading/table.ts";
import { WORKBOOK_PATH } from "../reading/workbook.ts";
import { barChart } from "./bar.ts";
import { histogram } from "./histogram.ts";
import { pieChart } from "./pie.ts";
import { lineChart, scatterChart } from "./points.ts";
import type { ChartRequest } from "./series.ts";
import { page } from "./svg.ts";

export const CHARTS = { line: lineChart, bar: barChart, histogram, pie: pieChart, scatter: scatterChart };

export interface ChartArguments extends ChartRequest, Conventions {
  path: string;
  type: keyof typeof CHARTS;
  filter?: string;
  title?: string;
  output?: string;
}

const MAX_COPIES = 100;

export async function createChart(args: ChartArguments, ctx: SkillToolContext): Promise<object> {
  const { path, type, x, y, filter, group_by, output, decimal, date_order } = args;
  if (output && !/\.svg$/i.test(output)) {
    throw new Error(`A chart is an SVG file, so output must end in .svg, which ${output} does not.`);
  }
  const options = { decimal, date_order, labelled: [x, group_by] };
  const { table, applied } = await loadFiltered(path, filter, options, ctx);
  if (args.period) checkPeriod(table, args);
  const chart = CHARTS[type](table, args);
  for (const column of [x, y].flatMap((name) => name && table.lookUp(name) || [])) warnOfGaps(table, column);
  warnOfDuplicates(table);
  table.notes.push(...chart.caption);

  const title = args.title || chart.title.replace(/^[a-z]/, (letter) => letter.toUpperCase());
  const caption = [...applied ? [`Only rows where ${applied.filter}.`] : [], ...chart.caption];
  const svg = page(title, caption.join(" "), chart.parts);
  const file = path.replace(WORKBOOK_PATH, "$1");
  const stem = output?.slice(0, -".svg".length) || `${file.replace(/^.*[\\/]|\.\w+$/g, "")}-${type}`;
  const saved = await saveAsNew(stem, svg, ctx);
  if (output && saved !== `${stem}.svg`) table.notes.push(`${output} exists and was kept.`);
  return { chart: saved, shows: chart.title, ...applied, ...chart.facts, ...table.remarks() };
}

function checkPeriod(table: Table, { type, x }: ChartArguments): void {
  if (type !== "line" && type !== "bar") {
    throw new Error(`Only line and bar charts take a period. Leave it out of a ${type} chart.`);
  }
  const column = table.column(x);
  if (column.type !== "date") {
    throw new Error(
      `period needs dates in x, but ${
        quote(column.name)
      } is not a column of dates. Leave period out, or choose another x.`,
    );
  }
}

/** Replacing no file at all is what keeps the input safe, under whatever name or link it is reached. */
async function saveAsNew(stem: string, svg: string, ctx: SkillToolContext): Promise<string> {
  for (let copy = 1;; copy++) {
    const path = copy === 1 ? `${stem}.svg` : `${stem}-${copy}.svg`;
    try {
      await ctx.writeFile(path, svg, { overwrite: false });
      return path;
    } catch (error) {
      if (copy === MAX_COPIES || !(error as Error).message.includes("already exists")) throw error;
    }
  }
}

import type { SkillTool } from "../../src/tools/skill_tool_api.ts";
import { PERIODS } from "./analysis/groups.ts";
import { profile } from "./analysis/profile.ts";
import { computeStats, type StatsRequest } from "./analysis/report.ts";
import { type ChartArguments, CHARTS, createChart } from "./charts/chart.ts";
import { loadFiltered } from "./filter/load.ts";
import { loadTable } from "./reading/load.ts";
import { type Conventions, MAX_SAMPLE } from "./reading/table.ts";

type FileArguments = Conventions & { path: string };

const path = { type: "string", description: "The CSV, TSV, JSON or .xlsx file." };
const filter = { type: "string", description: "Only if some rows are asked for: column = value, or != < >." };
const conventions = {
  decimal: { type: "string", enum: ["point", "comma"], description: "Only after an ambiguous number." },
  date_order: { type: "string", enum: ["dmy", "mdy"], description: "Only after an ambiguous date." },
};

const readCsvTool: SkillTool<FileArguments & { sample_rows?: number }> = {
  name: "read_csv",
  description: "Show a data file's row count, columns, types, missing values, duplicates and first rows.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      path,
      sample_rows: {
        type: "integer",
        minimum: 0,
        description: `Rows to show: 5 by default, ${MAX_SAMPLE} at most.`,
      },
      ...conventions,
    },
    required: ["path"],
  },
  run: async ({ path, sample_rows = 5, decimal, date_order }, ctx) => ({
    path,
    ...profile(await loadTable(path, { decimal, date_order }, ctx), sample_rows),
  }),
};

const computeStatsTool: SkillTool<
  FileArguments & StatsRequest & { filter?: string; drop_duplicates?: boolean }
> = {
  name: "compute_stats",
  description:
    "Compute sum, mean, median, spread, outliers and correlations of a data file's number columns, " +
    "and optionally groups and trends.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      path,
      columns: { type: "string", description: "Number columns, separated by commas. Default: all." },
      filter,
      group_by: { type: "string", description: "Column of categories to compare." },
      trend_by: { type: "string", description: "Column of dates or years, to measure change over time." },
      fill_missing: { type: "boolean", description: "Fill gaps with the median instead of skipping them." },
      drop_duplicates: { type: "boolean", description: "Count identical rows once." },
      ...conventions,
    },
    required: ["path"],
  },
  async run(args, ctx) {
    const { path, filter, decimal, date_order, drop_duplicates, group_by, trend_by } = args;
    const options = { decimal, date_order, drop_duplicates, labelled: [group_by, trend_by] };
    const { table, applied } = await loadFiltered(path, filter, options, ctx);
    return { path, ...applied, ...computeStats(table, args) };
  },
};

const createChartTool: SkillTool<ChartArguments> = {
  name: "create_chart",
  description: "Draw a chart from a data file and save it as a new SVG file.",
  parameters: {
    type: "object",
    properties: {
      path,
      type: { type: "string", enum: Object.keys(CHARTS), description: "The kind of chart." },
      x: { type: "string", description: "Column for the x axis, the pie's slices or the histogram." },
      y: { type: "string", description: "Number column for the values. Leave out to count rows." },
      filter,
      group_by: { type: "string", description: "Column of categories, one colour each." },
      aggregate: {
        type: "string",
        enum: ["sum", "mean", "median", "count"],
        description: "How rows with the same x combine. Default: sum.",
      },
      period: {
        type: "string",
        enum: Object.keys(PERIODS),
        description: "Only if x holds dates: one point or bar for each day, month or year.",
      },
      title: { type: "string", description: "The chart's heading." },
      output: { type: "string", description: "Name of the new .svg file." },
      ...conventions,
    },
    required: ["path", "type", "x"],
  },
  run: createChart,
};

export default [readCsvTool, computeStatsTool, createChartTool];

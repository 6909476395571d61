/** The part of the data analyst's `compute_stats` result that a report shows. */
export interface Analysis {
  rows: number;
  statistics: Record<string, Record<string, number | null>>;
  correlations?: { columns: string[]; r: number }[];
  sheet?: string;
  warnings?: string[];
  notes?: string[];
}

const FIGURES = ["count", "missing", "sum", "mean", "median", "min", "max", "outliers"];

function tableRow(cells: unknown[]): string {
  return `| ${
    cells.map((cell) => String(cell ?? "").replaceAll("|", "\\|").replace(/\s+/g, " ")).join(" | ")
  } |`;
}

/** Written without a model, so that every figure is the computed one. */
export function dataSection(
  path: string,
  { rows, statistics, correlations = [], sheet, warnings = [], notes = [] }: Analysis,
): string {
  const table = [
    ["column", ...FIGURES],
    ["---", ...FIGURES.map(() => "---:")],
    ...Object.entries(statistics).map((
      [column, figures],
    ) => [column, ...FIGURES.map((name) => figures[name])]),
  ];
  const remarks = [
    ...correlations.slice(0, 3).map(({ columns, r }) =>
      `- Correlation of ${columns.join(" and ")}: r = ${r}`
    ),
    ...warnings.map((warning) => `- Warning: ${warning}`),
    ...notes.map((note) => `- Note: ${note}`),
  ];
  return [
    `${path} has ${rows} rows. ${sheet ?? ""}`.trim(),
    table.map(tableRow).join("\n"),
    remarks.join("\n"),
  ].join("\n\n")
    .trim();
}

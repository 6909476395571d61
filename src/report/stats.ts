/** Usage statistics as text for a terminal. */
import type { Figures, SkillStats, Stats } from "../observe/stats.ts";
import { oneLine, type Style, type Terminal } from "../support/terminal_text.ts";
import { number, plural } from "./numbers.ts";
import { tableLines } from "./table.ts";

/** With more skills than this that were never used, the table leaves them out. */
const MOST_UNUSED_SHOWN = 40;
const MAX_NAME_WIDTH = 48;

/** A row with no cells is the heading of a group. */
interface Row {
  label: string;
  cells: string[];
  note?: string;
}

export function statsText(stats: Stats, terminal: Terminal): string {
  const { tools, models, never_used } = stats;
  const { style } = terminal;
  const hidden = new Set(never_used.length > MOST_UNUSED_SHOWN ? never_used : []);
  const skills = stats.skills.filter(({ name }) => !hidden.has(name));
  return [
    table("Skills", ["loads", "calls", "errors"], skillTree(skills), style),
    table(
      "Tools",
      ["calls", "errors"],
      tools.map((tool) => rowOf(tool.name, [tool.calls, tool.errors], tool)),
      style,
    ),
    table("Models", ["calls"], models.map((model) => rowOf(model.name, [model.calls], model)), style),
    neverUsed(never_used, terminal),
    totals(stats, style),
  ].filter(Boolean).join("\n\n");
}

function duration(ms: number | null): string {
  if (ms === null) return "-";
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function dollars(cost: number | null): string {
  return cost === null ? "-" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

function rowOf(
  label: string,
  counts: number[],
  { mean_ms, p95_ms, tokens, cost }: Omit<Figures, "errors">,
): Row {
  return {
    label,
    cells: [...counts.map(number), duration(mean_ms), duration(p95_ms), number(tokens), dollars(cost)],
  };
}

function skillTree(skills: SkillStats[]): Row[] {
  const categoryOf = ({ category, available }: SkillStats): string =>
    category ?? (available ? "uncategorised" : "not found here");
  return [...Map.groupBy(skills, categoryOf)].sort(([a], [b]) => a < b ? -1 : 1).flatMap((
    [category, members],
  ) => [
    { label: category, cells: [] },
    ...members.map((skill, index) => {
      const label = `${index === members.length - 1 ? "└─" : "├─"} ${skill.name} ${skill.version ?? ""}`;
      const note = skill.requires.length > 0 ? `requires ${skill.requires.join(", ")}` : undefined;
      return { ...rowOf(label, [skill.loads, skill.calls, skill.errors], skill), note };
    }),
  ]);
}

function table(title: string, counts: string[], rows: Row[], style: Style): string {
  if (rows.length === 0) return "";
  const head = [...counts, "mean", "p95", "tokens", "cost"];
  const cells = rows.map((
    row,
  ) => [oneLine(row.label, MAX_NAME_WIDTH), ...head.map((_, at) => row.cells[at] ?? "")]);
  const aligns = ["left" as const, ...head.map(() => "right" as const)];
  const [headLine, ...lines] = tableLines([[title, ...head], ...cells], { aligns });
  const styled = lines.map((line, index) => {
    const { cells, note } = rows[index]!;
    if (cells.length === 0) return style.cyan(line);
    return note ? `${line}\n${line.startsWith("├") ? "│" : " "}    ${style.dim(oneLine(note))}` : line;
  });
  return [style.bold(headLine!), ...styled].join("\n");
}

function neverUsed(names: string[], { style, width }: Terminal): string {
  if (names.length === 0) return "";
  const more = names.length - MOST_UNUSED_SHOWN;
  const list = oneLine(names.slice(0, MOST_UNUSED_SHOWN).join(", ")) +
    (more > 0 ? `, and ${number(more)} more (see --json)` : "");
  const lines = list.match(new RegExp(`\\S.{0,${Math.max(20, width - 4)}}(?= |$)|\\S+`, "g")) ?? [];
  return [style.bold("Never used"), ...lines].join("\n  ");
}

function totals({ totals }: Stats, style: Style): string {
  if (totals.tasks === 0) {
    return "No usage is recorded yet. It is counted as you use agent run and agent chat.";
  }
  const outcomes = Object.entries(totals.outcomes).map(([name, times]) => `${number(times)} ${name}`);
  const parts = [
    `${plural(totals.tasks, "task")} (${oneLine(outcomes.join(", "))})`,
    plural(totals.skill_loads, "skill load"),
    `${plural(totals.tool_calls, "tool call")} (${number(totals.tool_errors)} failed)`,
    plural(totals.tokens, "token"),
    ...totals.cost === null ? [] : [dollars(totals.cost)],
  ];
  return `${style.bold("Total:")} ${parts.join(", ")}`;
}

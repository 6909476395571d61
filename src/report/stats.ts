import type { Figures, SkillStats, Stats } from "../observe/stats.ts";
import { counted, dollars, number } from "../support/numbers.ts";
import { oneLine, type Style, type Terminal } from "../support/terminal_text.ts";
import { tableLines, wrap } from "./table.ts";

/** If more skills than this were never used, the table omits them. */
const MOST_UNUSED_SHOWN = 40;
const MAX_NAME_WIDTH = 48;

/** A row with no figures is the heading of a group. */
type Row = { label: string; figures: string[]; note?: string };

export function statsText(stats: Stats, terminal: Terminal): string {
  const { style } = terminal;
  const hidden = new Set(stats.never_used.length > MOST_UNUSED_SHOWN ? stats.never_used : []);
  const skills = skillTree(stats.skills.filter(({ name }) => !hidden.has(name)));
  const tools = stats.tools.map((tool) => rowOf(tool.name, [tool.calls, tool.errors], tool));
  return [
    table(["Skills", "loads", "calls", "errors"], skills, style),
    table(["Tools", "calls", "errors"], tools, style),
    table(["Models", "calls"], stats.models.map((model) => rowOf(model.name, [model.calls], model)), style),
    neverUsed(stats.never_used, terminal),
    totals(stats, style),
  ].filter(Boolean).join("\n\n");
}

const duration = (ms: number): string => ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;

function rowOf(label: string, counts: number[], use: Omit<Figures, "errors">): Row {
  const times = [use.mean_ms, use.p95_ms].map((ms) => ms === null ? "-" : duration(ms));
  const cost = use.cost === null ? "-" : dollars(use.cost);
  return { label, figures: [...counts.map(number), ...times, number(use.tokens), cost] };
}

function skillTree(skills: SkillStats[]): Row[] {
  const categoryOf = ({ category, available }: SkillStats): string =>
    category ?? (available ? "uncategorised" : "not found here");
  const groups = [...Map.groupBy(skills, categoryOf)].sort(([a], [b]) => a < b ? -1 : 1);
  return groups.flatMap(([category, members]) => [
    { label: category, figures: [] },
    ...members.map((skill, index) => {
      const label = `${index === members.length - 1 ? "└─" : "├─"} ${skill.name} ${skill.version ?? ""}`;
      const note = skill.requires.length > 0 ? `requires ${skill.requires.join(", ")}` : undefined;
      return { ...rowOf(label, [skill.loads, skill.calls, skill.errors], skill), note };
    }),
  ]);
}

function table(firstHeads: string[], rows: Row[], style: Style): string {
  if (rows.length === 0) return "";
  const head = [...firstHeads, "mean", "p95", "tokens", "cost"];
  const cells = rows.map(({ label, figures }) => [oneLine(label, MAX_NAME_WIDTH), ...figures]);
  const [headLine, ...lines] = tableLines([head, ...cells], { isRight: (column) => column > 0 });
  const styled = lines.map((line, index) => {
    const { figures, note } = rows[index]!;
    if (figures.length === 0) return style.cyan(line);
    return note ? `${line}\n${line.startsWith("├") ? "│" : " "}    ${style.dim(oneLine(note))}` : line;
  });
  return [style.bold(headLine!), ...styled].join("\n");
}

function neverUsed(names: string[], { style, width }: Terminal): string {
  if (names.length === 0) return "";
  const more = names.length - MOST_UNUSED_SHOWN;
  const rest = more > 0 ? `, and ${number(more)} more (see --json)` : "";
  const list = oneLine(names.slice(0, MOST_UNUSED_SHOWN).join(", ")) + rest;
  return [style.bold("Never used"), ...wrap(list, Math.max(20, width - 3))].join("\n  ");
}

function totals({ totals }: Stats, style: Style): string {
  const { tasks, outcomes, skill_loads, tool_calls, tool_errors, tokens, cost } = totals;
  if (tasks === 0) return "No usage is recorded yet. It is counted as you use agent run and agent chat.";
  const endings = Object.entries(outcomes).map(([name, times]) => `${number(times)} ${name}`);
  const parts = [
    `${counted(tasks, "task")} (${oneLine(endings.join(", "))})`,
    counted(skill_loads, "skill load"),
    `${counted(tool_calls, "tool call")} (${number(tool_errors)} failed)`,
    counted(tokens, "token"),
    ...cost === null ? [] : [dollars(cost)],
  ];
  return `${style.bold("Total:")} ${parts.join(", ")}`;
}

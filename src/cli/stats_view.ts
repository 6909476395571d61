import { type Figures, type SkillStats, type Stats, summarise } from "../observe/stats.ts";
import { readTallies, statsFile } from "../observe/stats_store.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { oneLine } from "../support/terminal_text.ts";
import { statsSaved } from "./observe_setup.ts";
import { style, terminalWidth } from "./output.ts";
import type { Settings } from "./settings.ts";

/** Past this many, skills that were never used are counted and not drawn. */
const MOST_UNUSED_SHOWN = 40;
const MAX_NAME_WIDTH = 48;
const FIGURE_HEADS = ["mean", "p95", "tokens", "cost"];

interface Row {
  label: string;
  cells: string[];
  note?: string;
}

export async function readStats(settings: Settings, registry: SkillRegistry): Promise<Stats> {
  await statsSaved();
  return summarise(readTallies(statsFile(settings.agentHome)), registry);
}

export async function renderStats(settings: Settings, registry: SkillRegistry): Promise<string> {
  const stats = await readStats(settings, registry);
  const { tools, models, never_used } = stats;
  const hidden = new Set(never_used.length > MOST_UNUSED_SHOWN ? never_used : []);
  const skills = stats.skills.filter(({ name }) => !hidden.has(name));
  return [
    table("Skills", ["loads", "calls", "errors", ...FIGURE_HEADS], skillTree(skills)),
    table(
      "Tools",
      ["calls", "errors", ...FIGURE_HEADS],
      tools.map((tool) => ({
        label: tool.name,
        cells: [count(tool.calls), count(tool.errors), ...cells(tool)],
      })),
    ),
    table(
      "Models",
      ["calls", ...FIGURE_HEADS],
      models.map((model) => ({ label: model.name, cells: [count(model.calls), ...cells(model)] })),
    ),
    neverUsed(never_used),
    totals(stats),
  ].filter(Boolean).join("\n\n");
}

function count(value: number, noun?: string): string {
  const digits = value.toLocaleString("en-US");
  return noun ? `${digits} ${noun}${value === 1 ? "" : "s"}` : digits;
}

function duration(ms: number | null): string {
  if (ms === null) return "-";
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

function cells({ mean_ms, p95_ms, tokens, cost }: Omit<Figures, "errors">): string[] {
  return [duration(mean_ms), duration(p95_ms), count(tokens), cost === null ? "-" : dollars(cost)];
}

function skillTree(skills: SkillStats[]): Row[] {
  const groups = Map.groupBy(
    skills,
    (skill) => skill.category ?? (skill.available ? "uncategorised" : "not found here"),
  );
  return [...groups].sort(([a], [b]) => a < b ? -1 : 1).flatMap(([category, members]) => [
    { label: category, cells: [] },
    ...members.map((skill, index) => ({
      label: `${index === members.length - 1 ? "└─" : "├─"} ${skill.name} ${skill.version ?? ""}`,
      cells: [count(skill.loads), count(skill.calls), count(skill.errors), ...cells(skill)],
      note: skill.requires.length > 0 ? `requires ${skill.requires.join(", ")}` : undefined,
    })),
  ]);
}

function table(title: string, heads: string[], rows: Row[]): string {
  if (rows.length === 0) return "";
  const all: Row[] = [{ label: title, cells: heads }, ...rows];
  const labels = all.map(({ label }) => oneLine(label, MAX_NAME_WIDTH));
  const labelWidth = Math.max(...labels.map((label) => label.length));
  const widths = heads.map((_, column) => Math.max(...all.map(({ cells }) => cells[column]?.length ?? 0)));
  return all.map(({ cells, note }, index) => {
    const line = [
      labels[index]!.padEnd(labelWidth),
      ...cells.map((cell, column) => cell.padStart(widths[column]!)),
    ]
      .join("  ").trimEnd();
    if (index === 0) return style.bold(line);
    if (cells.length === 0) return style.cyan(line);
    return note ? `${line}\n${line.startsWith("├") ? "│" : " "}    ${style.dim(oneLine(note))}` : line;
  }).join("\n");
}

function neverUsed(names: string[]): string {
  if (names.length === 0) return "";
  const more = names.length - MOST_UNUSED_SHOWN;
  const listed = oneLine(names.slice(0, MOST_UNUSED_SHOWN).join(", ")) +
    (more > 0 ? `, and ${count(more)} more (see --json)` : "");
  const lines = listed.match(new RegExp(`\\S.{0,${Math.max(20, terminalWidth() - 4)}}(?= |$)|\\S+`, "g")) ??
    [];
  return [style.bold("Never used"), ...lines].join("\n  ");
}

function totals({ totals }: Stats): string {
  if (totals.tasks === 0) {
    return "No usage is recorded yet. It is counted as you use agent run and agent chat.";
  }
  const outcomes = Object.entries(totals.outcomes).map(([name, times]) => `${count(times)} ${name}`).join(
    ", ",
  );
  const parts = [
    `${count(totals.tasks, "task")} (${oneLine(outcomes)})`,
    count(totals.skill_loads, "skill load"),
    `${count(totals.tool_calls, "tool call")} (${count(totals.tool_errors)} failed)`,
    count(totals.tokens, "token"),
    ...totals.cost === null ? [] : [dollars(totals.cost)],
  ];
  return `${style.bold("Total:")} ${parts.join(", ")}`;
}

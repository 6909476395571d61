import type { SkillRegistry } from "../skill/skill.ts";
import { LOAD_SKILL } from "../tools/builtin/names.ts";
import type { Tally } from "./tallies.ts";

export interface Figures {
  calls: number;
  errors: number;
  mean_ms: number | null;
  p95_ms: number | null;
  tokens: number;
  cost: number | null;
}

/** Calls and errors are those of its tools and files. The rest is of the tasks that had it loaded. */
export interface SkillStats extends Figures {
  name: string;
  category: string | null;
  version: string | null;
  requires: string[];
  /** False for a skill that was used but is not found from here. */
  available: boolean;
  loads: number;
  tasks: number;
}

/** What `stats --json` prints. */
export interface Stats {
  version: 1;
  totals: Omit<Figures, "calls"> & {
    tasks: number;
    outcomes: Record<string, number>;
    model_calls: number;
    skill_loads: number;
    tool_calls: number;
    tool_errors: number;
  };
  skills: SkillStats[];
  tools: (Figures & { name: string })[];
  models: (Omit<Figures, "errors"> & { name: string })[];
  never_used: string[];
}

function sum(tallies: Tally[], value: (tally: Tally) => number): number {
  return tallies.reduce((total, tally) => total + value(tally), 0);
}

/** `tallies` are in order of duration. The percentile is the nearest rank. */
function figuresOf(tallies: Tally[] = []): Figures {
  const calls = sum(tallies, ({ count }) => count);
  let seen = 0;
  return {
    calls,
    errors: sum(tallies, ({ errors }) => errors),
    mean_ms: calls === 0 ? null : Math.round(sum(tallies, ({ ms, count }) => ms * count) / calls),
    p95_ms: tallies.find(({ count }) => (seen += count) * 100 >= calls * 95)?.ms ?? null,
    tokens: Math.round(sum(tallies, ({ tokens }) => tokens)),
    cost: tallies.some(({ cost }) => cost !== null)
      ? Number(sum(tallies, ({ cost }) => cost ?? 0).toFixed(9))
      : null,
  };
}

function figuresByName(tallies: Tally[]): (Figures & { name: string })[] {
  return [...Map.groupBy(tallies, ({ name }) => name)]
    .map(([name, group]) => ({ name, ...figuresOf(group) }))
    .sort((a, b) => b.calls - a.calls || (a.name < b.name ? -1 : 1));
}

function skillStats(tallies: Tally[], registry: SkillRegistry): SkillStats[] {
  const known = new Map(registry.skills.map((skill) => [skill.name, skill]));
  const used = Map.groupBy(tallies.filter(({ skill }) => skill !== ""), ({ skill }) => skill);
  return [...new Set([...known.keys(), ...used.keys()])].sort().map((name) => {
    const skill = known.get(name);
    const { load, use, tool } = Object.groupBy(used.get(name) ?? [], ({ kind }) => kind);
    const tasks = figuresOf(use);
    return {
      name,
      category: skill?.category ?? null,
      version: skill?.version ?? null,
      requires: skill?.requiresSkills ?? [],
      available: skill !== undefined,
      loads: figuresOf(load).calls,
      tasks: tasks.calls,
      ...tasks,
      calls: figuresOf(tool?.filter((call) => call.name !== LOAD_SKILL)).calls,
      errors: figuresOf(tool).errors,
    };
  });
}

export function summarise(tallies: Tally[], registry: SkillRegistry): Stats {
  const { task = [], model = [], tool = [], load } = Object.groupBy(tallies, ({ kind }) => kind);
  const { calls: tasks, ...figures } = figuresOf(task);
  const skills = skillStats(tallies, registry);
  return {
    version: 1,
    totals: {
      tasks,
      outcomes: Object.fromEntries(figuresByName(task).map(({ name, calls }) => [name, calls])),
      ...figures,
      model_calls: figuresOf(model).calls,
      skill_loads: figuresOf(load).calls,
      tool_calls: figuresOf(tool).calls,
      tool_errors: figuresOf(tool).errors,
    },
    skills,
    tools: figuresByName(tool),
    models: figuresByName(model).map(({ errors: _, ...rest }) => rest),
    never_used: skills.filter(({ loads, tasks, calls }) => loads + tasks + calls === 0).map(({ name }) =>
      name
    ),
  };
}

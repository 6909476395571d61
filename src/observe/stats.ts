/** Counts what a task used, and sums those counts up for `agent stats`. */
import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { sum } from "../support/numbers.ts";
import { LOAD_SKILL } from "../tools/builtin/names.ts";
import type { TaskRecord } from "./task_record.ts";

/** A row of the statistics: `count` events of one kind that each took `ms`. It holds no prompt, argument or result. */
export interface Tally {
  /** `use` is a task that had the skill loaded; `load` is the loading of its instructions. */
  kind: "task" | "model" | "tool" | "load" | "use";
  skill: string;
  name: string;
  ms: number;
  count: number;
  errors: number;
  tokens: number;
  /** Null when the provider does not say. */
  cost: number | null;
}

/** Other names are not stored, because a model may write anything as a tool's name, even part of the prompt. */
const TOOL_NAME = /^[\w-]{1,64}$/;

function tally(kind: Tally["kind"], { ms = 0, ...fields }: Partial<Tally>): Tally {
  // Rounding to three digits keeps the number of rows bounded however long the database is used.
  const rounded = Number(ms.toPrecision(3));
  return { kind, skill: "", name: "", ms: rounded, count: 1, errors: 0, tokens: 0, cost: null, ...fields };
}

function spent(usage: Usage, skills = 1): Pick<Tally, "tokens" | "cost"> {
  const tokens = (usage.input_tokens + usage.output_tokens) / skills;
  return { tokens, cost: usage.cost === undefined ? null : usage.cost / skills };
}

export function talliesOf({ start, modelCalls, toolCalls, moments, done }: TaskRecord): Tally[] {
  const { skills_loaded: skills, duration_ms: ms } = done;
  const errors = Number(done.outcome === "error");
  return [
    tally("task", { name: done.outcome, ms, errors, ...spent(done.usage) }),
    ...skills.map((skill) => tally("use", { skill, ms, errors, ...spent(done.usage, skills.length) })),
    ...moments.flatMap((moment) =>
      moment.type === "skill_loaded" ? tally("load", { skill: moment.skill }) : []
    ),
    ...modelCalls.map(({ duration_ms: ms, usage }) =>
      tally("model", { name: `${start.provider}/${start.model}`, ms, ...spent(usage) })
    ),
    ...toolCalls.flatMap((call) => {
      const { name, skill = "", result } = call;
      if (!result) return [];
      const own = spent(
        modelCalls.filter(({ tool }) => tool === call).map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
      );
      return tally("tool", {
        skill,
        name: TOOL_NAME.test(name) ? name : "(malformed)",
        ms: result.duration_ms,
        errors: Number(!result.ok),
        tokens: result.tokens + own.tokens,
        cost: own.cost,
      });
    }),
  ];
}

export interface Figures {
  calls: number;
  errors: number;
  mean_ms: number | null;
  p95_ms: number | null;
  tokens: number;
  cost: number | null;
}

/** `calls` and `errors` count a skill's tools and files. The other figures are of the tasks that had it loaded. */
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

/** `tallies` must be in order of duration. The percentile is found by the nearest-rank method. */
function figuresOf(tallies: Tally[] = []): Figures {
  const calls = sum(tallies.map(({ count }) => count));
  let seen = 0;
  return {
    calls,
    errors: sum(tallies.map(({ errors }) => errors)),
    mean_ms: calls === 0 ? null : Math.round(sum(tallies.map(({ ms, count }) => ms * count)) / calls),
    p95_ms: tallies.find(({ count }) => (seen += count) * 100 >= calls * 95)?.ms ?? null,
    tokens: Math.round(sum(tallies.map(({ tokens }) => tokens))),
    cost: tallies.some(({ cost }) => cost !== null)
      ? Number(sum(tallies.map(({ cost }) => cost ?? 0)).toFixed(9))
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
  const unused = skills.filter(({ loads, tasks, calls }) => loads + tasks + calls === 0);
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
    never_used: unused.map(({ name }) => name),
  };
}

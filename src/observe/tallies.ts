import { addUsage, NO_USAGE, type Usage } from "../model/model.ts";
import type { TaskRecord } from "./task_record.ts";

/** `count` like things that each took `ms`. Names and numbers only: no prompt, argument or result. */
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

/** A model may write anything, a piece of the prompt included, where a tool's name belongs. */
const TOOL_NAME = /^[\w-]{1,64}$/;

function tally(kind: Tally["kind"], { ms = 0, ...fields }: Partial<Tally>): Tally {
  // Three digits keep the number of rows bounded however long the database is used.
  const rounded = Number(ms.toPrecision(3));
  return { kind, skill: "", name: "", ms: rounded, count: 1, errors: 0, tokens: 0, cost: null, ...fields };
}

function spent(usage: Usage, sharers = 1): Pick<Tally, "tokens" | "cost"> {
  const tokens = (usage.input_tokens + usage.output_tokens) / sharers;
  return { tokens, cost: usage.cost === undefined ? null : usage.cost / sharers };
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

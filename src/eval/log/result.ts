/** What a run stores. Reports are made from this alone, so a saved run gives the same report as a live one. */
import { type Static, Type } from "@sinclair/typebox";
import { TrialRecord } from "../trial/record.ts";
import { nullable, oneOf } from "../trial/stored.ts";
import { Trace, UsageSchema } from "../trial/trace.ts";

export const LOG_VERSION = 3;

export const Status = oneOf(["pass", "fail", "error", "skipped"]);
export type Status = Static<typeof Status>;

/** What a failed check says of where a case went wrong. Only `response` checks run in a baseline. */
const Group = oneOf(["selection", "reference", "tools", "response", "budget"]);
export type Group = Static<typeof Group>;

/** Where a case went wrong, in the order of a run. The last five are errors, the others failures. */
export const STAGES = {
  not_discovered: "skill not discovered",
  not_offered: "skill not offered",
  other_chosen: "another skill chosen",
  not_chosen: "no skill chosen",
  unwanted_skill: "unwanted skill loaded",
  reference_unread: "reference unread",
  tool_failed: "tool failed",
  limit_reached: "limit reached",
  tool_use: "wrong tool use",
  answer_wrong: "answer wrong",
  over_budget: "over budget",
  provider: "provider error",
  runtime: "runtime error",
  judge: "judge error",
  recording: "stale recording",
  harness: "harness error",
} as const;
export type Stage = keyof typeof STAGES;
export const Stage = oneOf(Object.keys(STAGES) as Stage[]);

const Names = Type.Array(Type.String());

export const CheckResult = Type.Object({
  evaluator: Type.String(),
  label: Type.Optional(Type.String()),
  group: Group,
  status: Status,
  reason: Type.String(),
  score: Type.Optional(Type.Number()),
  /** The user asked for this skip, so it leaves nothing undecided. */
  requested: Type.Optional(Type.Boolean()),
});
export type CheckResult = Static<typeof CheckResult>;

/** The skills that were loaded as the case expects, expected but not loaded, and loaded against its checks. */
const Selection = Type.Object({ right: Names, missed: Names, wrong: Names });
export type Selection = Static<typeof Selection>;

/** What the offline router makes of a case's checks of selection. It says nothing of the model. */
const RouterResult = Type.Object({ status: Status, skills_loaded: Names, checks: Type.Array(CheckResult) });
export type RouterResult = Static<typeof RouterResult>;

/** With `against`, the trials that follow the first: at the ref, and once more on each side of a difference. */
const Round = oneOf(["ref", "rerun", "ref_rerun"]);
export type Round = Static<typeof Round>;

/** How one run of one case was graded, with the figures that reports sum up. */
const Grade = Type.Object({
  dataset: Type.String(),
  name: Type.String(),
  attempt: Type.Integer(),
  /** It ran without skills. */
  baseline: Type.Boolean(),
  round: Type.Optional(Round),
  /** A hash of the case and the skills. `--resume` keeps the result only if it is unchanged. */
  fingerprint: Type.String(),
  status: Status,
  stage: nullable(Stage),
  reason: nullable(Type.String()),
  checks: Type.Array(CheckResult),
  selection: Selection,
  skills_loaded: Names,
  judge_usage: UsageSchema,
  ...Type.Pick(Trace, ["select", "files_read", "answer", "shortlist", "runtime"]).properties,
  ...Type.Pick(Trace, ["usage", "duration_ms", "disclosure"]).properties,
  /** The kind of limit that cut it short. */
  limit: Type.Optional(Type.String()),
  /** The models that were asked for a verdict. */
  judges: Type.Optional(Names),
  /** Where its workspace was copied. */
  kept: Type.Optional(Type.String()),
  why_stale: Type.Optional(Type.String()),
  /** Only where the recording was stale, and the case checks selection. */
  router: Type.Optional(RouterResult),
});
export type Grade = Static<typeof Grade>;

/** One line of the log: a trial's record and its grade. */
export const TrialResult = Type.Object({ ...Grade.properties, ...TrialRecord.properties });
export type TrialResult = Static<typeof TrialResult>;

/** A result as memory holds it. The record is large, so it stays in the log until it is read. */
export interface HeldResult extends Grade, Pick<TrialRecord, "timeout"> {
  /** The record's `inputs.case`. The first release did not log it. */
  caseHash?: string;
  readRecord(): TrialRecord;
}

const SkillFacts = Type.Object({ name: Type.String(), references: Names });
export type SkillFacts = Static<typeof SkillFacts>;

const CaseName = Type.Object({ dataset: Type.String(), name: Type.String() });
/** `position` orders the cases of all shards. */
const PlannedCase = Type.Object({
  ...CaseName.properties,
  position: Type.Integer(),
  prompt: Type.Optional(Type.String()),
  /** With a baseline: the skills that the case is about. */
  skills: Type.Optional(Names),
});

const AffectedCase = Type.Object({
  ...CaseName.properties,
  why: Type.String(),
  /** With `against`: the ref has nothing to compare it with, as when its skill did not exist. */
  is_new: Type.Optional(Type.Boolean()),
  /** With `against`: the case or one of its files was added or edited. */
  is_edited: Type.Optional(Type.Boolean()),
  /** With `against`: no skill differs from the ref, so the change cannot have broken one. */
  has_same_skills: Type.Optional(Type.Boolean()),
});

/** How a run was narrowed to what the changes since a git ref can affect. */
export const Since = Type.Object({
  ref: Type.String(),
  affected: Type.Array(AffectedCase),
  left_out: Type.Array(CaseName),
  why_left_out: Type.String(),
});
export type Since = Static<typeof Since>;

const EarlierCases = Type.Array(Type.Object({ ...CaseName.properties, prompt: Type.String() }));

/** What a run is compared with, and what the comparison cannot see. */
const Against = Type.Object({
  ref: Type.String(),
  commit: Type.String(),
  /** The changed skills that no case is about. */
  uncovered: Names,
  /** The files of the ref's datasets that an eval no longer finds. */
  removed_datasets: Names,
  removed_cases: EarlierCases,
  edited_cases: EarlierCases,
});
export type Against = Static<typeof Against>;

export const RunHeader = Type.Object({
  version: Type.Integer({ minimum: 1, maximum: LOG_VERSION }),
  /** When the run started, in UTC. */
  date: Type.Optional(Type.String()),
  /** The project's commit, with `-dirty` after it if a tracked file was edited. Absent outside a repository. */
  commit: Type.Optional(Type.String()),
  /** Absent for our own loop. */
  runtime: Type.Optional(Type.String()),
  provider: nullable(Type.String()),
  model: nullable(Type.String()),
  judge_model: nullable(Type.String()),
  select: Type.String(),
  repeat: Type.Integer({ minimum: 1 }),
  baseline: Type.Boolean(),
  /** A hash of every setting that changes results. Runs resume and merge only when it is the same. */
  settings: Type.String(),
  shard: nullable(Type.Object({ index: Type.Integer(), count: Type.Integer() })),
  /** A hash of the cases of all shards, and their skills. Shards merge only when it is the same. */
  plan: Type.Optional(Type.String()),
  /** How many cases all shards have together. */
  case_count: Type.Optional(Type.Integer()),
  /** All the runtimes that share the log, if there are several. */
  runtimes: Type.Optional(Names),
  /** No case of its datasets was left out. */
  whole: Type.Optional(Type.Boolean()),
  selection_only: Type.Optional(Type.Boolean()),
  /** The cases that the run planned, whether or not they have results. */
  cases: Type.Array(PlannedCase),
  /** By dataset: its file. */
  files: Type.Optional(Type.Record(Type.String(), Type.String())),
  /** The arguments of a command that repeats the run, without those that choose the cases. */
  command: Type.Optional(Names),
  /** For a replay or a run with no model: the words of a command that records it, and those that filtered its cases. */
  recording: Type.Optional(Type.Object({ command: Names, filter: Names })),
  since: Type.Optional(Since),
  against: Type.Optional(Against),
  regraded: Type.Optional(Type.Boolean()),
  skills: Type.Array(SkillFacts),
  /** By dataset: the tokens that all of its skills would take, with their references. */
  everything: Type.Record(Type.String(), Type.Number()),
});
export type RunHeader = Static<typeof RunHeader>;

export interface Run {
  header: RunHeader;
  trials: HeldResult[];
  /** The trials that have a `round`. They decide each case's `change`, and are in no pass rate. */
  rounds?: HeldResult[];
}

export function caseKey({ dataset, name }: { dataset: string; name: string }): string {
  return `${dataset}\n${name}`;
}

export function trialKey(trial: Pick<TrialResult, "dataset" | "name" | "attempt" | "baseline">): string {
  return `${caseKey(trial)}\n${trial.attempt}\n${trial.baseline}`;
}

/** Whether a check or a run was skipped without the user's asking. */
export function isUndecided({ status, requested }: Pick<CheckResult, "status" | "requested">): boolean {
  return status === "skipped" && !requested;
}

/** An error wins over a failure. A pass needs something to have passed, and nothing to be undecided. */
export function overallStatus(parts: Pick<CheckResult, "status" | "requested">[]): Status {
  const has = (status: Status): boolean => parts.some((part) => part.status === status);
  if (has("error")) return "error";
  if (has("fail")) return "fail";
  return has("pass") && !parts.some(isUndecided) ? "pass" : "skipped";
}

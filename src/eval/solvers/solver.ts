import { type Static, Type } from "@sinclair/typebox";
import { SELECT_MODES } from "../../agent/events.ts";
import type { CallOptions, Model, Usage } from "../../model/model.ts";
import type { Catalogue } from "../../routing/router.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import type { Case, CaseKey } from "../dataset/dataset.ts";
import type { Judge } from "../evaluators/ask_judge.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import type { TrialResult } from "../log/result.ts";
import type { FileHasher } from "../trial/hash.ts";
import type { TrialRecord } from "../trial/record.ts";
import { nullable, oneOf } from "../trial/stored.ts";
import { type Evidence, SELECTION_EVIDENCE, type Trace } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Whatever attempts a case: our loop, the router alone, a replay, or a program's own agent. */
export interface Solver {
  name: string;
  /** What its traces show. A check that needs anything else is skipped. */
  observes: ReadonlySet<Evidence>;
  /** The keys of a case that it acts on, of those that not every solver can. A case with another one is skipped. */
  follows?: readonly CaseKey[];
  /** What shapes its results. Without a `model`, reports give the solver's name. */
  settings?: Partial<EvalSettings>;
  /** How many trials it can take at once, unless the run says. The default is 4. */
  concurrency?: number;
  /** Its time limit for a turn, in seconds. A run that resumes with a longer one repeats what timed out. */
  timeout?: number;
  /** Whether it has, or could load, such a tool. By default any name may be one. */
  isTool?(name: string, registry: SkillRegistry): boolean;
  /** Its files or folders that the agent must not read, because they hold the answers. */
  withheld?: string[];
  /** Values to mask in logs and recordings. */
  secrets?: string[];
  /**
   * Gives a trace, or the whole record of a trial that was stored. What it leaves out of a trace is empty. If it throws,
   * the trial is an error, never a failure.
   */
  solve(task: Task, workspace: Workspace, signal: AbortSignal): Solution | Promise<Solution>;
  /** A line for the user about the trials so far. */
  summary?(): string;
  /** Takes the place of the run's judge, as in a replay, which must call no model. */
  judgeFor?(task: Task): Judge;
  /** Called for each trial that it solved, once the trial is graded and its secrets are masked. */
  onGraded?(task: Task, result: TrialResult): void;
}

export type Solution = Partial<Trace> | TrialRecord;

/** One run of one case. */
export interface Trial {
  dataset: string;
  testCase: Case;
  /** Identifies the case across runs. */
  id: string;
  /** Empty in a baseline. */
  catalogue: Catalogue;
  evaluators: ReadonlyMap<string, Evaluator>;
  attempt: number;
  baseline: boolean;
  /** It may end once its selection is known: nothing else is graded. */
  selectionOnly: boolean;
  /** The hash of the case, its checks and all skills. */
  fingerprint: string;
  /** The hash of the case's prompts, files, mocks, variables and setup. */
  caseHash: string;
  hashOfFile: FileHasher;
}

/** A trial as its solver gets it. */
export interface Task extends Trial {
  settings: EvalSettings;
  /** The same model, but its calls count towards the cost limit, and a rate limit slows the run down. */
  watch<M extends WatchableModel>(model: M): M;
  /** Gives the judge's model of that name, which also plays the user. Its calls are watched. */
  judgeNamed(name: string): Model;
  /** Adds the cost of a model that `watch` cannot wrap. It is set only in a run with a cost limit. */
  spend?(usage: Usage): void;
  isTool(name: string): boolean;
  /** Shows the user a message that does not affect the verdict. */
  notice(message: string): void;
}

export interface RunningTask extends Task {
  workspace: Workspace;
  signal: AbortSignal;
  toolTimeoutMs?: number;
}

/** A model, whichever form its messages have. */
export interface WatchableModel extends Omit<Model, "complete"> {
  complete(request: never, options?: CallOptions): Promise<{ usage: Usage }>;
}

/** US dollars for a million tokens, of the one `model` or else of any. */
const Price = Type.Object({
  input: Type.Number(),
  output: Type.Number(),
  model: Type.Optional(Type.String()),
});
export type Price = Static<typeof Price>;

/** What shapes the results, apart from the cases and the skills. A recording keeps it, so it holds no secret. */
export const EvalSettings = Type.Object({
  /** Both are null with no model. */
  provider: nullable(Type.String()),
  model: nullable(Type.String()),
  judgeModel: Type.Optional(Type.String()),
  embedder: Type.Optional(Type.String()),
  select: oneOf(SELECT_MODES),
  maxSteps: Type.Optional(Type.Integer()),
  maxTokens: Type.Optional(Type.Integer()),
  repeat: Type.Integer({ minimum: 1 }),
  baseline: Type.Boolean(),
  /** A toolbox's `Grants` without `write`, since a case may always write in its own workspace. */
  grants: Type.Object({
    scripts: Type.Boolean(),
    commands: Type.Boolean(),
    trust: Type.Boolean(),
    hosts: Type.Array(Type.String()),
    sandbox: Type.Optional(Type.Boolean()),
    mcp: Type.Optional(Type.Boolean()),
    env: Type.Optional(Type.Array(Type.String())),
  }),
  price: Type.Optional(Type.Union([Price, Type.Array(Price)])),
  listing: Type.Optional(Type.Literal("full")),
  /** By default, only trigger queries end once their selection is known. */
  selectionOnly: Type.Optional(Type.Boolean()),
  /** The hash of the MCP servers' configuration. */
  mcp: Type.Optional(Type.String()),
  /** The hash of the settings of a saved run that is graded again. */
  regraded: Type.Optional(Type.String()),
  /** The agent that takes the place of our loop. */
  runtime: Type.Optional(Type.String()),
  /** The hash of the command that starts it, if the user gave one. */
  command: Type.Optional(Type.String()),
});
export type EvalSettings = Static<typeof EvalSettings>;

export function judgeModelOf({ judgeModel, model }: EvalSettings): string {
  return judgeModel ?? model!;
}

export function evidenceOf({ observes }: Solver, { selectionOnly }: Trial): Evidence[] {
  return [...observes].filter((kind) => !selectionOnly || SELECTION_EVIDENCE.includes(kind));
}

/** A solver that only picks skills needs no `setup`. */
export function doesWork({ observes }: Solver): boolean {
  return [...observes].some((kind) => !SELECTION_EVIDENCE.includes(kind));
}

export const NO_GRANTS: EvalSettings["grants"] = { scripts: false, commands: false, trust: false, hosts: [] };

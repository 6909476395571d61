/**
 * The loader, the validator, the runner and the eval, for use in a Deno program. docs/module.md has examples.
 * Nothing here prints, exits or reads settings.
 *
 * @module
 */
import { resolve } from "node:path";
import { type AgentOptions as OwnAgentOptions, createAgent as createLoop } from "./agent/agent.ts";
import {
  Conversation as Loop,
  type ConversationOptions as OwnConversationOptions,
  type SendOptions,
} from "./agent/conversation.ts";
import type { DoneEvent } from "./agent/events.ts";
import { loadDatasets, type LoadOptions } from "./eval/dataset/load.ts";
import type { EvalOptions as OwnEvalOptions } from "./eval/run/evaluate.ts";
import { evaluateVariants } from "./eval/run/variants.ts";
import { type LoopOptions as OwnLoopOptions, loopSolver as loop } from "./eval/solvers/loop.ts";
import { recordSolver as record } from "./eval/solvers/record.ts";
import type { Solver } from "./eval/solvers/solver.ts";
import { buildReport, type Report } from "./eval/summary/report.ts";
import type { ProviderConfig } from "./model/config.ts";
import { type FlatModel, fromFlatModel, toFlatModel } from "./model/flat.ts";
import { createModel as connect } from "./model/provider.ts";
import { openCatalogue } from "./routing/catalogue.ts";
import type { Catalogue } from "./routing/router.ts";
import { InputError } from "./support/errors.ts";
import type { Grants, ToolboxOptions } from "./tools/tool.ts";
import { createToolbox } from "./tools/toolbox.ts";

// The solvers. The two that take a model are wrapped below.
export {
  type ReplayOptions,
  replayRuntimeSolver,
  replaySolver,
  type RuntimeReplayOptions,
} from "./eval/solvers/replay.ts";
export { type RuntimeOptions, runtimeSolver } from "./eval/solvers/runtime.ts";
export { recordRuntimeSolver } from "./eval/solvers/record.ts";
export { routerSolver } from "./eval/solvers/router.ts";

// The commands that work from a user's settings.
export { newSkill, type NewSkillOptions } from "./authoring/new_skill.ts";
export { type Draft, type DraftConfig, draftDataset } from "./authoring/draft/draft.ts";
export { type TuneConfig, tuneDescription, type TuningReport } from "./authoring/tune/tune.ts";
export { OverBudget } from "./authoring/writer.ts";
export type { RunConfig, Variant } from "./eval/run/config.ts";
export { type EvalResult, runEval } from "./eval/run/run.ts";
export { doctor } from "./doctor/doctor.ts";
export { readStats } from "./observe/stats_store.ts";
export { readSettings, type Settings } from "./project/settings.ts";
export { callSkillTool, type SkillCall } from "./session/call_tool.ts";
export { Chat } from "./session/chat.ts";
export type { SessionOptions } from "./session/session.ts";
export { ConversationStore } from "./session/store.ts";
export { SavedTask, type TaskOptions } from "./session/task.ts";

export { Type } from "@sinclair/typebox";
export { defineEvaluator, verdict } from "./eval/evaluators/evaluator.ts";
export { ModelError } from "./model/model.ts";
export { type McpConfig, readMcpConfig } from "./tools/mcp/config.ts";
export { connectMcp } from "./tools/mcp/source.ts";
export { renderEval, renderValidation } from "./report/render.ts";
export type {
  EvalFormat,
  EvalRenderOptions,
  ValidationFormat,
  ValidationRenderOptions,
} from "./report/render.ts";
export { runInternal } from "./process/self.ts";
export { type Packed, packSkill } from "./validate/pack/pack.ts";
export { validate, validate as validateSkills } from "./validate/validate.ts";
export { createToolbox, InputError };

export type { AgentEvent, EventListener, ListingMode, SelectMode } from "./agent/events.ts";
export type { Limits } from "./agent/state.ts";
export type { Case, Check } from "./eval/dataset/dataset.ts";
export type { CheckContext, Evaluator, Judge, Question, Verdict } from "./eval/evaluators/evaluator.ts";
export type { CaseReport, Counts } from "./eval/summary/report.ts";
export type { CheckResult, Group, Stage, Status, TrialResult } from "./eval/log/result.ts";
export type { EvalSettings, Price, Task } from "./eval/solvers/solver.ts";
export type { Call, Evidence, Trace } from "./eval/trial/trace.ts";
export type { Workspace } from "./eval/workspace/workspace.ts";
export type { FlatAssistantMessage as AssistantMessage, FlatMessage as Message } from "./model/flat.ts";
export type { FlatReply as ModelReply, FlatRequest as ModelRequest } from "./model/flat.ts";
export type { ToolCall } from "./model/message.ts";
export type { CallOptions, ModelErrorKind, ModelProfile, ToolSpec, Usage } from "./model/model.ts";
export type { Match, Router } from "./routing/router.ts";
export type { RuntimeName, TargetName } from "./runtimes/table.ts";
export type { LoadProblem, Skill, SkillRegistry, SkillRoot } from "./skill/skill.ts";
export type { McpSource, Toolbox } from "./tools/tool.ts";
export type { Edit, Finding, Severity } from "./validate/rule.ts";
export type { Level, RuleConfig } from "./validate/rule.ts";
export type { Portability } from "./validate/portability/check.ts";
export type { Tokens } from "./validate/check_skill.ts";
export type { ValidateOptions, Validation } from "./validate/validate.ts";
export type { Catalogue, DoneEvent, FlatModel as Model, Grants, ProviderConfig, Report };
export type { SendOptions, Solver, ToolboxOptions };

export type ConversationOptions =
  & Omit<OwnConversationOptions, "model">
  & {
    model: FlatModel;
  };

export function createModel(config: ProviderConfig): FlatModel {
  return toFlatModel(connect(config));
}

/** A conversation over skills, for several turns. */
export class Conversation extends Loop {
  constructor(options: ConversationOptions) {
    super({ ...options, model: fromFlatModel(options.model) });
  }
}

/** The skills below these folders; the first of a name wins. `registry.problems` says what did not load. */
export function loadSkills(folders: string[]): Catalogue {
  return openCatalogue(folders.map((folder) => ({ path: resolve(folder), source: "custom" })));
}

export interface EvalOptions extends LoadOptions, Omit<OwnEvalOptions, "datasets" | "judge" | "judgeModel"> {
  /** The paths of dataset files. */
  datasets: string[];
  catalogue: Catalogue;
  /** For `LLMJudge`. A replay needs none. */
  judge?: FlatModel;
}

/** Runs datasets, and gives the report that `agent eval --format json` prints. */
export async function evaluate(options: EvalOptions): Promise<Report> {
  const { catalogue } = options;
  const files = options.datasets.map((file) => ({ file, registry: catalogue.registry }));
  const datasets = loadDatasets(files, options).map((suite) => ({ ...suite, catalogue }));
  const model = options.judge && fromFlatModel(options.judge);
  const judge = model && ((name: string) => {
    if (name === model.name) return model;
    throw new InputError(`This check asks for the judge "${name}", but the judge is "${model.name}".`);
  });
  const variants = [{ solver: options.solver, judgeModel: model?.name }];
  const run = (await evaluateVariants({ ...options, datasets, judge, variants }))[0]!;
  if (run.ending !== "finished") {
    options.onNotice?.(`Not all cases were run: ${run.ending.replace("_", " ")}.`);
  }
  return buildReport(run);
}

export type LoopOptions = Omit<OwnLoopOptions, "model"> & { model: FlatModel };

/** Attempts each case with the agent of `agent run`. */
export function loopSolver(options: LoopOptions): Solver {
  return loop({ ...options, model: fromFlatModel(options.model) });
}

/** As `loopSolver`, and stores the traffic in `folder` for `replaySolver`. */
export function recordSolver(folder: string, options: LoopOptions): Solver {
  return record(folder, { ...options, model: fromFlatModel(options.model) });
}

export type AgentOptions = Omit<OwnAgentOptions, "model"> & { model: FlatModel };

/** The agent of `agent run` and `agent chat`, for several turns. Close it, or declare it with `await using`. */
export function createAgent(options: AgentOptions): Loop {
  return createLoop({ ...options, model: fromFlatModel(options.model) });
}

export type RunOptions = AgentOptions & SendOptions;

/** Does one task, as `agent run` does. A failure or a limit is an `outcome`, not an exception. */
export async function runAgent(prompt: string, options: RunOptions): Promise<DoneEvent> {
  await using agent = createAgent(options);
  return await agent.send(prompt, options);
}

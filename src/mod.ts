/**
 * The loader, the validator, the runner and the eval, for use in a Deno program. docs/module.md has examples.
 * Nothing here prints, exits or reads the environment.
 *
 * @module
 */

// Skills
export { loadSkills } from "./library.ts";
export type { Catalogue, Match, Router } from "./routing/router.ts";
export type { LoadProblem, Skill, SkillRegistry, SkillRoot } from "./skill/skill.ts";

// Models
export { createModel } from "./library.ts";
export type { ProviderConfig } from "./model/config.ts";
export type { FlatAssistantMessage as AssistantMessage, FlatMessage as Message } from "./model/flat.ts";
export type { FlatReply as ModelReply, FlatRequest as ModelRequest } from "./model/flat.ts";
export type { FlatModel as Model } from "./model/flat.ts";
export type { ToolCall } from "./model/message.ts";
export type { CallOptions, ModelErrorKind, ModelProfile, ToolSpec, Usage } from "./model/model.ts";

// The agent and its tools
export { Conversation, createAgent, runAgent } from "./library.ts";
export type { AgentOptions, AgentOptions as ConversationOptions, RunOptions } from "./library.ts";
export type { SendOptions } from "./agent/agent.ts";
export type { AgentEvent, DoneEvent, EventListener, ListingMode, SelectMode } from "./agent/events.ts";
export type { Limits } from "./agent/state.ts";
export { runInternal } from "./process/self.ts";
export { type McpConfig, readMcpConfig } from "./tools/mcp/config.ts";
export { connectMcp } from "./tools/mcp/source.ts";
export type { Grants, McpSource, Toolbox, ToolboxOptions } from "./tools/tool.ts";
export { createToolbox } from "./tools/toolbox.ts";

// Validation
export type { Tokens } from "./validate/check_skill.ts";
export { type Packed, packSkill } from "./validate/pack/pack.ts";
export type { Portability } from "./validate/portability/check.ts";
export type { Edit, Finding, Level, RuleConfig, Severity } from "./validate/rule.ts";
export { validate, validate as validateSkills } from "./validate/validate.ts";
export type { ValidateOptions, Validation } from "./validate/validate.ts";

// Evals
export { Type } from "@sinclair/typebox";
export { type EvalOptions, evaluate } from "./library.ts";
export type { Case, Check } from "./eval/dataset/dataset.ts";
export { defineEvaluator, verdict } from "./eval/evaluators/evaluator.ts";
export type { Judge, Question } from "./eval/evaluators/ask_judge.ts";
export type { CheckContext, Evaluator, Verdict } from "./eval/evaluators/evaluator.ts";
export type { CaseReport, Counts, Report } from "./eval/summary/report.ts";
export type { CheckResult, Group, Stage, Status, TrialResult } from "./eval/log/result.ts";
export type { EvalSettings, Price, Solver, Task } from "./eval/solvers/solver.ts";
export type { Call, Evidence, Trace } from "./eval/trial/trace.ts";
export type { Workspace } from "./eval/workspace/workspace.ts";

// The solvers
export { type LoopOptions, loopSolver, recordSolver } from "./library.ts";
export { recordRuntimeSolver } from "./eval/solvers/record.ts";
export { replayRuntimeSolver, replaySolver } from "./eval/solvers/replay.ts";
export type { ReplayOptions, RuntimeReplayOptions } from "./eval/solvers/replay.ts";
export { routerSolver } from "./eval/solvers/router.ts";
export { type RuntimeOptions, runtimeSolver } from "./eval/solvers/runtime.ts";
export type { RuntimeName, TargetName } from "./runtimes/table.ts";

// The commands that work from a user's settings
export { type AblateConfig, ablateSkill, type Ablation } from "./authoring/ablate/ablate.ts";
export { type Draft, type DraftConfig, draftDataset } from "./authoring/draft/draft.ts";
export { newSkill, type NewSkillOptions } from "./authoring/new_skill.ts";
export { type TuneConfig, tuneSkill, type TuningReport } from "./authoring/tune/tune.ts";
export { doctor } from "./doctor/doctor.ts";
export type { RunConfig, Variant } from "./eval/run/config.ts";
export { type EvalResult, runEval } from "./eval/run/run.ts";
export { readStats } from "./observe/stats_store.ts";
export { readSettings, type Settings } from "./project/settings.ts";
export { callSkillTool, type SkillCall } from "./session/call_tool.ts";
export { Chat } from "./session/chat.ts";
export type { SessionOptions } from "./session/session.ts";
export { ConversationStore } from "./session/store.ts";
export { SavedTask, type TaskOptions } from "./session/task.ts";

// Reports
export { type EvalFormat, type EvalRenderOptions, renderEval } from "./report/render.ts";
export { renderValidation, type ValidationFormat, type ValidationRenderOptions } from "./report/render.ts";

// Errors
export { OverBudget } from "./authoring/writer.ts";
export { ModelError } from "./model/model.ts";
export { InputError } from "./support/errors.ts";

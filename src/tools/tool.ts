/** What a tool is, and what a toolbox takes and offers. */
import type { Static, TObject } from "@sinclair/typebox";
import type { ImagePart } from "../model/message.ts";
import type { Model, ToolSpec } from "../model/model.ts";
import type { Confiner } from "../process/jobs.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import type { NamedPath } from "./named_paths.ts";

export interface CallContext {
  signal: AbortSignal;
  /** Serves a skill tool's `ctx.complete`. Absent when no model is set up. */
  model?: Model;
  /** Called when one of a skill's files is read. `path` is relative to the skill, with forward slashes. */
  onSkillFileRead?: (skill: Skill, path: string, text: string) => void;
  /** Adds a picture to the result. Absent when the model cannot see. */
  onImage?: (image: ImagePart) => void;
  id?: string;
  /** Set when a command comes from a skill's instructions. The variables hold that skill's arguments. */
  skill?: Skill;
  variables?: Record<string, string>;
  /** The time that a skill's tool reads from its clock, so that a replay can give it the recorded one. */
  now?: number;
}

export interface Tool extends ToolSpec {
  /** The skill whose `tools.ts` defines it. */
  skill?: string;
  /** It changes nothing, so it may run alongside other calls. */
  readOnly?: boolean;
  /** Its result can change by itself, so repeating a call does not mean that the model is stuck. */
  polls?: boolean;
  /** Gets arguments that fit `parameters`. What it throws goes back to the model. */
  run(args: Record<string, unknown>, context: CallContext): Promise<string> | string;
}

export interface ToolResult {
  ok: boolean;
  content: string;
}

export interface Grants {
  write: boolean;
  scripts: boolean;
  commands: boolean;
  /** Trust every skill's `hosts` and `env`. */
  trust: boolean;
  hosts: string[];
  /** Scripts and commands run with no approval, but confined. It includes `write`. */
  sandbox?: boolean;
  /** Allows the tools of MCP servers, as `commands` also does. */
  mcp?: boolean;
  /** Further variables for scripts and commands. */
  env?: string[];
}

export interface ApprovalRequest {
  /** Completes "The agent wants to …", as in "run a command". */
  action: string;
  /** Exactly what would happen: the command, path or URL. Untrusted text. */
  detail: string;
  /** What "always" would cover. */
  scope: string;
  /** The start of a command, which the answer "prefix" would allow with any further arguments. */
  prefix?: string;
  /** "Always" outlasts the conversation without the user asking to keep it. */
  isKept?: boolean;
}

export type Approval = "once" | "always" | "prefix" | "no";

interface FullAnswer {
  approval: Approval;
  /** Keeps "always" or "prefix" for later conversations in this project. */
  keep?: boolean;
  /** Why the user said no. The model gets it. */
  reason?: string;
}

export type Answer = Approval | FullAnswer;

export function inFull(answer: Answer): FullAnswer {
  return typeof answer === "string" ? { approval: answer } : answer;
}

export interface KeptApprovals {
  has(scope: string): boolean;
  add(scope: string): void;
}

export interface McpTool extends ToolSpec {
  server: string;
  /** What its server calls it. */
  tool: string;
  readOnly?: boolean;
}

export interface McpReply {
  ok: boolean;
  text: string;
  /** In base64. */
  pictures?: string[];
}

/** MCP servers, or a recording of them. */
export interface McpSource {
  tools(signal: AbortSignal): Promise<McpTool[]>;
  call(tool: McpTool, args: Record<string, unknown>, signal: AbortSignal): Promise<McpReply>;
  close(): Promise<void>;
}

export interface Surroundings {
  /** The working folder, the date, the system, and what commands can do. */
  facts: string;
  /** The project's AGENTS.md or CLAUDE.md files. */
  instructions: string;
}

/** The paths and text that no tool may show, whatever is granted. An eval hides its answers this way. */
export interface Withheld {
  coversPath(real: string): boolean;
  coversOutput(text: string): boolean;
}

export interface ToolboxOptions {
  /** A function, because the skills can be reloaded during a conversation. */
  registry: () => SkillRegistry;
  workingFolder: string;
  /** More folders that are treated as the working folder is. They are absolute paths. */
  addedFolders?: string[];
  grants: Grants;
  /** Asks the user for approval. Without it, whatever needs approval is refused, and the refusal names the flag. */
  ask?: (request: ApprovalRequest, signal: AbortSignal) => Promise<Answer>;
  kept?: KeptApprovals;
  /** Called as a script or a command starts. The result gets what it prints, and is disposed when the call ends. */
  showOutput?: (mask: (line: string) => string) => { add(text: string): void } & Disposable;
  /** Gets the path and the diff of each write that the user was not asked about. */
  showWrite?: (detail: string) => void;
  /** Puts the model's question to the user. Absent with no terminal. */
  askUser?: (question: string, options: string[], signal: AbortSignal) => Promise<string | undefined>;
  /** Offers a large model writing and commands, to be approved, before any skill is loaded. */
  readyToAct?: boolean;
  /** Reads no instructions from above the working folder. */
  isolated?: boolean;
  /** The toolbox closes it in the end. */
  mcp?: McpSource;
  /** Every script and command starts through it. It takes the place of the sandbox that `grants.sandbox` would make. */
  sandbox?: Confiner;
  /** Called with refusals and other messages that the user should see. */
  onNotice?: (message: string) => void;
  /** Called when a background program fails. `note` is a part of the result of the call that started it. */
  onBackgroundFailure?: (note: string, failure: string) => void;
  /** Replaces the network, name look-ups included, for mocks and replay. The policy still applies. */
  fetch?: typeof fetch;
  /** Hosts that `fetch` mocks. They are allowed, but unlike granted hosts they do not make the HTTP tools appear. */
  mockedHosts?: string[];
  /** Sees each request that the policy has let through, for recording. */
  wrapFetch?: (send: typeof fetch) => typeof fetch;
  /** The environment, with `.env`. Scripts and skill tools get only allowed parts of it. */
  env: Record<string, string | undefined>;
  /** Where approved skill versions are remembered. */
  trustFile?: string;
  toolTimeoutMs?: number;
  withheld?: Withheld;
}

/** The tools of one conversation, behind one permission policy. */
export interface Toolbox {
  /** A prompt decides which tools are offered. It allows the hosts in its `typed` part, which by default is all of it. */
  notePrompt(text: string, typed?: string): void;
  pathsIn(prompt: string): NamedPath[];
  isFile(path: string): boolean;
  /** Starts the MCP servers, whose tools must be known before a turn. */
  prepare(signal: AbortSignal): Promise<void>;
  surroundings(): Surroundings;
  /** A toolbox for a delegated task, with the same policy and processes but no skill loaded. */
  forDelegate(): Toolbox;
  /** Adds a loaded skill's tools, or replaces them after an edit. It returns the problems to tell the model. */
  activate(skill: Skill, signal: AbortSignal): Promise<string[]>;
  deactivate(skillName: string): void;
  /** The files of a skill that the model may know of. */
  filesOf(skill: Skill): string[];
  /** What the model should see now, in a stable order. `minimal` keeps to what the prompt or a skill asks for. */
  offered(options?: { minimal?: boolean }): Tool[];
  /** Finds any built-in or MCP tool, offered or not, or a tool of a loaded skill. */
  find(name: string): Tool | undefined;
  /** Kills every process that the toolbox started. */
  close(): Promise<void>;
}

/** Types a tool's arguments by its schema. */
export function defineTool<Parameters extends TObject>(
  tool: Omit<Tool, "parameters" | "run"> & {
    parameters: Parameters;
    run(args: Static<Parameters>, context: CallContext): Promise<string> | string;
  },
): Tool {
  return tool;
}

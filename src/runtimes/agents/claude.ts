/** Claude Code, through `claude -p`. */
import { join } from "node:path";
import { sum } from "../../support/numbers.ts";
import { ALIASES } from "../../tools/builtin/names.ts";
import { type Content, hasShell, isTrusted, readUserSettings, textIn, usageOf } from "../helpers.ts";
import type { Preparation, Runtime, Setup, Step } from "../runtime.ts";

/** Tools are allowed by name, because each release adds new ones that may run commands or reach other sessions. */
const TOOLS = "Skill,Read,Write,Edit,NotebookEdit,Glob,Grep,Agent,Task,TodoWrite";
/** Of the user's settings, only those for their login and their model are passed on. */
const LOGIN_SETTINGS = /^(env|model|effortLevel|apiKeyHelper|(aws|gcp)[A-Z]\w*|forceLogin\w*)$/;

interface Part {
  type: string;
  id: string;
  name: string;
  input: unknown;
  text: string;
  tool_use_id: string;
  content?: Content;
  is_error?: boolean;
}

interface Event {
  type: string;
  subtype?: string;
  session_id?: string;
  model?: string;
  skills?: string[];
  parent_tool_use_id?: string | null;
  message: { id: string; content: string | Part[]; usage?: Record<string, number> };
  error_status?: number;
  attempt?: number;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  total_cost_usd?: number;
  modelUsage?: Record<string, Record<string, number>>;
}

function sandboxSettings({ paths, mocked }: Setup) {
  const { closed, toolchains } = paths();
  const strict = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
  const filesystem = {
    denyRead: closed,
    allowRead: [...toolchains, ...mocked ? [mocked.folder] : []],
    allowWrite: mocked && [mocked.state],
  };
  return { ...strict, autoAllowBashIfSandboxed: true, filesystem };
}

function ownSettings(env: Setup["env"], home: string): Record<string, unknown> {
  return readUserSettings(join(env.CLAUDE_CONFIG_DIR ?? join(home, ".claude"), "settings.json"), JSON.parse);
}

function prepare(setup: Setup): Preparation {
  const { env, home, model, grants } = setup;
  const own = ownSettings(env, home);
  const trusted = isTrusted(grants);
  const settings = {
    ...Object.fromEntries(Object.entries(own).filter(([key]) => LOGIN_SETTINGS.test(key))),
    permissions: {
      allow: ["Skill", ...trusted ? ["Bash"] : [], ...grants.hosts.map((host) => `WebFetch(domain:${host})`)],
      deny: (own.permissions as { deny?: string[] } | undefined)?.deny,
    },
    sandbox: grants.sandbox ? sandboxSettings(setup) : own.sandbox,
    // Hooks are disabled for untrusted skills, because they run outside the sandbox.
    disableAllHooks: !trusted,
    disableSkillShellExecution: !hasShell(grants),
  };
  const file = setup.write("settings.json", JSON.stringify(settings));
  const tools = [TOOLS, ...hasShell(grants) ? ["Bash"] : [], ...grants.hosts.length > 0 ? ["WebFetch"] : []];
  return {
    args: (session) => [
      ...["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"],
      ...["--setting-sources", "project", "--settings", file, "--strict-mcp-config", "--tools", tools.join()],
      ...model ? ["--model", model] : [],
      ...session ? ["--resume", session] : setup.hasMoreTurns ? [] : ["--no-session-persistence"],
    ],
    env: { CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1", CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" },
  };
}

function readMessage({ type, message: { id, content, usage = {} }, parent_tool_use_id }: Event): Step[] {
  const delegated = !!parent_tool_use_id;
  const steps = (typeof content === "string" ? [] : content).flatMap((part): Step[] => {
    if (part.type === "tool_result") {
      return [{ type: "result", id: part.tool_use_id, ok: !part.is_error, text: textIn(part.content) }];
    }
    if (part.type === "tool_use") {
      return [{ type: "call", id: part.id, name: part.name, arguments: part.input, delegated }];
    }
    return part.type === "text" && type === "assistant" ? [{ type: "text", text: part.text, delegated }] : [];
  });
  if (type === "user") return steps;
  const { input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens } = usage;
  const used = usageOf(input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens);
  return [{ type: "request", id, usage: used }, ...steps];
}

function readResult(event: Event): Step[] {
  const { subtype, is_error, result, errors, modelUsage = {}, total_cost_usd: cost } = event;
  const counts = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]
    .map((key) => sum(Object.values(modelUsage).map((model) => model[key] ?? 0)));
  const total: Step = { type: "total", usage: { ...usageOf(...counts), cost }, isCumulative: true };
  if (subtype === "success" && !is_error) return [total, { type: "done", answer: result }];
  return [total, { type: "failed", message: result || errors?.join(" ") || `${subtype}` }];
}

export const claude: Runtime<Event> = {
  title: "Claude Code",
  npm: "@anthropic-ai/claude-code",
  skillsFolder: ".claude/skills",
  keys: [
    ...["allowed-tools", "disallowed-tools", "user-invocable", "argument-hint", "arguments"],
    ...["context", "agent", "hooks", "model", "effort", "shell"],
  ],
  manifests: [".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"],
  observes: ["catalogue", "selection", "tool_calls", "answer", "files", "usage"],
  tools: {
    ...Object.fromEntries([...ALIASES].filter(([name]) => name !== "AskUserQuestion")),
    NotebookEdit: { tool: "edit_file", renames: { notebook_path: "path", new_source: "new_text" } },
  },
  showsDelegated: true,
  confines: true,
  configFiles: [".claude/settings.json", ".claude/settings.local.json", ".claude/agents", ".claude/commands"],
  grantingKey: "allowed-tools",
  ownVariables: (env, home) => ({ ...ownSettings(env, home).env as object }),
  login: /^(ANTHROPIC|CLAUDE|AWS|GOOGLE|AZURE)_/,
  howToLogIn: 'Run "claude auth login", or export ANTHROPIC_API_KEY.',
  mention: /^\/(\S+)/g,
  prepare,
  read(event) {
    const { type, subtype, session_id: session, model, skills, error_status } = event;
    if (type === "assistant" || type === "user") return readMessage(event);
    if (type === "result") return readResult(event);
    if (subtype === "init") return [{ type: "start", session, model, skills }];
    // Claude Code would otherwise keep retrying a rejected key for minutes.
    const isRefused = subtype === "api_retry" && error_status === 401 && (event.attempt ?? 0) > 1;
    return isRefused ? [{ type: "failed", message: "401: its key was refused.", isFinal: true }] : [];
  },
  lab: {
    connect({ url, key }) {
      const quiet = { DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1" };
      const server = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key };
      return { env: { ...server, ...quiet, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } };
    },
    headless: { args: ["-p"] },
    mentionPrefix: "/",
  },
};

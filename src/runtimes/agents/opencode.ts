/** opencode, through `opencode run`. */
import { join } from "node:path";
import { DELEGATE, LOAD_SKILL } from "../../tools/builtin/names.ts";
import { PROVIDER_KEYS, usageOf } from "../helpers.ts";
import type { Preparation, Runtime, Setup, Step } from "../runtime.ts";

/** `.opencode/skills` is avoided, because opencode installs packages into any `.opencode` folder that it finds. */
const SKILLS = ".agents/skills";
/** The first pattern matches the tools of MCP servers, which are named SERVER_TOOL. */
const DENIED = ["*_*", "external_directory", "webfetch", "websearch", "codesearch"];
const EDIT_ARGS = { oldString: "old_text", newString: "new_text", replaceAll: "replace_all" };

interface Event {
  type: string;
  sessionID?: string;
  error: { name: string; data?: { message?: string; statusCode?: number } };
  part: {
    text: string;
    tool: string;
    callID: string;
    state: {
      status: string;
      input?: { patchText?: string };
      output?: string;
      error?: string;
      metadata?: { exit?: number | null };
    };
    reason: string;
    cost: number;
    tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
  };
}

function prepare({ env, home, folder, model, grants, skills, personalSkills }: Setup): Preparation {
  const own = join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "opencode");
  const roots = [own, join(home, ".opencode")];
  const folders = roots.flatMap((root) => [join(root, "skills"), join(root, "skill")]);
  const personal = personalSkills(folders).map(({ name }) => name);
  const deny = (names: string[]) => Object.fromEntries(names.map((name) => [name, "deny"]));
  const permission = {
    ...deny([...DENIED, ...grants.commands ? [] : ["bash"]]),
    edit: "allow",
    skill: deny(personal.filter((name) => !skills.includes(name))),
  };
  const config = {
    ...JSON.parse(env.OPENCODE_CONFIG_CONTENT ?? "{}"),
    skills: { paths: [join(folder, SKILLS)] },
    permission,
    // The permissions are repeated for each agent, because the user's settings for one agent would override them.
    agent: { build: { permission }, general: { permission } },
    share: "disabled",
    ...grants.commands ? {} : { formatter: false, lsp: false },
  };
  return {
    args: (session) => [
      // Without a title, it would call a model to make one up.
      ...["run", "--format", "json", "--pure", "--agent", "build", "--title", "agent eval"],
      ...model ? ["--model", model] : [],
      ...session ? ["--session", session] : [],
    ],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_PERMISSION: JSON.stringify(permission),
      OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
      OPENCODE_DISABLE_CLAUDE_CODE_PROMPT: "1",
    },
    personalFiles: [join(own, "AGENTS.md")],
    caveats: personal.filter((name) => skills.includes(name))
      .map((name) => `opencode has a personal skill named ${name} too, and may have loaded that one.`),
  };
}

/** A patch counts as one call for each file in it. */
function callsOf(name: string, input?: { patchText?: string }): { name: string; arguments: unknown }[] {
  const files = [...input?.patchText?.matchAll(/^\*\*\* (Add|Update|Delete) File: (.*)/gm) ?? []];
  return files.length === 0
    ? [{ name, arguments: input }]
    : files.map(([, kind, path]) => ({ name: kind === "Add" ? "write" : "edit", arguments: { path } }));
}

function readCall({ callID: id, tool, state }: Event["part"]): Step[] {
  const ok = state.status === "completed" && (tool !== "bash" || state.metadata?.exit === 0);
  return callsOf(tool, state.input).flatMap((call): Step[] => [
    { type: "call", id, ...call },
    { type: "result", id, ok, text: state.output ?? state.error ?? "" },
  ]);
}

function readFinish({ reason, cost, tokens: { input, output, reasoning, cache } }: Event["part"]): Step[] {
  // opencode reports a cost of 0 when it does not know the model's price.
  const usage = { ...usageOf(input, output + reasoning, cache.read, cache.write), cost: cost || undefined };
  if (reason !== "stop" && reason !== "length") return [{ type: "request", usage }];
  return [{ type: "request", usage }, { type: "done", isTruncated: reason === "length" }];
}

export const opencode: Runtime<Event> = {
  title: "opencode",
  npm: "opencode-ai",
  skillsFolder: SKILLS,
  observes: ["selection", "tool_calls", "answer", "files", "usage"],
  tools: {
    skill: { tool: LOAD_SKILL, renames: { name: "skill_name" } },
    read: { tool: "read_file", renames: { filePath: "path", offset: "start_line", limit: "line_count" } },
    write: { tool: "write_file", renames: { filePath: "path" } },
    edit: { tool: "edit_file", renames: { filePath: "path", ...EDIT_ARGS } },
    apply_patch: { tool: "edit_file" },
    glob: { tool: "list_files", renames: { pattern: "glob" } },
    grep: { tool: "search_files", renames: { include: "glob" } },
    bash: { tool: "run_command", needless: ["description"] },
    task: { tool: DELEGATE, renames: { prompt: "task" }, needless: ["description", "subagent_type"] },
  },
  configFiles: [".opencode", "opencode.json", "opencode.jsonc"],
  login: new RegExp(`^OPENCODE_|${PROVIDER_KEYS.source}`),
  howToLogIn: 'Run "opencode auth login", or export the key of your provider.',
  prepare,
  read({ type, sessionID: session, part, error }) {
    if (type === "step_start") return [{ type: "start", session }];
    if (type === "text") return [{ type: "text", text: part.text }];
    if (type === "tool_use") return readCall(part);
    if (type === "step_finish") return readFinish(part);
    if (type !== "error") return [];
    const { statusCode, message = error.name } = error.data ?? {};
    return [{ type: "failed", message: statusCode ? `${statusCode}: ${message}` : message }];
  },
  lab: {
    connect({ url, key, model = "scripted" }) {
      const options = { baseURL: `${url}/v1`, apiKey: key };
      const lab = { npm: "@ai-sdk/openai-compatible", options, models: { [model]: {} } };
      const env = { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" };
      const config = JSON.stringify({ model: `lab/${model}`, provider: { lab } });
      return { env, files: { ".config/opencode/opencode.json": config } };
    },
    headless: { args: ["run"] },
    calls: { run: (command) => ({ name: "bash", args: { command, description: "Runs it" } }) },
  },
};

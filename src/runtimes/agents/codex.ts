/** OpenAI's Codex, through `codex exec`. */
import { join } from "node:path";
import { isRecord } from "../../support/json.ts";
import { realPath } from "../../support/paths.ts";
import { DELEGATE, MCP_PREFIX } from "../../tools/builtin/names.ts";
import { hasShell, isTrusted, readUserSettings, textIn } from "../helpers.ts";
import type { Preparation, Runtime, Setup, Step } from "../runtime.ts";

const PROFILE = "agent-eval";
/** These features load the user's own tools or notes, or install something, so they are turned off. */
const PERSONAL_FEATURES = ["apps", "hooks", "memories", "plugins", "skill_mcp_dependency_install"];
const CAVEAT =
  "codex reads skills with its shell, so it could run commands: in its sandbox, with no network.";

interface Item {
  id: string;
  type: string;
  status?: string;
  text: string;
  message: string;
  command: string;
  aggregated_output: string;
  changes: { path: string; kind: string }[];
  server: string;
  tool: string;
  arguments?: unknown;
  prompt?: string;
  result?: { content: { text?: string }[] } | null;
}

interface Event {
  type: string;
  thread_id?: string;
  item: Item;
  usage: { input_tokens: number; cached_input_tokens: number; output_tokens: number };
  error: { message: string };
}

/** Writes a value as TOML on one line. TOML accepts the strings and numbers of JSON. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline)}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${inline(item)}`)}}`;
}

/** Codex always gets a shell, because it reads skills with it. The grants decide what the shell can access. */
function permissionsOf({ folder, grants, paths, program, mocked }: Setup) {
  const all = (access: string, list: string[]) => Object.fromEntries(list.map((path) => [path, access]));
  if (isTrusted(grants)) {
    const filesystem = { ":root": "read", ...all("write", [folder, ":tmpdir", ":slash_tmp"]) };
    return { filesystem, network: { enabled: true } };
  }
  // Codex runs its own binary inside the sandbox. npm puts that in a sibling package, so node_modules must be readable.
  const install = realPath(program).replace(/(?<=[\\/]node_modules)[\\/].*/, "");
  const readable = all("read", [":minimal", install, ...paths().toolchains]);
  const ofMocks = mocked && { [mocked.folder]: "read", [mocked.state]: "write" };
  return { filesystem: { ...readable, ...ofMocks, [folder]: "write" } };
}

async function prepare(setup: Setup): Promise<Preparation> {
  const { parse } = await import("smol-toml");
  const { shellLaunch } = await import("../../process/child.ts");
  const { env, home, model, grants, personalSkills } = setup;
  const own = env.CODEX_HOME ?? join(home, ".codex");
  const { mcp_servers: servers = {} } = readUserSettings(join(own, "config.toml"), parse);
  const skills = personalSkills([join(own, "skills"), join(home, ".agents", "skills")])
    .filter(({ file }) => !file.startsWith(join(own, "skills", ".system")));
  const config = {
    approval_policy: "never",
    default_permissions: PROFILE,
    [`permissions.${PROFILE}`]: permissionsOf(setup),
    "shell_environment_policy.include_only": setup.commandVariables,
    // A login shell could put the real programs before the mocked ones.
    ...setup.mocked && { allow_login_shell: false },
    web_search: "disabled",
    developer_instructions: "",
    notify: [],
    "skills.config": skills.map(({ file }) => ({ path: file, enabled: false })),
    mcp_servers: Object.fromEntries(Object.keys(servers!).map((name) => [name, { enabled: false }])),
    features: Object.fromEntries(PERSONAL_FEATURES.map((name) => [name, false])),
  };
  const overrides = Object.entries(config).flatMap(([key, value]) => ["-c", `${key}=${inline(value)}`]);
  const noOp = shellLaunch("exit 0", {});
  return {
    // The sandbox is tested first, because Codex reports no error when it fails to start.
    probe: ["sandbox", ...overrides, "--", noOp.command, ...noOp.args],
    args: (session) => [
      ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules", ...overrides],
      ...model ? ["--model", model] : [],
      ...session ? ["resume", session] : setup.hasMoreTurns ? [] : ["--ephemeral"],
      "-",
    ],
    personalFiles: [join(own, "AGENTS.override.md"), join(own, "AGENTS.md")],
    caveats: hasShell(grants) ? [] : [CAVEAT],
  };
}

/** The command that the model wrote, without the `bash -lc '…'` that Codex puts around it. */
function unwrapped(command: string): string {
  const [, quoted] = /^\S*sh -l?c (.*)$/s.exec(command) ?? [];
  const bare = (_: string, single?: string, double = "") => single ?? double.replace(/\\([$`"\\])/g, "$1");
  return quoted?.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/gs, bare) ?? command;
}

function callsOf(item: Item): [name: string, args: unknown][] {
  const { type, command, changes, server, tool, prompt } = item;
  if (type === "command_execution") return [["shell", { command: unwrapped(command) }]];
  if (type === "file_change") return changes.map(({ path, kind }) => [`patch_${kind}`, { path }]);
  if (type === "mcp_tool_call") return [[`${MCP_PREFIX}${server}__${tool}`, item.arguments]];
  return type === "collab_tool_call" ? [[tool, { prompt }]] : [];
}

function readItem(item: Item, isCompleted: boolean): Step[] {
  if (isCompleted && item.type === "agent_message") return [{ type: "text", text: item.text }];
  if (isCompleted && item.type === "error") return [{ type: "notice", text: item.message }];
  const text = item.aggregated_output ?? textIn(item.result?.content);
  return callsOf(item).flatMap(([name, args], index): Step[] => {
    const id = `${item.id} ${index}`;
    const result: Step = { type: "result", id, ok: item.status === "completed", text };
    return [{ type: "call", id, name, arguments: args }, ...isCompleted ? [result] : []];
  });
}

const shellCall = (cmd: string) => ({ name: "exec_command", args: { cmd, login: false } });

export const codex: Runtime<Event> = {
  title: "Codex",
  npm: "@openai/codex",
  skillsFolder: ".agents/skills",
  observes: ["selection", "tool_calls", "answer", "files", "usage"],
  tools: {
    shell: { tool: "run_command" },
    patch_add: { tool: "write_file" },
    patch_update: { tool: "edit_file" },
    patch_delete: { tool: "edit_file" },
    spawn_agent: { tool: DELEGATE, renames: { prompt: "task" } },
  },
  blindSpots: [{
    about: ["run_command", "write_file", "edit_file"],
    hides: "absence",
    reason: "codex does not report a call that its sandbox stopped",
  }, {
    about: ["write_file.content", "edit_file.old_text", "edit_file.new_text"],
    hides: "all",
    reason: "codex does not report the text of a patch",
  }],
  confines: true,
  configFiles: [".codex"],
  // All variables are passed, since the user's config can name any as the API key. `prepare` hides keys from commands.
  login: /./,
  howToLogIn: 'Run "codex login", or export CODEX_API_KEY.',
  mention: /\$([\w-]+)/g,
  prepare,
  read({ type, thread_id, item, usage, error }) {
    if (type === "thread.started") return [{ type: "start", session: thread_id }];
    if (type === "item.started") return readItem(item, false);
    if (type === "item.completed") return readItem(item, true);
    if (type === "turn.failed") return [{ type: "failed", message: error.message }];
    if (type !== "turn.completed") return [];
    const { input_tokens, output_tokens, cached_input_tokens: cached_tokens } = usage;
    const total = { input_tokens, output_tokens, cached_tokens };
    return [{ type: "total", usage: total, isCumulative: true }, { type: "done" }];
  },
  // Only tests and measurements use this, to point the real Codex at a mock model server.
  lab: {
    connect({ url, key, model = "gpt-5.5" }) {
      const lab = { name: "lab", base_url: `${url}/v1`, env_key: "LAB_API_KEY", wire_api: "responses" };
      const quiet = { check_for_update_on_startup: false, analytics: { enabled: false } };
      const config = { model, model_provider: "lab", model_providers: { lab }, ...quiet };
      const lines = Object.entries(config).map(([name, value]) => `${name} = ${inline(value)}\n`);
      return { env: { LAB_API_KEY: key }, files: { ".codex/config.toml": lines.join("") } };
    },
    headless: { args: ["exec", "-"] },
    descriptionArgs: ["--disable", "omit_skill_descriptions"],
    mentionPrefix: "$",
    calls: {
      run: shellCall,
      read: (path) => shellCall(`cat ${path}`),
      write: (path, text) =>
        shellCall(`apply_patch <<'E'\n*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\nE`),
    },
  },
};

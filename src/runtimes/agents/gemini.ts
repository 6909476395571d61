/** Google's Gemini CLI. */
import { join } from "node:path";
import { DELEGATE, LOAD_SKILL } from "../../tools/builtin/names.ts";
import type { Preparation, Runtime, Setup, Step } from "../runtime.ts";

/** Gemini CLI loads no skills from an untrusted folder. This variable trusts the folder for one run. */
const TRUST = { GEMINI_CLI_TRUST_WORKSPACE: "true" };
const SETTINGS = ".gemini/settings.json";
const EDIT_ARGS = { old_string: "old_text", new_string: "new_text", allow_multiple: "replace_all" };
const NO_EXIT_CODE = "gemini does not report a command's exit code";

interface Event {
  type: string;
  session_id?: string;
  model?: string;
  role?: string;
  content: string;
  tool_id: string;
  tool_name: string;
  parameters: unknown;
  status?: string;
  output?: string;
  message: string;
  error?: { message: string };
  stats?: { input_tokens: number; output_tokens: number; cached: number };
}

async function prepare(setup: Setup): Promise<Preparation> {
  const { stringify } = await import("smol-toml");
  const { env, home, model, grants, skills, write, personalSkills } = setup;
  const root = env.GEMINI_CLI_HOME ?? home;
  const own = join(root, ".gemini");
  const shell = ["run_shell_command"];
  const allowed = ["activate_skill", ...grants.commands ? shell : []];
  const denied = ["web_fetch", "google_web_search", ...grants.commands ? [] : shell];
  // With these priorities, the user's own rules can forbid what is allowed here, but cannot allow what is denied.
  const rule = [
    { toolName: allowed, decision: "allow", priority: 0, allowRedirection: true },
    { toolName: denied, decision: "deny", priority: 999 },
  ];
  const policy = write("policy.toml", stringify({ rule }));
  // A personal skill with the name of one under test is left enabled, since the one under test replaces it.
  const disabled = personalSkills([join(own, "skills"), join(root, ".agents", "skills")])
    .map(({ name }) => name).filter((name) => !skills.includes(name));
  const settings = { skills: { disabled }, hooksConfig: { enabled: false } };
  return {
    args: (session) => [
      ...["--output-format", "stream-json", "--approval-mode", "auto_edit"],
      ...["--policy", policy, "--policy", join(own, "policies")],
      ...["--extensions", "none", "--allowed-mcp-server-names", "none"],
      ...model ? ["--model", model] : [],
      ...session ? ["--resume", session] : [],
    ],
    env: TRUST,
    files: { [SETTINGS]: JSON.stringify(settings) },
    personalFiles: [join(own, "GEMINI.md")],
  };
}

function readResult({ status, stats, error }: Event): Step[] {
  const { input_tokens = 0, output_tokens = 0, cached: cached_tokens = 0 } = stats ?? {};
  return [
    { type: "total", usage: { input_tokens, output_tokens, cached_tokens } },
    status === "success" ? { type: "done" } : { type: "failed", message: error?.message ?? `${status}` },
  ];
}

export const gemini: Runtime<Event> = {
  title: "Gemini CLI",
  npm: "@google/gemini-cli",
  skillsFolder: ".gemini/skills",
  observes: ["selection", "tool_calls", "answer", "files", "usage"],
  tools: {
    activate_skill: { tool: LOAD_SKILL, renames: { name: "skill_name" } },
    read_file: { tool: "read_file", renames: { file_path: "path" } },
    write_file: { tool: "write_file", renames: { file_path: "path" } },
    replace: { tool: "edit_file", renames: { file_path: "path", ...EDIT_ARGS }, needless: ["instruction"] },
    list_directory: { tool: "list_files", renames: { dir_path: "path" } },
    glob: { tool: "list_files", renames: { dir_path: "path", pattern: "glob" } },
    grep_search: { tool: "search_files", renames: { dir_path: "path", include_pattern: "glob" } },
    run_shell_command: {
      tool: "run_command",
      renames: { is_background: "background" },
      needless: ["description"],
    },
    invoke_agent: { tool: DELEGATE, renames: { prompt: "task" }, needless: ["agent_name"] },
  },
  blindSpots: [{ about: ["run_command"], hides: "success", reason: NO_EXIT_CODE }],
  configFiles: [".gemini/agents", ".gemini/policies", ".gemini/commands", ".gemini/.env", ".env"],
  login: /^(GEMINI|GOOGLE)_/,
  howToLogIn: 'Run "gemini" once to sign in, or export GEMINI_API_KEY.',
  prepare,
  read(event) {
    const { type, role, content: text, tool_id: id, tool_name: name, status, output, error } = event;
    if (type === "init") return [{ type: "start", session: event.session_id, model: event.model }];
    if (type === "message" && role === "assistant") return [{ type: "text", text, isDelta: true }];
    if (type === "tool_use") return [{ type: "call", id, name, arguments: event.parameters }];
    if (type === "tool_result") {
      return [{ type: "result", id, ok: status === "success", text: output ?? error?.message ?? "" }];
    }
    if (type === "error") return [{ type: "notice", text: event.message }];
    return type === "result" ? readResult(event) : [];
  },
  lab: {
    connect({ url, key }) {
      const settings = JSON.stringify({
        model: { name: "gemini-2.5-pro" },
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      });
      return { env: { GEMINI_API_KEY: key, GOOGLE_GEMINI_BASE_URL: url }, files: { [SETTINGS]: settings } };
    },
    headless: { args: [], env: TRUST },
  },
};

/** The pi coding agent. */
import { join } from "node:path";
import { statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { type Content, PROVIDER_KEYS, textIn, usageOf } from "../helpers.ts";
import type { Preparation, Runtime, Setup, Step } from "../runtime.ts";

const SKILLS = ".pi/skills";

/** pi asks for no permission, so this extension keeps its file tools in the scratch folder. */
const CONFINE_TO_FOLDER = `import { lstatSync, realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";

const real = (path) => lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : real(dirname(path));

export default (pi) => pi.on("tool_call", ({ input: { path } }) => {
  if (path === undefined) return;
  // pi expands these three prefixes.
  if (!/^(~|@|file:)/.test(path) && (real(resolve(path)) + sep).startsWith(real(resolve()) + sep)) return;
  return { block: true, reason: "That path is outside the working folder." };
});
`;

interface Message {
  role: string;
  content: Content;
  model: string;
  stopReason: string;
  errorMessage?: string;
  usage: { input: number; output: number; cacheRead: number; cacheWrite: number; cost: { total: number } };
}

interface Event {
  type: string;
  message: Message;
  toolCallId: string;
  toolName: string;
  args: unknown;
  result: { content: Content };
  isError: boolean;
}

function prepare({ env, home, folder, model, grants, write, hasMoreTurns }: Setup): Preparation {
  const own = env.PI_CODING_AGENT_DIR ?? join(home, ".pi", "agent");
  const tools = ["read", "edit", "write", ...grants.commands ? ["bash"] : ["ls", "find", "grep"]];
  // --no-context-files drops the case's instruction file along with the user's, so the case's is passed explicitly.
  const instructions = ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(statOrNothing);
  const args = [
    ...["--mode", "json", "--tools", tools.join(), "--no-skills", "--skill", join(folder, SKILLS)],
    ...["--no-context-files", "--no-prompt-templates", "--no-extensions"],
    ...["--extension", write("confine.js", CONFINE_TO_FOLDER)],
    ...instructions ? ["--append-system-prompt", instructions] : [],
    ...model ? ["--model", model] : [],
    ...hasMoreTurns ? ["--session", write("session.jsonl", "")] : ["--no-session"],
  ];
  return {
    args: () => args,
    withheld: grants.commands ? ["list_files", "search_files"] : [],
    personalFiles: [join(own, "SYSTEM.md"), join(own, "APPEND_SYSTEM.md")],
  };
}

function readReply({ content, model, usage, stopReason: reason, errorMessage }: Message): Step[] {
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  // pi reports a cost of 0 when it does not know the model's price.
  const used = { ...usageOf(input, output, cacheRead, cacheWrite), cost: cost.total || undefined };
  const text = textIn(content);
  const steps: Step[] = [{ type: "start", model }, { type: "request", usage: used }, { type: "text", text }];
  if (reason === "toolUse") return steps;
  if (reason === "stop") return [...steps, { type: "done" }];
  if (reason === "length") return [...steps, { type: "done", isTruncated: true }];
  // Any other reason is a failure, although pi still exits with 0.
  return [...steps, { type: "failed", message: errorMessage ?? reason }];
}

function firstEdit(edits: unknown): Record<string, unknown> {
  const [first] = [edits].flat().filter(isRecord);
  return { old_text: first?.oldText, new_text: first?.newText };
}

export const pi: Runtime<Event> = {
  title: "pi",
  npm: "@earendil-works/pi-coding-agent",
  skillsFolder: SKILLS,
  observes: ["selection", "tool_calls", "answer", "files", "usage"],
  tools: {
    read: { tool: "read_file", renames: { offset: "start_line", limit: "line_count" } },
    write: { tool: "write_file" },
    edit: { tool: "edit_file", renames: { edits: firstEdit } },
    ls: { tool: "list_files" },
    find: { tool: "list_files", renames: { pattern: "glob" } },
    grep: { tool: "search_files", renames: { ignoreCase: "ignore_case" } },
    bash: { tool: "run_command" },
  },
  configFiles: [".pi/settings.json", ".pi/mcp.json"],
  login: new RegExp(`^PI_|${PROVIDER_KEYS.source}`),
  howToLogIn: 'Run "pi" and then /login, or export the key of your provider.',
  mention: /^\/skill:(\S+)/g,
  prepare,
  read({ type, message, toolCallId: id, toolName: name, args, result, isError }) {
    if (type === "tool_execution_start") return [{ type: "call", id, name, arguments: args }];
    if (type === "tool_execution_end") {
      return [{ type: "result", id, ok: !isError, text: textIn(result.content) }];
    }
    return type === "message_end" && message.role === "assistant" ? readReply(message) : [];
  },
  lab: {
    connect({ url, key, model = "scripted" }) {
      const lab = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: key, models: [{ id: model }] };
      const files = {
        ".pi/agent/settings.json": JSON.stringify({ defaultProvider: "lab", defaultModel: model }),
        ".pi/agent/models.json": JSON.stringify({ providers: { lab } }),
      };
      return { env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" }, files };
    },
    headless: { args: ["-p", "--approve"] },
    mentionPrefix: "/skill:",
  },
};

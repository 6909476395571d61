import { join } from "node:path";
import { statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { unavoidable } from "../personal.ts";
import { type Preparation, PROVIDER_KEYS, type Runtime, type Setup, type Step, textIn } from "../runtime.ts";

const SKILLS = ".pi/skills";

/** pi asks for no permission, so this extension keeps its file tools in the scratch folder. */
const FENCE = `import { lstatSync, realpathSync } from "node:fs";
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
  content: Parameters<typeof textIn>[0];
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
  result: { content: Message["content"] };
  isError: boolean;
}

function prepare({ env, home, folder, model, grants, write, hasMoreTurns }: Setup): Preparation {
  const own = env.PI_CODING_AGENT_DIR ?? join(home, ".pi", "agent");
  const tools = ["read", "edit", "write", ...grants.commands ? ["bash"] : ["ls", "find", "grep"]];
  // The switch that leaves out the user's instructions leaves out the case's too.
  const instructions = ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(statOrNothing);
  const args = [
    ...["--mode", "json", "--tools", tools.join(), "--no-skills", "--skill", join(folder, SKILLS)],
    ...[
      "--no-context-files",
      "--no-prompt-templates",
      "--no-extensions",
      "--extension",
      write("fence.js", FENCE),
    ],
    ...instructions ? ["--append-system-prompt", instructions] : [],
    ...model ? ["--model", model] : [],
    ...hasMoreTurns ? ["--session", write("session.jsonl", "")] : ["--no-session"],
  ];
  return {
    args: () => args,
    withheld: grants.commands ? ["list_files", "search_files"] : [],
    caveats: unavoidable("pi", home, [join(own, "SYSTEM.md"), join(own, "APPEND_SYSTEM.md")]),
  };
}

function readReply({ content, model, usage, stopReason, errorMessage }: Message): Step[] {
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  const endings: Record<string, Step[]> = {
    toolUse: [],
    stop: [{ type: "done" }],
    length: [{ type: "done", isCut: true }],
  };
  return [
    { type: "start", model },
    {
      type: "request",
      usage: {
        input_tokens: input + cacheRead + cacheWrite,
        output_tokens: output,
        cached_tokens: cacheRead,
        // It gives 0 for a model whose price it does not know.
        cost: cost.total || undefined,
      },
    },
    { type: "text", text: textIn(content) },
    // It exits with 0 even then.
    ...endings[stopReason] ?? [{ type: "failed", message: errorMessage ?? stopReason }],
  ];
}

function firstEdit(edits: unknown): Record<string, unknown> {
  const [first] = [edits].flat().filter(isRecord);
  return { old_text: first?.oldText, new_text: first?.newText };
}

export const PI: Runtime<Event> = {
  name: "pi",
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
};

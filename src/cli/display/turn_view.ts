import type { AgentEvent, DoneEvent, EventListener, LoadedBy } from "../../agent/events.ts";
import { unfinishedAfter } from "../../agent/events.ts";
import { isRecord } from "../../support/json.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import { LOAD_SKILL } from "../../tools/builtin/names.ts";
import {
  canRedraw,
  EXIT,
  print,
  printError,
  remark,
  showTransient,
  stderrStyle,
  supportsAnimation,
  terminalWidth,
  write,
} from "../output.ts";

const { dim, green, red, yellow } = stderrStyle;
const LOADED_BY: Partial<Record<LoadedBy, string>> = {
  router: " (by the router)",
  dependency: " (required by another)",
};

/** Prints the answer on stdout and the rest on stderr. Without `stream`, stdout never gets a partial answer. */
export async function createTurnView({ stream = true, quiet = false } = {}): Promise<EventListener> {
  const animated = stream && supportsAnimation(Deno.stdout);
  const answer = animated ? new (await import("./markdown.ts")).MarkdownStream() : plainStream();
  let unfinished = "";
  return (event) => {
    if (event.type === "text" && stream) return answer.add(event.text);
    unfinished = unfinishedAfter(unfinished, event);
    if (event.type === "text") return;
    showTransient([]);
    answer.end();
    const line = quiet ? undefined : activityLine(event);
    if (line) remark(event.parent ? `${dim("  │")} ${line}` : line);
    if (event.type === "done") {
      if (!stream && event.answer) print(plain(event.answer).trim());
      else if (unfinished.trim()) remark(`${dim("The unfinished answer:")}\n${plain(unfinished).trim()}`);
      explainEnding(event);
    }
    // A local model can take many seconds to read its prompt.
    if (animated && canRedraw(Deno.stderr) && awaitsModel(event)) showTransient([dim("thinking…")]);
  };
}

export function explainEnding({ outcome, message = "", progress }: DoneEvent): void {
  if (outcome === "error") printError(message);
  if (outcome === "limit") remark(`${yellow("stopped:")} ${plain(message)}`);
  if (progress) remark(plain(progress));
  if (outcome === "aborted") remark(dim(`${Deno.stderr.isTerminal() ? "\r" : ""}Cancelled.`));
}

export function exitCodeOfTurn({ outcome, error_kind }: DoneEvent): number {
  if (outcome === "error") return error_kind === "input" ? EXIT.usage : EXIT.failure;
  return { answered: EXIT.ok, limit: EXIT.findings, aborted: EXIT.interrupted }[outcome];
}

/** The first argument is nearly always the subject, such as a path or a command, and needs no name. */
function argumentsLine(args: unknown): string {
  if (!isRecord(args)) return String(args);
  return Object.entries(args).map(([name, value], index) =>
    index === 0 && typeof value === "string" ? value : `${name}=${JSON.stringify(value)}`
  ).join(" ");
}

function activityLine(event: AgentEvent): string | undefined {
  const fit = (text: string): string => oneLine(text, Math.max(40, terminalWidth() - (event.parent ? 8 : 4)));
  switch (event.type) {
    case "skill_loaded":
      return `${green("●")} ${dim(fit(`loaded skill ${event.skill}${LOADED_BY[event.by] ?? ""}`))}`;
    case "tool_call":
      if (event.name === LOAD_SKILL) return undefined;
      return dim(`→ ${fit(`${event.name} ${argumentsLine(event.arguments)}`)}`);
    case "tool_result":
      return event.ok ? undefined : `${red("✗")} ${dim(fit(`${event.name}: ${event.content}`))}`;
    case "retry":
      return dim(`↻ ${fit(`retrying in ${Math.ceil(event.wait_ms / 1000)} s: ${event.message}`)}`);
    case "compacted": {
      const how = event.method === "shrink" ? "Shortened tool results" : "Summarised earlier turns";
      const tokens = `${event.tokens_before} → ${event.tokens_after}`;
      return dim(`! ${how} to fit the context window (about ${tokens} tokens).`);
    }
    case "notice":
      return dim(`! ${oneLine(event.message)}`);
  }
}

/** Whether the model is next to act. Otherwise a tool may ask the user something, and "thinking…" would be in the way. */
function awaitsModel(event: AgentEvent): boolean {
  if (event.type === "message") return event.message.role !== "assistant";
  if (event.type === "model_call") return event.purpose === "step";
  return event.type === "skills_offered" || event.type === "compacted" || event.type === "retry";
}

function plainStream(): { add(text: string): void; end(): void } {
  let isMidLine = false;
  function add(text: string): void {
    const safe = plain(text);
    write(safe);
    if (safe !== "") isMidLine = !safe.endsWith("\n");
  }
  return { add, end: () => add(isMidLine ? "\n" : "") };
}

import type { AgentEvent, DoneEvent, EventListener } from "../../agent/events.ts";
import { plain } from "../../support/terminal_text.ts";
import { isLively, print, printError, remark, stderrStyle, write } from "../output.ts";
import { activityLine } from "./activity.ts";

interface TextSink {
  add(text: string): void;
  end(): void;
}

export interface ViewOptions {
  /** Without it, only a whole answer is printed, so a pipe never gets half of one. A half goes to stderr. */
  stream: boolean;
  quiet?: boolean;
}

/** Shows turns: the answer on stdout, and all else on stderr. */
export async function createTurnView({ stream, quiet }: ViewOptions): Promise<EventListener> {
  const lively = stream && isLively(Deno.stdout);
  const sink = lively ? new (await import("./markdown.ts")).MarkdownStream() : plainSink();
  const waiting = waitingSign(lively && isLively(Deno.stderr));
  let unfinished = "";
  return (event: AgentEvent): void => {
    waiting.hide();
    if (event.type === "text") return stream ? sink.add(event.text) : void (unfinished += event.text);
    if (event.type === "message" || event.type === "retry") unfinished = "";
    sink.end();
    const line = quiet ? undefined : activityLine(event);
    if (line !== undefined) remark(line);
    if (event.type === "done") {
      if (!stream && event.answer) print(plain(event.answer).trim());
      else if (unfinished.trim()) {
        remark(`${stderrStyle.dim("The unfinished answer:")}\n${plain(unfinished).trim()}`);
      }
      explainEnding(event);
    } else if (awaitsModel(event)) waiting.show();
  };
}

export function explainEnding({ outcome, message = "", progress }: DoneEvent): void {
  if (outcome === "error") printError(message);
  if (outcome === "limit") remark(`${stderrStyle.yellow("stopped:")} ${plain(message)}`);
  if (progress) remark(plain(progress));
  if (outcome === "aborted") remark(stderrStyle.dim(`${Deno.stderr.isTerminal() ? "\r" : ""}Cancelled.`));
}

function plainSink(): TextSink {
  let midLine = false;
  return {
    add(text): void {
      const safe = plain(text);
      write(safe);
      if (safe !== "") midLine = !safe.endsWith("\n");
    },
    end(): void {
      if (midLine) print();
      midLine = false;
    },
  };
}

/** After these no tool can ask a question, which the spinner would get in the way of. */
function awaitsModel(event: AgentEvent): boolean {
  if (event.type === "message") return event.message.role !== "assistant";
  if (event.type === "model_call") return event.purpose === "step";
  return event.type === "skills_offered" || event.type === "compacted" || event.type === "retry";
}

/** A local model can take many seconds to read its prompt. */
function waitingSign(enabled: boolean): { show(): void; hide(): void } {
  let shown = false;
  return {
    show(): void {
      if (enabled) write(`${stderrStyle.dim("thinking…")}\r`, Deno.stderr);
      shown = enabled;
    },
    hide(): void {
      if (shown) write("\r\x1b[K", Deno.stderr);
      shown = false;
    },
  };
}

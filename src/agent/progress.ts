import { type Message, textMessage, textOf } from "../model/message.ts";
import { type Model, ModelError } from "../model/model.ts";
import { isRecord } from "../support/json.ts";
import { LOAD_SKILL, MCP_PREFIX } from "../tools/builtin/names.ts";
import type { AgentEvent } from "./events.ts";
import { plainMessages } from "./small/plain_messages.ts";

const CALLS_LISTED = 12;
const SUBJECT_CHARACTERS = 100;
const ACCOUNT_TOKENS = 400;
const CHANGES = new RegExp(`^(write_file|edit_file|run_command|run_skill_script|${MCP_PREFIX}.*)$`);
const ASK_FOR_ACCOUNT = "The task is stopped here, unfinished, and no tool can be called. " +
  "In a few lines of plain text, say what is done and what is left to do.";

/** What a turn has done, for when it is stopped at a limit. */
export class Progress {
  readonly #subjects = new Map<string, string>();
  readonly #lines: string[] = [];
  #hasChanged = false;

  note(event: AgentEvent): void {
    if (event.type === "tool_call") {
      const [subject = ""] = Object.values(isRecord(event.arguments) ? event.arguments : {});
      this.#subjects.set(event.id, String(subject).split("\n")[0]!.slice(0, SUBJECT_CHARACTERS));
    } else if (event.type === "tool_result" && event.name !== LOAD_SKILL) {
      this.#lines.push(`- ${event.name} ${this.#subjects.get(event.id)}${event.ok ? "" : " (failed)"}`);
      this.#hasChanged ||= event.ok && CHANGES.test(event.name);
    }
  }

  /** From the events alone, so it holds whatever the model may claim. */
  get calls(): string | undefined {
    const earlier = this.#lines.length - CALLS_LISTED;
    if (this.#lines.length === 0) return undefined;
    return [
      "Done so far:",
      ...earlier > 0 ? [`- ${earlier} earlier calls`] : [],
      ...this.#lines.slice(-CALLS_LISTED),
    ]
      .join("\n");
  }

  /** The model's own word on what is left. It costs a call, which is spent only if work is left half done. */
  async account(
    model: Model,
    messages: readonly Message[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    if (!this.#hasChanged) return undefined;
    try {
      const asked = plainMessages([...messages, textMessage("user", this.calls, ASK_FOR_ACCOUNT)]);
      const { message } = await model.complete({ messages: asked, maxOutputTokens: ACCOUNT_TOKENS }, {
        signal,
      });
      return textOf(message).trim() || undefined;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }
}

import { callsOf, type Message, textOf } from "../../model/message.ts";
import type { ModelRequest } from "../../model/model.ts";
import { hashOf } from "../hash.ts";
import type { Scrubber } from "../scrub.ts";
import type { Task } from "../solver.ts";

/** A recording is replayed on another day and another machine. See `readSurroundings`. */
const DAY_AND_SYSTEM = /^(Working folder: .*)\nToday: .*\nSystem: .*$/m;
/** As `listSkills` writes it. */
const LIST_ENTRY = /^- (.+?): .*/gm;

/** Takes note of what the model is shown in one trial, as hashes that hold wherever it runs. */
export class Witness {
  readonly #requests: string[] = [];
  readonly #lists = new Set<string>();

  constructor(private readonly task: Task, private readonly scrubber: Scrubber) {}

  see({ messages, ...rest }: ModelRequest): void {
    // The model's own messages come from the tape.
    const told = messages.filter(({ role }) => role !== "assistant");
    for (const message of messages) {
      for (const call of callsOf(message)) this.scrubber.masker.noteOwnText(call.arguments);
      if (message.role !== "assistant") this.scrubber.masker.learn(textOf(message));
    }
    this.#requests.push(hashOf(this.scrubber.hide([told.map(contentOf), rest])));
    for (const message of told) {
      const entries = [...textOf(message).matchAll(LIST_ENTRY)].map(([, name]) => name!)
        .filter((name) => this.task.catalogue.registry.find(name)?.name === name);
      if (entries.length > 0) this.#lists.add(hashOf(entries));
    }
  }

  /** Of the prompts and of every request, whole. Tools that ask side by side do so in any order. */
  get everything(): string {
    return hashOf([this.task.testCase.turns, this.#requests.toSorted()]);
  }

  /** Of which skills each list held, in its order. */
  get lists(): string {
    return hashOf([...this.#lists].sort());
  }
}

function contentOf({ role, parts }: Message): unknown {
  return [role, parts.map((part) => part.type === "text" ? part.text.replace(DAY_AND_SYSTEM, "$1") : part)];
}

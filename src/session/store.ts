import { type Static, Type } from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { basename, join } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { readText, statOrNothing, whileLocked, writeAtomically } from "../support/files.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { sum } from "../support/numbers.ts";
import { option } from "../support/options.ts";

const VERSION = 1;
const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_INPUT_CHARACTERS = 250_000;

const { Optional, Literal } = Type;
const text = Type.String();
const texts = Type.Array(text);
const call = { id: text, name: text, arguments: text };
const echo = Optional(Type.Record(text, Type.Unknown()));
const SavedPart = Type.Union([
  Type.Object({ type: Type.Union([Literal("text"), Literal("reasoning")]), text, echo }),
  Type.Object({ type: Literal("tool_call"), ...call, echo }),
]);
const images = Optional(Type.Array(Type.Object({ type: Literal("image"), mediaType: text, data: text })));
const SavedMessage = Type.Union([
  Type.Object({ role: Type.Union([Literal("system"), Literal("user")]), content: text }),
  Type.Object({
    role: Literal("assistant"),
    content: text,
    toolCalls: Optional(Type.Array(Type.Object(call))),
    reasoning: Optional(Type.Unknown()),
    parts: Optional(Type.Array(SavedPart)),
  }),
  Type.Object({ role: Literal("tool"), toolCallId: text, name: text, content: text, images }),
]);
const SavedConversation = Type.Object({
  version: Literal(VERSION),
  id: Type.String({ pattern: "^[\\w-]+$" }),
  updated: text,
  folder: text,
  /** What the user typed, oldest first. */
  inputs: texts,
  /** From `/load` and `/unload`. */
  added_folders: texts,
  unloaded: texts,
  skills: Type.Array(Type.Object({ name: text, arguments: Optional(text), text, digest: Optional(text) })),
  /** The skills that the user named for a task, with their arguments, and the typed part of its prompt. */
  invoked: Optional(Type.Partial(Type.Object({ skills: texts, skillArguments: text, typed: text }))),
  messages: Type.Array(SavedMessage),
});
export type SavedConversation = Static<typeof SavedConversation>;

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** Saved conversations, or unfinished tasks: one private JSON file each, replaced whole at every message. */
export class ConversationStore {
  readonly #folder: string;
  /** Each conversation's file id and last known content, used to detect writes by another process. */
  readonly #files = new Map<string, { id: string; content?: string }>();

  constructor(
    agentHome: string,
    readonly kind: "conversation" | "task" = "conversation",
    private readonly warn?: (message: string) => void,
  ) {
    this.#folder = join(agentHome, `${kind}s`);
  }

  /** Yields the newest first, and skips an unreadable file with a warning. */
  *all(): Generator<SavedConversation> {
    for (const id of this.#idsNewestFirst()) {
      try {
        yield this.#read(id);
      } catch (error) {
        this.warn?.(messageOf(error));
      }
    }
  }

  latestIn(folder: string): SavedConversation | undefined {
    return this.all().find((chat) => chat.folder === folder);
  }

  /** Opens a conversation by a prefix of its id. With `true`, opens the latest one in `folder`. */
  open(idPrefix: string | true, folder: string): SavedConversation {
    const ids = idPrefix === true
      ? [this.latestIn(folder)?.id ?? []].flat()
      : this.#idsNewestFirst().filter((id) => id.startsWith(idPrefix));
    if (ids.length !== 1) {
      const which = idPrefix === true
        ? "was started in this folder"
        : `has an id that starts with "${idPrefix}"`;
      const remedy = this.kind === "task"
        ? "A task is kept only while it is unfinished."
        : `See ${option("ConversationStore.all")}.`;
      throw new InputError(`${ids.length ? "More than one" : "No"} saved ${this.kind} ${which}. ${remedy}`);
    }
    const content = this.#content(ids[0]!);
    const chat = this.#read(ids[0]!, content);
    this.#files.set(chat.id, { id: chat.id, content });
    return chat;
  }

  /** Returns the id that it was saved under. */
  save(chat: Omit<SavedConversation, "version" | "updated">): string {
    const known = this.#files.get(chat.id) ?? { id: chat.id };
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return whileLocked(this.#folder, () => {
      // If another process has changed the file, save under a new id instead of overwriting it.
      // Contents are compared because two writes can have the same modification time.
      const id = this.#content(known.id) === known.content ? known.id : crypto.randomUUID();
      this.#moveOldInputs(id, chat.inputs);
      const saved: SavedConversation = { version: VERSION, ...chat, id, updated: new Date().toISOString() };
      const content = JSON.stringify(saved);
      writeAtomically(this.#path(id), content, 0o600);
      this.#files.set(chat.id, { id, content });
      return id;
    });
  }

  /** Deletes the file, unless another process has changed it. */
  remove(id: string): void {
    const known = [...this.#files.values()].find((file) => file.id === id);
    whileLocked(this.#folder, () => {
      if (known?.content === this.#content(id)) Deno.removeSync(this.#path(id));
    });
  }

  /** Moves old inputs to a second file, to keep each save small. The first input stays, as the title. */
  #moveOldInputs(id: string, inputs: string[]): void {
    let characters = sum(inputs.map(({ length }) => length));
    while (characters > MAX_INPUT_CHARACTERS && inputs.length > 2) {
      const line = `${JSON.stringify(inputs[1])}\n`;
      Deno.writeTextFileSync(join(this.#folder, `${id}.inputs.jsonl`), line, { append: true, mode: 0o600 });
      characters -= inputs.splice(1, 1)[0]!.length;
    }
  }

  #content(id: string): string | undefined {
    return statOrNothing(this.#path(id)) && readText(this.#path(id), MAX_FILE_BYTES);
  }

  #read(id: string, content = this.#content(id)): SavedConversation {
    const path = this.#path(id);
    const chat = parseJson(content ?? "");
    if (Check(SavedConversation, chat)) return { ...chat, id };
    const isNewer = isRecord(chat) && Number(chat.version) > VERSION;
    if (isNewer) throw new InputError(`${path} was saved by a newer version of agent. Upgrade to open it.`);
    throw new InputError(`${path} is damaged. It was left as it is.`);
  }

  #idsNewestFirst(): string[] {
    if (!statOrNothing(this.#folder)?.isDirectory) return [];
    return [...Deno.readDirSync(this.#folder)]
      .flatMap(({ name }) => name.endsWith(".json") ? basename(name, ".json") : [])
      .map((id) => ({ id, modified: statOrNothing(this.#path(id))?.mtime?.getTime() ?? 0 }))
      .sort((a, b) => b.modified - a.modified)
      .map(({ id }) => id);
  }

  #path(id: string): string {
    return join(this.#folder, `${id}.json`);
  }
}

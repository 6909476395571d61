import { counted } from "../../support/numbers.ts";

const [START, END] = ["\x1b[200~", "\x1b[201~"];
/** The start of a text that an editor of one line can hold. */
const EDITABLE = /^[^\p{Cc}\p{Zl}\p{Zp}]{0,1000}/u;
const PLACEHOLDER = /\[… \d[\d,]* \w+, #\d+\]/g;
/** Nobody types on within the instant of an Enter, so this is a paste from a terminal that does not mark them. */
const TEXT_AFTER_ENTER = /[\r\n][^\r\n]/;

type Line = { line: string; cursor: number };

/** Keeps pasted text whole. The editor shows its first line, and a placeholder for the rest. */
export class Pastes {
  /** The history is folded again at each prompt, and must not take new numbers each time. */
  readonly #placeholders = new Map<string, string>();
  readonly #hidden = new Map<string, string>();
  /** The pieces of a paste whose end has not come yet. */
  #pieces?: string[];

  fold(text: string): string {
    // Text that only looks like a placeholder is hidden too, or it would be taken for one.
    const shown = EDITABLE.exec(text)![0].split(PLACEHOLDER)[0]!;
    // Without the space, a closing backslash would continue the line.
    if (shown === text) return text.replace(/\\$/, "\\ ");
    const lines = text.trimEnd().split("\n").length;
    const size = lines > 1 ? counted(lines, "line") : counted(text.length, "character");
    const placeholder = this.#placeholders.getOrInsert(text, `[… ${size}, #${this.#placeholders.size + 1}]`);
    this.#hidden.set(placeholder, text.slice(shown.length));
    return shown + placeholder;
  }

  unfold(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.#hidden.get(placeholder) ?? placeholder);
  }

  /** If a move or a deletion has ended inside a placeholder, this gives the line with all of it passed or deleted. */
  keepWhole({ line, cursor }: Line, after: Line): Line | undefined {
    const around = (at: number): [number, number] =>
      line.matchAll(PLACEHOLDER).map(({ 0: { length }, index }): [number, number] => [index, index + length])
        .find(([start, end]) => start < at && at < end) ?? [at, at];
    const deletedTo = after.cursor + line.length - after.line.length;
    if (deletedTo < after.cursor || after.line !== line.slice(0, after.cursor) + line.slice(deletedTo)) {
      return;
    }
    const [start, end] = [around(after.cursor)[0], around(deletedTo)[1]];
    if (start === after.cursor && end === deletedTo) return;
    if (after.line === line) return { line, cursor: after.cursor < cursor ? start : end };
    return { line: line.slice(0, start) + line.slice(end), cursor: start };
  }

  /** Deletes the last character or placeholder. */
  withoutLast(text: string): string {
    return text.replace(new RegExp(`(${PLACEHOLDER.source}|.)$`, "su"), "");
  }

  /** Takes what came from the terminal, and gives the keys for the editor, with each paste folded. */
  foldIn(input: string): string {
    if (!this.#pieces) {
      const start = input.indexOf(START);
      if (start === -1) return TEXT_AFTER_ENTER.test(input) ? this.#foldPaste(input) : input;
      this.#pieces = [];
      return input.slice(0, start) + this.foldIn(input.slice(start + START.length));
    }
    // The end mark may be split between two pieces.
    const recent = this.#pieces.splice(-END.length).join("") + input;
    const end = recent.indexOf(END);
    if (end === -1) {
      this.#pieces.push(recent.slice(0, -END.length), ...recent.slice(-END.length).split(""));
      return "";
    }
    const pasted = this.#pieces.join("") + recent.slice(0, end);
    this.#pieces = undefined;
    return this.#foldPaste(pasted) + this.foldIn(recent.slice(end + END.length));
  }

  /** A single line that was copied with its line break needs no placeholder. */
  #foldPaste(pasted: string): string {
    return this.fold(pasted.replace(/\r\n?/g, "\n").replace(/^(.*)\n$/, "$1"));
  }
}

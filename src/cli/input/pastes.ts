import { counted } from "../../support/numbers.ts";

const [START, END] = ["\x1b[200~", "\x1b[201~"];
/** The start of a text that an editor of one line can hold. */
const EDITABLE = /^[^\p{Cc}\p{Zl}\p{Zp}]{0,1000}/u;
const PLACEHOLDER = /\[… \d[\d,]* \w+, #\d+\]/g;
/** Nobody types on within the instant of an Enter, so this is a paste from a terminal that does not mark them. */
const TEXT_AFTER_ENTER = /[\r\n][^\r\n]/;

/** Keeps pasted text whole. The editor shows its first line, and a placeholder for the rest. */
export class Pastes {
  readonly #hidden = new Map<string, string>();
  /** The pieces of a paste whose end has not come yet. */
  #pieces?: string[];

  fold(text: string): string {
    // Text that only looks like a placeholder is hidden too, or it would be taken for one.
    const shown = EDITABLE.exec(text)![0].split(PLACEHOLDER)[0]!;
    if (shown === text) return text;
    const lines = text.trimEnd().split("\n").length;
    const size = lines > 1 ? counted(lines, "line") : counted(text.length, "character");
    const placeholder = `[… ${size}, #${this.#hidden.size + 1}]`;
    this.#hidden.set(placeholder, text.slice(shown.length));
    return shown + placeholder;
  }

  unfold(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.#hidden.get(placeholder) ?? placeholder);
  }

  placeholderAtEnd(text: string): string {
    return this.#hidden.keys().find((placeholder) => text.endsWith(placeholder)) ?? "";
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

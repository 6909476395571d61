import { CALL_MARKS, firstCallMark, mayBeBareCall } from "./calls.ts";
import { mayOpenThought, splitLeadingThoughts } from "./thoughts.ts";

const LONGEST_MARK = Math.max(...CALL_MARKS.map(({ length }) => length));
/** Enough to tell how a reply opens. */
const OPENING_CHARACTERS = 64;

/** Passes on a reply's text as it arrives, but not its reasoning, nor what may turn out to be a call. */
export class AnswerStream {
  #state: "opening" | "answer" | "held" = "opening";
  #pending = "";
  #shown = "";
  #afterThought = false;
  /** The mark that ends the present block of reasoning. */
  #awaited?: string;

  constructor(private readonly mayCall: boolean, private readonly onText?: (text: string) => void) {}

  add(piece: string): void {
    if (this.#state === "held") return;
    this.#pending += piece;
    if (this.#state === "opening") this.#open();
    if (this.#state !== "answer") return;
    const mark = this.mayCall ? firstCallMark(this.#pending) : -1;
    if (mark !== -1) this.#state = "held";
    const end = mark !== -1 ? mark : this.mayCall ? startOfPartialMark(this.#pending) : this.#pending.length;
    this.#show(this.#pending.slice(0, end));
    this.#pending = this.#pending.slice(end);
  }

  /** Shows what was held back of the whole `answer`. */
  end(answer: string): void {
    if (answer.startsWith(this.#shown)) this.#show(answer.slice(this.#shown.length));
  }

  #open(): void {
    if (this.#awaited) {
      const end = this.#pending.indexOf(this.#awaited);
      this.#pending = this.#pending.slice(end === -1 ? -this.#awaited.length : end + this.#awaited.length);
      if (end === -1) return;
    }
    const { answer, awaited } = splitLeadingThoughts(this.#pending);
    this.#afterThought ||= answer !== this.#pending;
    this.#awaited = awaited;
    if (awaited) return;
    this.#pending = this.#afterThought ? answer.trimStart() : answer;
    const undecided = mayOpenThought(this.#pending) || (this.mayCall && mayBeBareCall(this.#pending));
    if (!undecided) this.#state = "answer";
    else if (this.#pending.length > OPENING_CHARACTERS) this.#state = "held";
  }

  #show(text: string): void {
    if (text === "") return;
    this.#shown += text;
    this.onText?.(text);
  }
}

function startOfPartialMark(text: string): number {
  for (let start = Math.max(0, text.length - LONGEST_MARK); start < text.length; start++) {
    const tail = text.slice(start);
    if (CALL_MARKS.some((mark) => mark.startsWith(tail))) return start;
  }
  return text.length;
}

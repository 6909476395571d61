/** Shows on stderr what programs print and what writes change. */
import { counted } from "../../support/numbers.ts";
import { plain, showControls } from "../../support/terminal_text.ts";
import { canRedraw, remark, showTransient, stderrStyle } from "../output.ts";

const { dim, green, red } = stderrStyle;
const OUTPUT_LINES = 6;
const LINE_CHARACTERS = 300;
const DIFF_LINES = 40;
const REDRAW_MS = 50;

/** Shows the last lines of a program's output while it runs, and leaves them on the screen. */
export class OutputTail implements Disposable {
  /** The last line is the one that has not ended yet. */
  #lines = [""];
  #dropped = 0;
  #timer?: ReturnType<typeof setTimeout>;
  #hasEnded = false;

  constructor(private readonly mask: (line: string) => string) {}

  add(text: string): void {
    if (this.#hasEnded) return;
    const all = [...this.#lines.slice(0, -1), ...(this.#lines.at(-1) + text).split("\n")];
    this.#lines = all.slice(-OUTPUT_LINES - 1).map((line) => asShown(this.mask(line)));
    this.#dropped += all.length - this.#lines.length;
    if (!canRedraw(Deno.stderr)) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      showTransient(this.#rows());
    }, REDRAW_MS);
  }

  [Symbol.dispose](): void {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    for (const row of this.#rows()) remark(row);
  }

  #rows(): string[] {
    const lines = this.#lines.at(-1) === "" ? this.#lines.slice(0, -1) : this.#lines;
    const note = this.#dropped > 0 ? [`… ${counted(this.#dropped, "earlier line")}`] : [];
    return [...note, ...lines].map((line) => dim(`    ${plain(line).replaceAll("\t", "    ")}`));
  }
}

/** A progress bar redraws its line after each carriage return. One at the end may be a part of a CRLF. */
function asShown(line: string): string {
  return line.slice(line.trimEnd().lastIndexOf("\r") + 1).slice(0, LINE_CHARACTERS);
}

/** Indents the detail of a request, and colours it if it is a diff. */
export function formatDetail(detail: string): string {
  let text = showControls(detail);
  if (text.includes("\n\n@@ line ")) text = text.replace(/^-.*/gm, red).replace(/^\+.*/gm, green);
  return text.replace(/^/gm, "    ");
}

/** The path is left out, since the line of the tool call has named it. */
export function showWrite(detail: string): void {
  const shortLines = detail.split("\n").map((line) => line.slice(0, LINE_CHARACTERS));
  const lines = formatDetail(shortLines.join("\n")).split("\n").slice(2);
  for (const line of lines.slice(0, DIFF_LINES)) remark(line);
  if (lines.length > DIFF_LINES) remark(dim(`    … ${counted(lines.length - DIFF_LINES, "more line")}`));
}

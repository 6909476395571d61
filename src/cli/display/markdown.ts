import MarkdownIt from "markdown-it";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { tableLines, widest } from "../../report/table.ts";
import { plain } from "../../support/terminal_text.ts";
import { style, terminalWidth, write } from "../output.ts";

const parser = new MarkdownIt();
/** A command in an answer must stay on one line, so that it can be copied. */
const NO_BREAK = "\u00a0";
const SPANS: Record<string, string> = {
  strong_open: "\x1b[1m",
  strong_close: "\x1b[22m",
  em_open: "\x1b[3m",
  em_close: "\x1b[23m",
  s_open: "\x1b[9m",
  s_close: "\x1b[29m",
};

/** Shows Markdown as it arrives: each line raw at first, then redrawn with its styles once it is whole. */
export class MarkdownStream {
  #line = "";
  #fence?: string;
  #tableRows: string[] = [];

  constructor(private readonly output: (text: string) => void = write) {}

  add(text: string): void {
    const pieces = plain(text).replaceAll("\t", "    ").split("\n");
    const unfinished = pieces.pop()!;
    for (const piece of pieces) this.#finishLine(piece);
    this.#line += unfinished;
    this.output(unfinished);
  }

  end(): void {
    if (this.#line !== "") this.#finishLine("");
    this.output(this.#takeTable());
    this.#fence = undefined;
  }

  #finishLine(rest: string): void {
    const rowsAbove = Math.max(0, Math.ceil(stringWidth(this.#line) / terminalWidth()) - 1);
    const erase = `\r${rowsAbove > 0 ? `\x1b[${rowsAbove}A` : ""}\x1b[J`;
    const line = this.#line + rest;
    this.#line = "";
    // A table's columns can only be sized once it has ended.
    const isRow = this.#fence === undefined && /^\s*\|.*\|\s*$/.test(line);
    if (isRow) this.#tableRows.push(line);
    this.output(erase + (isRow ? "" : `${this.#takeTable()}${this.#render(line)}\n`));
  }

  #render(line: string): string {
    const marker = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (marker && (this.#fence === undefined || marker.startsWith(this.#fence))) {
      this.#fence = this.#fence === undefined ? marker : undefined;
      return style.dim(line);
    }
    if (this.#fence !== undefined) return style.cyan(line);
    const [, indent = "", lead = "", text = ""] = /^(\s*)(#{1,6} +|[-*+] +|> ?)?(.*)$/s.exec(line)!;
    if (lead.startsWith("#")) return style.bold(style.underline(inline(text)));
    const marked = indent + (lead.startsWith(">") ? style.dim("│ ") : lead && "• ");
    const margin = stringWidth(marked);
    const wrapped = wrapAnsi(inline(text, NO_BREAK), Math.max(20, terminalWidth() - margin))
      .replaceAll(NO_BREAK, " ");
    return marked + wrapped.replaceAll("\n", `\n${" ".repeat(margin)}`);
  }

  #takeTable(): string {
    const lines = this.#tableRows.splice(0);
    const rows: string[][] = [];
    for (const token of parser.parse(lines.join("\n"), {})) {
      if (token.type === "tr_open") rows.push([]);
      if (token.type === "inline") rows.at(-1)?.push(inline(token.content));
    }
    const [head = [], ...body] = rows;
    // The only horizontal line kept inside the table is the one below the header.
    const table = tableLines([head.map(style.bold), ...body], { borders: true })
      .filter((line, index) => index <= 2 || !line.startsWith("├"));
    const drawn = rows.length > 0 && widest(table) <= terminalWidth()
      ? table
      : lines.map((line) => inline(line));
    return drawn.map((line) => `${line}\n`).join("");
  }
}

function inline(text: string, spaceInCode = " "): string {
  let address = "";
  return (parser.parseInline(keepOperators(text), {})[0]?.children ?? []).map((token) => {
    // The parser decodes entities, which can spell a control character.
    const content = plain(token.content);
    if (token.type === "code_inline") return style.cyan(content.replaceAll(" ", spaceInCode));
    if (token.type === "link_open") {
      address = token.markup === "autolink" ? "" : plain(String(token.attrGet("href")));
    }
    if (token.type === "link_close") return address && style.dim(` (${address})`);
    return SPANS[token.type] ?? content;
  }).join("");
}

/** Markdown reads the marks in `2*3*4` and `__init__` as emphasis and drops them, which changes their meaning. */
function keepOperators(text: string): string {
  const codeOrOperator = /(`+).*?\1|(?<=[\w)])\*+(?=[\w(])|\b__[a-z]+__\b/g;
  return text.replace(codeOrOperator, (match, code) => code ? match : match.replace(/[*_]/g, "\\$&"));
}

import { type Document, isPair, isScalar, LineCounter, type Scalar } from "yaml";
import { isJsonFile, MAX_DATASET_BYTES } from "../../project/dataset_files.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { isRounded, parseExactJson, repeatedKeyIn } from "../../support/json.ts";
import type { Caution, DatasetProblem } from "./dataset.ts";
import { nodeAt, parseTree, type Path } from "./yaml_tree.ts";

export type { Path };

// Generous for anchors shared by every case, yet it stops a file that expands without end.
const MAX_ALIASES = 100_000;
/** Keys that hold sentences, in which even a # with a space on each side may be a word. */
const PROSE_KEYS = ["inputs", "prompt", "query", "question", "rubric", "LLMJudge", "expected_output"];
/** YAML reads 02134, +4722 and 0x1F as numbers, which loses a part of a postcode, a phone number or a code. */
const CODE = /^(\+\d+|-?0[\dxo][\da-f]*)$/i;
const REPEATED_KEY = [
  "This key is given twice, so one of its values would be lost.",
  "Join the two.",
] as const;

/** A parsed YAML or JSON file, which collects its problems along with their positions. */
export class Source {
  readonly problems: DatasetProblem[] = [];
  readonly cautions: Caution[] = [];
  /** The files and folders that it has named since this was last emptied. */
  readonly named: string[] = [];
  /** Undefined when the file could not be parsed. */
  readonly value: unknown;
  #text = "";
  #lines?: LineCounter;
  #document?: Document;
  #spelledOneWay?: boolean;

  /** `text` stands in for what the file holds. */
  constructor(readonly file: string, text?: string) {
    try {
      this.#text = (text ?? readText(file, MAX_DATASET_BYTES)).replace(/\r\n?/g, "\n");
      if (this.#text.trim() === "") throw new InputError("The file is empty.");
      if (/\.jsonl$/i.test(file)) {
        throw new InputError("JSON Lines are not read. List the cases in YAML or JSON.");
      }
      this.value = isJsonFile(file) ? this.#parseJson() : this.#parseYaml();
    } catch (error) {
      this.problems.push({
        file,
        line: 1,
        column: 1,
        message: messageOf(error),
        hint: "Fix or remove the file, or move it to a folder named files if it is no dataset.",
      });
    }
  }

  /** Points at the value at `path`, or at its key. */
  report(path: Path, message: string, hint: string, part: "key" | "value" = "value"): void {
    this.#reportAt(this.#offsetOf(path, part), message, hint);
  }

  caution(kind: Caution["kind"], path: Path, message: string, hint: string): void {
    this.cautions.push({ kind, ...this.#problemAt(this.#offsetOf(path, "value"), message, hint) });
  }

  lineOf(path: Path): number {
    return this.#problemAt(this.#offsetOf(path, "value"), "", "").line;
  }

  /** A scalar as it was typed: `1.10` and `007` are not `1.1` and `7`. */
  typedText(path: Path, value: number | boolean): string {
    // JSON has one way to write a short whole number, such as an id, so it need not be parsed again.
    this.#spelledOneWay ??= isJsonFile(this.file) && !/[:,[]\s*-?(\d+[.eE]|\d{16})/.test(this.#text);
    if (this.#spelledOneWay) return String(value);
    const { node } = nodeAt(this.#text, this.#parsed(), path, "value");
    return (isScalar(node) && node.source) || String(value);
  }

  #offsetOf(path: Path, part: "key" | "value"): number {
    return nodeAt(this.#text, this.#parsed(), path, part).offset;
  }

  #reportAt(offset: number, message: string, hint: string): void {
    this.problems.push(this.#problemAt(offset, message, hint));
  }

  #problemAt(offset: number, message: string, hint: string): DatasetProblem {
    if (!this.#lines) {
      this.#lines = new LineCounter();
      for (const { index } of `\n${this.#text}`.matchAll(/\n/g)) this.#lines.addNewLine(index);
    }
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line, column: col, message, hint };
  }

  /** In `inputs: Summarise ticket #12`, YAML takes the number for a comment. */
  #noteCutText({ type, value, range, source = "" }: Scalar, parents: readonly unknown[]): void {
    const [, gap, rest] = /^( *)(#.*)/.exec(this.#text.slice(range![1], range![1] + 200)) ?? [];
    if (type !== "PLAIN" || !rest) return;
    const key = parents.findLast(isPair)?.key;
    const isProse = gap === " " && isScalar(key) && PROSE_KEYS.includes(String(key.value));
    if (!isProse && !/^#[^\s#]/.test(rest)) return;
    const message = `YAML takes "${rest}" for a comment, so the text is only "${source}".`;
    const hint = `If it is part of the text, write ${JSON.stringify(source + gap + rest)}.`;
    const problem = this.#problemAt(range![1] + gap!.length, message, hint);
    // After text, #12 is hardly a comment, and a check of only the words before it would pass wrong answers.
    if (typeof value === "string" && /^#\d/.test(rest)) this.problems.push(problem);
    else this.cautions.push({ kind: "comment", ...problem });
  }

  /** JSON is YAML, so this gives positions for both. It is slow, so JSON files use it only when they must. */
  #parsed(): Document {
    return this.#document ??= parseTree(this.#text);
  }

  #parseJson(): unknown {
    try {
      const value = parseExactJson(this.#text);
      const repeated = repeatedKeyIn(this.#text);
      if (repeated === undefined) return value;
      this.#reportAt(repeated, ...REPEATED_KEY);
    } catch (error) {
      const offset = /position (\d+)/.exec(messageOf(error))?.[1] ?? this.#parsed().errors[0]?.pos[0] ?? 0;
      const hint = "JSON allows no comments, single quotes, trailing commas, NaN or Infinity.";
      this.#reportAt(
        Number(offset),
        `This is not valid JSON: ${messageOf(error)}.`,
        this.#pasteHint() ?? hint,
      );
    }
  }

  #parseYaml(): unknown {
    this.#document = parseTree(this.#text, (_, node, parents) => {
      const { value, source = "" } = node;
      if (typeof value === "number" && (CODE.test(source) || isRounded(source))) node.value = source;
      this.#noteCutText(node, parents);
    });
    const [error] = this.#document.errors;
    if (!error) return this.#document.toJS({ maxAliasCount: MAX_ALIASES });
    if (error.code === "DUPLICATE_KEY") return this.#reportAt(error.pos[0], ...REPEATED_KEY);
    const [message, hint] = error.code === "MULTIPLE_DOCS"
      ? ["it holds more than one document", "Keep one dataset in each file."]
      : [error.message, 'Indent with spaces, and put quotes around text that holds ": " or " #".'];
    this.#reportAt(error.pos[0], `This is not valid YAML: ${message}.`, this.#pasteHint() ?? hint);
  }

  /** What pasting from a chat or a web page leaves behind, and a parser describes badly. */
  #pasteHint(): string | undefined {
    if (this.#text.trimStart().startsWith("```")) return "Remove the Markdown fence around it.";
    if (/(^ *|[:-])\u00a0/m.test(this.#text)) return "Replace its no-break spaces with plain ones.";
  }
}

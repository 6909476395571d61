/** A dataset file while it is being read. */
import { type Document, isPair, isScalar, LineCounter, type Scalar } from "yaml";
import { isJsonFile, MAX_DATASET_BYTES } from "../../project/dataset_files.ts";
import { findFences } from "../../skill/document.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { isRounded, parseExactJson, repeatedKeyIn } from "../../support/json.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import type { Caution, Dataset, DatasetProblem, Path } from "./dataset.ts";
import { nodeAt, parseTree } from "./yaml_tree.ts";

/** High enough for an anchor that every case shares, and low enough to stop a YAML alias bomb. */
const MAX_ALIASES = 100_000;
/** Keys whose values are prose, where " # " is more likely part of the text than a comment. */
const PROSE_KEYS = ["inputs", "prompt", "query", "question", "rubric", "LLMJudge", "expected_output"];
/** YAML reads 02134, +4722 and 0x1F as numbers, which loses a part of a postcode, a phone number or a code. */
const CODE = /^(\+\d+|-?0[\dxo][\da-f]*)$/i;
const REPEATED_KEY = "This key is given twice, so one of its values would be lost.";

/** What the readers of all formats share while they read one file. */
export interface ReadContext {
  source: Source;
  /** What has been read so far. */
  dataset: Dataset;
  /** The folder of the dataset's skill or project, outside which it may name no file. */
  home: string;
  /** The project's folder. */
  workingFolder: string;
  registry: SkillRegistry;
  evaluators: ReadonlyMap<string, Evaluator>;
  caseNames: Set<string>;
  /** The fixture paths of the current case. Readers empty this list after each case. */
  fixtures: string[];
}

/** Records a case's name, and reports it at `key` if it is a duplicate. */
export function claimName({ source, caseNames }: ReadContext, name: string, path: Path, key: string): void {
  if (caseNames.has(name)) {
    source.report([...path, key], `Duplicate case ${key} "${name}".`, `Give each case its own ${key}.`);
  }
  caseNames.add(name);
}

/** A parsed YAML or JSON file, or the front matter of a Markdown file, which collects its problems along with their positions. */
export class Source {
  readonly problems: DatasetProblem[];
  readonly cautions: Caution[];
  /** Undefined when the file could not be parsed. */
  readonly value: unknown;
  /** What follows the front matter of a Markdown file. */
  readonly body: string = "";
  #text = "";
  #lines = new LineCounter();
  #document?: Document;
  #numbersArePlain?: boolean;

  /** With `text`, the file is not read. With `whole`, the file is a part of that one, and adds to its problems. */
  constructor(readonly file: string, text?: string, whole?: Source) {
    this.problems = whole?.problems ?? [];
    this.cautions = whole?.cautions ?? [];
    this.#lines.addNewLine(0);
    try {
      this.#text = (text ?? readText(file, MAX_DATASET_BYTES)).replace(/\r\n?/g, "\n");
      for (const { index } of this.#text.matchAll(/\n/g)) this.#lines.addNewLine(index + 1);
      if (this.#text.trim() === "") throw new Error("The file is empty.");
      if (/\.jsonl$/i.test(file)) throw new Error("JSON Lines are not read. List the cases in YAML or JSON.");
      if (file.endsWith(".md")) {
        this.#text = this.#text.trimStart();
        const fences = this.#text.startsWith("---") ? findFences(this.#text) : undefined;
        this.body = this.#text.slice(fences?.bodyStart).trim();
        this.#text = this.#text.slice(0, fences?.close ?? 0);
      }
      this.value = isJsonFile(file) ? this.#parseJson() : this.#parseYaml();
    } catch (error) {
      const hint = "Fix or remove the file, or move it to a folder named files if it is not a dataset.";
      this.report(0, messageOf(error), hint);
    }
  }

  /** A number for `where` is an offset in the text. */
  report(where: Path | number, message: string, hint: string): undefined {
    this.problems.push({ ...this.positionOf(where), message, hint });
  }

  /** Refuses what we cannot carry out, though it need be no mistake. */
  reportUnsupported(path: Path, message: string, hint: string): undefined {
    this.problems.push({ ...this.positionOf(path), message, hint, isUnsupported: true });
  }

  /** Like `report`, but points at the key instead of its value. */
  reportKey(path: Path, message: string, hint: string): undefined {
    this.report(nodeAt(this.#text, this.#parsed(), path, "key").offset, message, hint);
  }

  caution(kind: Caution["kind"], where: Path | number, message: string, hint: string): void {
    this.cautions.push({ kind, ...this.positionOf(where), message, hint });
  }

  positionOf(where: Path | number): Pick<DatasetProblem, "file" | "line" | "column"> {
    const offset = Array.isArray(where) ? nodeAt(this.#text, this.#parsed(), where, "value").offset : where;
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line, column: col };
  }

  /** A scalar as it was typed: `1.10` and `007` are not `1.1` and `7`. */
  typedText(path: Path, value: number | boolean): string {
    // JSON has only one way to write a short whole number, such as an id, so the slow parse is not needed for one.
    this.#numbersArePlain ??= isJsonFile(this.file) && !/[:,[]\s*-?(\d+[.eE]|\d{16})/.test(this.#text);
    if (this.#numbersArePlain) return String(value);
    const { node } = nodeAt(this.#text, this.#parsed(), path, "value");
    return (isScalar(node) && node.source) || String(value);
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
    // This is an error, because #12 is rarely a comment and a check of the truncated text would pass wrong answers.
    if (typeof value === "string" && /^#\d/.test(rest)) this.report(range![1] + gap!.length, message, hint);
    else this.caution("comment", range![1] + gap!.length, message, hint);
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
      this.report(repeated, REPEATED_KEY, "Join the two.");
    } catch (error) {
      const offset = /position (\d+)/.exec(messageOf(error))?.[1] ?? this.#parsed().errors[0]?.pos[0] ?? 0;
      const hint = "JSON allows no comments, single quotes, trailing commas, NaN or Infinity.";
      this.report(Number(offset), `This is not valid JSON: ${messageOf(error)}.`, this.#pasteHint() ?? hint);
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
    if (error.code === "DUPLICATE_KEY") return this.report(error.pos[0], REPEATED_KEY, "Join the two.");
    const [message, hint] = error.code === "MULTIPLE_DOCS"
      ? ["it holds more than one document", "Keep one dataset in each file."]
      : [error.message, 'Indent with spaces, and put quotes around text that holds ": " or " #".'];
    this.report(error.pos[0], `This is not valid YAML: ${message}.`, this.#pasteHint() ?? hint);
  }

  /** A hint for text pasted from a chat or a web page, for which the parser's own error is unhelpful. */
  #pasteHint(): string | undefined {
    if (this.#text.trimStart().startsWith("```")) return "Remove the Markdown fence around it.";
    if (/(^ *|[:-])\u00a0/m.test(this.#text)) return "Replace its no-break spaces with plain ones.";
  }
}

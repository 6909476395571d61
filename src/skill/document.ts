/** Parses a SKILL.md into its front matter's fields, their positions and its problems. */
import { InputError, messageOf } from "../support/errors.ts";
import { decodeText, formatBytes, readBytes } from "../support/files.ts";
import { childrenOf, type Field, findField, parseFields, YamlLimitError } from "./front_matter.ts";
import { parseSimpleFields } from "./simple_yaml.ts";

export const MAX_SKILL_BYTES = 4 * 2 ** 20;
export const MAX_FRONT_MATTER_LENGTH = 64 * 2 ** 10;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const UTF16_MARKS = [[0xff, 0xfe], [0xfe, 0xff]];

export interface DocumentProblem {
  kind:
    | "unreadable"
    | "limit"
    | "no-front-matter"
    | "unclosed-front-matter"
    | "text-above-front-matter"
    | "invalid-yaml"
    | "duplicate-key";
  offset: number;
  message: string;
}

/** A SKILL.md, parsed once. The loader is lenient with its problems and the validator strict. */
export interface SkillDocument {
  /** The file as saved, without a byte order mark. Offsets count into it. */
  text: string;
  hasByteOrderMark: boolean;
  /** A file in UTF-16 is not read. */
  isUtf16?: boolean;
  /** Absent when the front matter could not be read at all. The first problem then says why. */
  fields?: Field[];
  /** Where the opening `---`, the closing `---` and the body start. */
  open: number;
  close: number;
  bodyStart: number;
  problems: DocumentProblem[];
}

function failure(text: string, kind: DocumentProblem["kind"], message: string, offset = 0): SkillDocument {
  const problems = [{ kind, offset, message }];
  return { text, hasByteOrderMark: false, open: 0, close: 0, bodyStart: 0, problems };
}

export function readDocument(file: string): SkillDocument {
  let bytes: Uint8Array = new Uint8Array();
  const startsWith = (mark: number[]): boolean => mark.every((byte, at) => bytes[at] === byte);
  try {
    bytes = readBytes(file, MAX_SKILL_BYTES);
    return parseSkillDocument(decodeText(bytes, file), startsWith(BYTE_ORDER_MARK));
  } catch (error) {
    const message = error instanceof InputError
      ? error.message.replace(file, "The file")
      : `The file cannot be read: ${messageOf(error).split(": ")[0]}.`;
    return { ...failure("", "unreadable", message), isUtf16: UTF16_MARKS.some(startsWith) };
  }
}

/** Never throws: whatever is wrong becomes a problem. */
export function parseSkillDocument(text: string, hasByteOrderMark = false): SkillDocument {
  const fences = findFences(text);
  if (!fences) {
    const message = text.trim() === "" ? "The file is empty." : "The file does not start with front matter.";
    return failure(text, "no-front-matter", message);
  }
  const { open, start, close, bodyStart } = fences;
  if (close === undefined) {
    return failure(text, "unclosed-front-matter", "The front matter has no closing `---` line.", open);
  }
  if (close - start > MAX_FRONT_MATTER_LENGTH) {
    return failure(text, "limit", `The front matter is over ${formatBytes(MAX_FRONT_MATTER_LENGTH)}.`, open);
  }
  try {
    // YAML accepts only LF and CRLF, and swapping a lone CR for LF keeps every offset.
    // Values are cut from a copy, because a slice would keep the whole file in memory.
    const source = structuredClone(text.slice(0, close)).replace(/\r(?!\n)/g, "\n");
    const simple = parseSimpleFields(source, start, close);
    const { fields, errors } = simple ? { fields: simple, errors: [] } : parseFields(source, start, close);
    const problems: DocumentProblem[] = [];
    if (open > 0) {
      const above = text.slice(0, open).trim() === "" ? "A blank line" : "Text";
      const message = `${above} stands above the front matter.`;
      problems.push({ kind: "text-above-front-matter", offset: 0, message });
    }
    for (const error of errors) {
      const message = `The front matter is not valid YAML: ${error.message}.`;
      problems.push({ kind: "invalid-yaml", offset: error.offset, message });
    }
    problems.push(...duplicateKeys(fields));
    return { text, hasByteOrderMark, fields, open, close, bodyStart, problems };
  } catch (error) {
    if (error instanceof YamlLimitError) return failure(text, "limit", error.message, open);
    // The YAML parser recurses, so it can overflow the stack before the depth is counted.
    const problem = error instanceof RangeError
      ? "nests too deeply"
      : `cannot be parsed: ${messageOf(error)}`;
    return failure(text, "limit", `The front matter ${problem}.`, open);
  }
}

export function* duplicateKeys(fields: Field[]): Generator<DocumentProblem> {
  const seen = new Set<string>();
  for (const field of fields) {
    if (seen.has(field.key)) {
      yield { kind: "duplicate-key", offset: field.start, message: `The key "${field.key}" is given twice.` };
    }
    seen.add(field.key);
    yield* duplicateKeys(childrenOf(field));
  }
}

/** A top-level value as text. A list or a map, such as `[draft]`, gives its source text. */
export function textOf(document: SkillDocument, key: string): string {
  const field = findField(document.fields ?? [], key);
  if (!field) return "";
  if (typeof field.value === "string") {
    const isBlock = "|>".includes(document.text[field.valueStart]!);
    if (!isBlock) return field.value.trim();
    // YAML keeps trailing spaces in a block scalar, so they are removed here, and other runs of spaces collapsed.
    return field.value.replace(/[ \t]+(\n)?/g, (_, lineEnd) => lineEnd ?? " ").trim();
  }
  if (field.value.length === 0) return "";
  return document.text.slice(field.valueStart, field.valueEnd).replace(/\s+/g, " ").trim();
}

/** Offsets around the `---` lines that enclose the front matter. */
interface Fences {
  /** Where the opening line starts, and the front matter after it. */
  open: number;
  start: number;
  /** Where the closing line starts, if there is one. */
  close?: number;
  /** 0 when there is no closing line. */
  bodyStart: number;
}

export function findFences(text: string): Fences | undefined {
  const [opening, closing] = text.matchAll(/(?<![^\r\n])---[ \t]*(?:\r\n?|\n|$)/g);
  if (!opening) return undefined;
  const open = opening.index;
  const start = open + opening[0].length;
  const close = closing?.index;
  // Further down the file, two horizontal rules of the Markdown look like fences too.
  if (open > 0 && !/^(name|description):/m.test(text.slice(start, close))) return undefined;
  return { open, start, close, bodyStart: closing ? closing.index + closing[0].length : 0 };
}

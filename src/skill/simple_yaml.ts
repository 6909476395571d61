/**
 * A fast path for the few forms that nearly all front matter is written in. It is twenty times as fast as the
 * YAML library, and gives up on anything else. A property test checks that both give the same results.
 */
import type { Field, Value } from "./front_matter.ts";

/** Tabs, controls and the characters that some YAML versions take for a line break or a space. */
const UNUSUAL = /[^\n\r -~\u00a1-\u2027\u202a-\ufefe\uff00-\ufffd]/;
/** A key that YAML reads as a string. */
const KEY = /^(?!(?:true|false|null):)([A-Za-z_][\w.-]{0,99}):(?: +|$)/i;
const PLAIN = /^[\w(/<$\u00a1-\uffff]/;
const QUOTED = /^(?:"[^"\\]*"|'(?:[^']|'')*')$/;
const NUMBER = /^(?:0o[0-7]+|0x[\da-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)$/;
const BOOLEAN = /^(?:[Tt]rue|TRUE|[Ff]alse|FALSE)$/;
const MAX_LINES = 1000;
const MAX_INDENT = 16;

interface Line {
  indent: number;
  /** Without the indent and trailing blanks. */
  content: string;
  /** Where the content starts, and where the next line does. */
  start: number;
  next: number;
  endsInBlank: boolean;
}

type Parsed = Omit<Field, "key" | "start">;
type Scalar = Pick<Field, "value" | "type" | "style">;

function scalar(text: string): Scalar | undefined {
  if (QUOTED.test(text)) {
    const inner = text.slice(1, -1);
    return { value: text[0] === "'" ? inner.replaceAll("''", "'") : inner, type: "string", style: "other" };
  }
  if (!PLAIN.test(text) || /: | #|:$|^null$/i.test(text)) return undefined;
  if (NUMBER.test(text)) return { value: text, type: "number", style: "plain" };
  return { value: text, type: BOOLEAN.test(text) ? "boolean" : "string", style: "plain" };
}

function listOf(items: string[]): Value[] | undefined {
  const values = items.map((item) => scalar(item)?.value);
  return values.includes(undefined) ? undefined : values as Value[];
}

function splitLines(block: string, offset: number): Line[] {
  return block.split("\n").slice(0, -1).map((raw) => {
    const indent = Math.max(0, raw.search(/[^ \r]/));
    const start = offset + indent;
    offset += raw.length + 1;
    const content = raw.slice(indent).replace(/\r$/, "");
    let length = content.length;
    while (content[length - 1] === " ") length--;
    const endsInBlank = length < content.length;
    return { indent, content: content.slice(0, length), start, next: offset, endsInBlank };
  });
}

/** The fields from `start` to `end`, or nothing if the library must read them. */
export function parseSimpleFields(text: string, start: number, end: number): Field[] | undefined {
  const block = text.slice(start, end);
  if (UNUSUAL.test(block)) return undefined;
  const lines = splitLines(block, start);
  if (lines.length > MAX_LINES || lines.some((line) => line.content === "" && line.endsInBlank)) {
    return undefined;
  }
  let index = 0;

  function take(belongs: (line: Line) => boolean): Line[] {
    const first = index;
    while (index < lines.length && lines[index]!.content !== "" && belongs(lines[index]!)) index++;
    return lines.slice(first, index);
  }

  function readMap(indent: number): Field[] | undefined {
    const fields: Field[] = [];
    while (index < lines.length) {
      const line = lines[index]!;
      if (line.indent < indent && line.content !== "") break;
      index++;
      // A blank line in a nested map makes its end ambiguous, so that case is left to the library.
      if (line.content === "" && indent === 0) continue;
      const key = KEY.exec(line.content);
      if (!key || line.indent !== indent) return undefined;
      const parsed = readValue(line, line.content.slice(key[0].length), line.start + key[0].length);
      if (!parsed) return undefined;
      const { value, type, style, valueStart, valueEnd } = parsed;
      fields.push({ key: key[1]!, value, type, style, start: line.start, valueStart, valueEnd });
    }
    return fields;
  }

  function readValue({ indent }: Line, typed: string, valueStart: number): Parsed | undefined {
    if (typed === "") return readNested(indent);
    if (/^[>|]-?$/.test(typed)) {
      const parts = take((line) => line.indent > indent);
      if (parts.length === 0 || parts.some((line) => line.indent !== parts[0]!.indent || line.endsInBlank)) {
        return undefined;
      }
      const value = parts.map((line) => line.content).join(typed[0] === ">" ? " " : "\n") +
        (typed[1] ? "" : "\n");
      return { value, type: "string", style: "other", valueStart, valueEnd: parts.at(-1)!.next };
    }
    const place = { valueStart, valueEnd: valueStart + typed.length };
    if (/^\[[^[\]{}]+\]$/.test(typed)) {
      const value = listOf(typed.slice(1, -1).split(",").map((item) => item.replace(/^ +| $/g, "")));
      const isClear = value && !typed.includes("  ");
      return isClear ? { value, type: "list", style: "other", ...place } : undefined;
    }
    const wrapped = take((line) => line.indent > indent);
    for (const { content, start } of wrapped) {
      typed += ` ${content}`;
      place.valueEnd = start + content.length;
    }
    const value = scalar(typed);
    return value && Object.assign(place, value);
  }

  function readNested(indent: number): Parsed | undefined {
    const first = lines[index];
    if (!first || first.content === "" || first.indent < indent || first.indent > MAX_INDENT) {
      return undefined;
    }
    const isList = first.content.startsWith("- ");
    if (!isList && first.indent === indent) return undefined;
    const isItem = (line: Line): boolean => line.indent === first.indent && /^- [^ ]/.test(line.content);
    const value = isList ? listOf(take(isItem).map((line) => line.content.slice(2))) : readMap(first.indent);
    if (!value || value.length === 0) return undefined;
    return {
      value,
      type: isList ? "list" : "map",
      style: "other",
      valueStart: first.start,
      valueEnd: lines[index - 1]!.next,
    };
  }

  return readMap(0);
}

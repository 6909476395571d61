/** Reads YAML into fields with positions, and recovers what it can from YAML that is not valid. */
import { isAlias, isMap, isScalar, isSeq, type Node, parseDocument, type YAMLMap } from "yaml";

export const MAX_YAML_DEPTH = 32;
export const MAX_YAML_VALUES = 20_000;

/** Scalars keep their source text, so `1.10` stays "1.10". A null is "". */
export type Value = string | Value[] | Field[];

/** One `key: value`. Offsets count from the start of the file's text. */
export interface Field {
  key: string;
  value: Value;
  /** What a YAML reader makes of the value. */
  type: "string" | "number" | "boolean" | "null" | "list" | "map";
  /** `plain` has no quotes. `recovered` is not valid YAML, and was taken as the text it looks like. */
  style: "plain" | "recovered" | "other";
  start: number;
  valueStart: number;
  valueEnd: number;
}

export interface YamlError {
  offset: number;
  message: string;
}

export class YamlLimitError extends Error {}

/** The fields of a map, and none for any other value. */
export function childrenOf(field: Field | undefined): Field[] {
  return field?.type === "map" ? field.value as Field[] : [];
}

/** The last of a repeated key wins, as in most readers that allow one. */
export function findField(fields: Field[], key: string): Field | undefined {
  return fields.findLast((field) => field.key === key);
}

/** Reads `text` from `start` to `end` as a YAML map. If that fails, each key is read alone to save the rest. */
export function parseFields(
  text: string,
  start: number,
  end: number,
): { fields: Field[]; errors: YamlError[] } {
  const errors: YamlError[] = [];
  const budget = { values: MAX_YAML_VALUES };

  function readBlock(from: number, to: number, depth: number): Field[] {
    const whole = parseMap(text, from, to, depth, budget);
    if (Array.isArray(whole)) return whole;
    const known = errors.length;
    const fields = splitKeys(text, from, to).flatMap((entry) => readEntry(entry, depth));
    if (errors.length === known) errors.push(whole);
    return fields;
  }

  function readEntry({ key, lineStart, start, afterColon, end }: Entry, depth: number): Field[] {
    const alone = parseMap(text, lineStart, end, depth, budget);
    if (Array.isArray(alone)) return alone;
    const rest = text.slice(afterColon, end);
    const typed = withoutClosingComments(rest).trim();
    const valueStart = afterColon + rest.indexOf(typed);
    const place = { key, start, valueStart, valueEnd: valueStart + typed.length };
    if (/^[ \t]*\r?\n/.test(rest) && KEY.test(typed.replace(/^(#.*\s+)*/, ""))) {
      const children = readBlock(text.indexOf("\n", afterColon) + 1, end, depth + 1);
      return [{ ...place, value: children, type: "map", style: "other" }];
    }
    errors.push(alone);
    const value = typed.split("\n").map((line) => line.trim()).join(" ").replace(/^(["'])(.*)\1$/, "$2");
    return [{ ...place, value, type: "string", style: "recovered" }];
  }

  return { fields: readBlock(start, end, 0), errors };
}

const KEY = /^([A-Za-z_][\w.-]*)[ \t]*:(?!\/\/)/;

interface Entry {
  key: string;
  lineStart: number;
  start: number;
  afterColon: number;
  end: number;
}

/** Cuts a block at each line that starts a key and is indented no further than the first. */
function splitKeys(text: string, from: number, to: number): Entry[] {
  const entries: Entry[] = [];
  let lineStart = from;
  let keyIndent: number | undefined;
  for (const line of text.slice(from, to).split("\n")) {
    const content = line.trimStart();
    const indent = line.length - content.length;
    const match = KEY.exec(content);
    if (match && indent <= (keyIndent ??= indent)) {
      if (entries.length > 0) entries.at(-1)!.end = lineStart;
      const start = lineStart + indent;
      entries.push({ key: match[1]!, lineStart, start, afterColon: start + match[0].length, end: to });
    }
    lineStart += line.length + 1;
  }
  return entries;
}

function withoutClosingComments(value: string): string {
  const lines = value.split("\n");
  while (lines.length > 1 && /^\s*(#|$)/.test(lines.at(-1)!)) lines.pop();
  return lines.join("\n");
}

/** The commonest mistake is `: ` in an unquoted value, which the parser calls a nested mapping. */
function inPlainWords(text: string, error: YamlError): YamlError {
  const colon = error.message.startsWith("Nested mappings") && /^[^]*?(?=:\s)/.exec(text.slice(error.offset));
  if (!colon) return error;
  return {
    offset: error.offset + colon[0].length,
    message: "A colon in an unquoted value is read as the end of a key",
  };
}

function parseMap(
  text: string,
  from: number,
  to: number,
  startDepth: number,
  budget: { values: number },
): Field[] | YamlError {
  const tooDeep = (): Error =>
    new YamlLimitError(`The front matter nests deeper than ${MAX_YAML_DEPTH} levels.`);
  if (startDepth > MAX_YAML_DEPTH) throw tooDeep();
  const source = text.slice(from, to);
  const { contents, errors } = parseDocument(source, { uniqueKeys: false, prettyErrors: false });
  if (errors.some((error) => error.code === "RESOURCE_EXHAUSTION")) throw tooDeep();
  if (errors[0]) return inPlainWords(text, { offset: from + errors[0].pos[0], message: errors[0].message });
  if (contents === null || (isScalar(contents) && contents.source === "")) return [];
  if (!isMap(contents)) return { offset: from, message: "Expected lines of the form `key: value`" };

  const anchors = new Map<string, Node>();
  let danglingAlias: YamlError | undefined;

  function convert(node: Node | null, depth: number): Pick<Field, "value" | "type"> {
    if (depth > MAX_YAML_DEPTH) throw tooDeep();
    if (--budget.values < 0) {
      throw new YamlLimitError(`The front matter expands to more than ${MAX_YAML_VALUES} values.`);
    }
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) return convert(target, depth + 1);
      danglingAlias ??= {
        offset: from + node.range![0],
        message: "A value that starts with * is read as an alias",
      };
      return { value: "", type: "null" };
    }
    if (node?.anchor) anchors.set(node.anchor, node);
    if (isMap(node)) return { value: fieldsOf(node, depth + 1), type: "map" };
    if (isSeq(node)) {
      return { value: node.items.map((item) => convert(item as Node, depth + 1).value), type: "list" };
    }
    if (!isScalar(node) || node.value === null) return { value: "", type: "null" };
    const type = typeof node.value;
    return { value: node.source ?? "", type: type === "number" || type === "boolean" ? type : "string" };
  }

  function fieldsOf(map: YAMLMap, depth: number): Field[] {
    return map.items.map((pair) => {
      const key = pair.key as Node;
      const node = pair.value as Node | null;
      const [keyStart, keyEnd] = key.range ?? map.range!;
      const [valueStart, valueEnd] = node?.range ?? [keyEnd, keyEnd];
      const name = convert(key, depth).value;
      const isPlain = isScalar(node) && node.type === "PLAIN" && !node.tag && !node.anchor;
      return {
        key: typeof name === "string" ? name : text.slice(from + keyStart, from + keyEnd),
        ...convert(node, depth),
        style: isPlain ? "plain" : "other",
        start: from + keyStart,
        valueStart: from + valueStart,
        valueEnd: from + valueEnd,
      };
    });
  }

  const fields = fieldsOf(contents, startDepth);
  return danglingAlias ?? fields;
}

import { type Cell, quote } from "./cell.ts";
import type { Table } from "./table.ts";

const MAX_DEPTH = 4;
const SHAPE = 'Expected a list of records, such as [{"name": "a", "value": 1}].';

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export async function readJson(chunks: AsyncIterable<string>, table: Table): Promise<void> {
  let text = "";
  for await (const chunk of chunks) text += chunk;
  if (text.trim() === "") return;
  table.placeName = "record";
  const positions = new Map<string, number>();
  recordsIn(parseDocument(text), table.notes).forEach((record, index) => {
    if (!isObject(record)) {
      throw new Error(`Record ${index + 1} is ${quote(JSON.stringify(record))}. ${SHAPE}`);
    }
    const cells: Cell[] = [];
    flatten(record, "", 1, (name, cell) => {
      if (!positions.has(name)) positions.set(name, table.addColumn(name));
      cells[positions.get(name)!] = cell;
    });
    table.addRow(cells, index + 1);
  });
}

/** One JSON value, or JSON Lines. */
function parseDocument(text: string): unknown {
  if (!/^\s*\{.*\}[ \t]*[\r\n]\s*\{/.test(text)) return parse(text, "The file");
  return text.split(/\r\n?|\n/).flatMap((line, index) =>
    line.trim() ? [parse(line, `Line ${index + 1}`)] : []
  );
}

function parse(text: string, subject: string): unknown {
  // Python writes NaN and Infinity bare. As text they are handled like the same cells of a CSV.
  const quoted = /NaN|Infinity/.test(text)
    ? text.replace(
      /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g,
      (token) => token[0] === '"' ? token : `"${token}"`,
    )
    : text;
  try {
    return JSON.parse(quoted);
  } catch (error) {
    throw new Error(
      `${subject} is not valid JSON: ${(error as Error).message}. ` +
        "JSON allows no comments, code fences, single quotes or comma after the last item.",
    );
  }
}

function recordsIn(document: unknown, notes: string[]): unknown[] {
  if (Array.isArray(document)) {
    const [names, ...rows] = document;
    if (Array.isArray(names) && names.every((name) => typeof name === "string")) {
      return rows.map((row) =>
        Array.isArray(row) && row.length <= names.length
          ? Object.fromEntries(names.map((name, at) => [name, row[at]]))
          : row
      );
    }
    return document.some((item) => typeof item === "object" && item)
      ? document
      : document.map((value) => ({ value }));
  }
  if (!isObject(document)) throw new Error(SHAPE);
  const lists = listsIn(document, "", 1);
  const tables = lists.filter(([, list]) => list.some(isObject));
  if (tables.length > 1) {
    const names = tables.slice(0, 10).map(([name]) => quote(name)).join(", ");
    throw new Error(
      `The file holds several lists of records: ${names}. Save the one to analyse in its own file.`,
    );
  }
  if (tables[0]) {
    notes.push(`The rows are those under ${quote(tables[0][0])}.`);
    return tables[0][1];
  }
  const firstList = lists[0]?.[1];
  if (firstList && lists.every(([, list]) => list.length === firstList.length)) {
    return firstList.map((_, row) => Object.fromEntries(lists.map(([name, list]) => [name, list[row]])));
  }
  if (firstList || Object.values(document).every(isObject)) throw new Error(SHAPE);
  return [document];
}

function listsIn(fields: Fields, prefix: string, depth: number): [string, unknown[]][] {
  return Object.entries(fields).flatMap(([key, value]): [string, unknown[]][] => {
    if (Array.isArray(value)) return [[prefix + key, value]];
    return isObject(value) && depth < MAX_DEPTH ? listsIn(value, `${prefix}${key}.`, depth + 1) : [];
  });
}

function flatten(
  fields: Fields,
  prefix: string,
  depth: number,
  put: (name: string, cell: Cell) => void,
): void {
  for (const [key, value] of Object.entries(fields)) {
    const name = prefix + key;
    if (isObject(value) && depth < MAX_DEPTH) flatten(value, `${name}.`, depth + 1, put);
    else if (typeof value === "number") put(name, value);
    else if (typeof value === "string") put(name, value.trim());
    else put(name, value === null || value === undefined ? "" : JSON.stringify(value));
  }
}

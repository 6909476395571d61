/** Gives the text of Word, PowerPoint and Excel files, which are zipped XML, and the values of an Excel sheet. */
import { posix } from "node:path";
import { DomUtils, parseDocument, Parser } from "htmlparser2";
import SSF from "ssf";
import { InputError, messageOf } from "./errors.ts";
import { formatBytes } from "./files.ts";
import { LIMITS } from "./limits.ts";
import { readZipFiles } from "./zip.ts";

const MAX_UNPACKED_BYTES = 50 * 2 ** 20;
const WORKBOOK = "xl/workbook.xml";

type Node = ReturnType<typeof parseDocument>["children"][number] | ReturnType<typeof parseDocument>;
type Element = ReturnType<typeof DomUtils.findAll>[number];

/** Drops a tag's namespace prefix, which varies with the program that wrote the file. */
function localName(tag: string): string {
  return tag.slice(tag.indexOf(":") + 1);
}

/** The elements of this name below a node. */
function all(name: string, node?: Node): Element[] {
  const children = node && "children" in node ? node.children : [];
  return DomUtils.findAll((child) => localName(child.name) === name, children);
}

async function openPackage(bytes: Uint8Array) {
  const parts = await readZipFiles(bytes, /\.(xml|rels)$/, MAX_UNPACKED_BYTES);
  function source(name: string): string {
    if (!parts.has(name)) throw new Error(`it has no ${name}`);
    return new TextDecoder().decode(parts.get(name));
  }
  const part = (name: string): Node => parseDocument(source(name), { xmlMode: true });

  /** The parts that `name` refers to, of the kinds that `kind` matches, by their ids. */
  function related(name: string, kind: RegExp): Map<string | undefined, string> {
    const { dir, base } = posix.parse(name);
    const list = `${dir}/_rels/${base}.rels`;
    const links = all("Relationship", parts.has(list) ? part(list) : undefined);
    const wanted = links.map(({ attribs }) => attribs).filter(({ Type = "" }) => kind.test(Type));
    return new Map(wanted.map(({ Id, Target = "" }) => [Id, posix.resolve("/", dir, Target).slice(1)]));
  }
  return { source, part, related };
}

/** A line for each paragraph and each row of a table. */
function prose(node: Node): string {
  if (!("children" in node)) return "";
  const name = DomUtils.isTag(node) ? localName(node.name) : "";
  if (name === "t") return DomUtils.textContent(node);
  // These hold a paragraph's settings, a second copy of a drawing, and a pronunciation.
  if (["pPr", "Fallback", "rPh"].includes(name)) return "";
  const inner = node.children.map(prose).join("");
  if (name === "tc") return `${inner.trim().replaceAll("\n", " ")} | `;
  if (name === "tr") return `| ${inner.trimEnd()}\n`;
  if (name === "tab") return "\t";
  return name === "p" || name === "br" ? `${inner}\n` : inner;
}

function section(title: string, text: string): string {
  return text.trim() === "" ? "" : `[${title}]\n${text}`;
}

export async function wordText(bytes: Uint8Array): Promise<string> {
  const file = await openPackage(bytes);
  const main = "word/document.xml";
  const others = [...file.related(main, /\/(header|footer|footnotes|endnotes|comments)$/).values()]
    .map((name) => section(posix.parse(name).name, prose(file.part(name))));
  return [prose(file.part(main)), ...others].join("");
}

export async function slidesText(bytes: Uint8Array): Promise<string> {
  const file = await openPackage(bytes);
  const main = "ppt/presentation.xml";
  const slides = file.related(main, /\/slide$/);
  const names = all("sldId", file.part(main)).flatMap(({ attribs }) => slides.get(attribs["r:id"]) ?? []);
  return names.map((name, index) => {
    const notes = [...file.related(name, /\/notesSlide$/).values()].map((notes) => prose(file.part(notes)));
    return `[slide ${index + 1}]\n${prose(file.part(name))}${section("notes", notes.join(""))}`;
  }).join("");
}

interface Cell {
  /** Its name, such as B7. A writer may leave it out. */
  place: string;
  /** The row and the column count from 0. */
  row: number;
  column: number;
  /** A date is a number with a date's format. */
  value: string | number;
  format: string | number;
  /** It is empty where a cell shares another cell's formula. */
  formula?: string;
  /** The formula has no saved result, as is usual in a file that a script wrote. */
  uncalculated: boolean;
}

type Rows = (string | number)[][];
type Sheet = { sheet: string; sheets: string[]; rows: Rows };
type Workbook = Awaited<ReturnType<typeof openWorkbook>>;

async function openWorkbook(bytes: Uint8Array) {
  const file = await openPackage(bytes);
  const main = file.part(WORKBOOK);
  const [shared, styles] = [/\/sharedStrings$/, /\/styles$/]
    .map((kind) => [...file.related(WORKBOOK, kind).values()].map((name) => file.part(name))[0]);
  const codes = new Map(all("numFmt", styles).map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]));
  const parts = file.related(WORKBOOK, /\/worksheet$/);
  return {
    strings: all("si", shared).map(prose),
    formats: all("xf", all("cellXfs", styles)[0])
      .map(({ attribs: { numFmtId = "0" } }) => codes.get(numFmtId) ?? Number(numFmtId)),
    date1904: /^(1|true)$/.test(all("workbookPr", main)[0]?.attribs.date1904 ?? ""),
    sheets: all("sheet", main).map(({ attribs: { name = "", state = "visible", "r:id": id } }) => ({
      name,
      hidden: state !== "visible",
      xml: () => parts.has(id) ? file.source(parts.get(id)!) : "",
    })),
  };
}

/** The cell as a spreadsheet shows it. */
function textOf({ value, format }: Pick<Cell, "value" | "format">, { date1904 }: Workbook): string {
  return typeof value === "string" ? value : SSF.format(format, value, { date1904 }).trim();
}

/** Ignores the format, and gives a number in full, a date as 2024-01-31 with any time, and a bare time as 13:30:00. */
function valueOf({ value, format }: Cell, book: Workbook): string | number {
  if (typeof value === "string") return value;
  const kind = kindOf(format);
  // Digits past the fifteenth are noise that no spreadsheet shows.
  if (kind === "number") return Number.isInteger(value) ? value : Number(value.toPrecision(15));
  if (kind === "time") return textOf({ value, format: "[hh]:mm:ss" }, book) || value;
  return textOf({ value, format: "yyyy-mm-dd hh:mm:ss" }, book).replace(" 00:00:00", "") || value;
}

function kindOf(format: string | number): "number" | "date" | "time" {
  // Built-in formats have only a number. Those from 27 to 36 and 50 to 58 are East Asian.
  if (typeof format === "number") {
    const within = (low: number, high: number): boolean => format >= low && format <= high;
    if (within(18, 21) || within(32, 33) || within(45, 47)) return "time";
    return within(14, 22) || within(27, 36) || within(50, 58) ? "date" : "number";
  }
  if (!SSF.is_date(format)) return "number";
  const letters = format.replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]/gi, "");
  return /[hs]/i.test(letters) && !/[yd]/i.test(letters) ? "time" : "date";
}

/** Uses a streaming parser, since the DOM of a large sheet would take gigabytes. */
function cellsIn(xml: string, { strings, formats }: Workbook): Cell[] {
  const cells: Cell[] = [];
  let [row, column] = [-1, -1];
  /** The attributes of the open cell, and the text of its value, formula and inline string. */
  let open: { attributes: Record<string, string>; v?: string; f?: string; t?: string } = { attributes: {} };
  let field: "v" | "f" | "t" | undefined;
  let inPronunciation = false;

  function addCell(): void {
    const { attributes: { r: place = "", t: type = "n", s: style = "0" }, v = "", f: formula, t = "" } = open;
    const value = type === "n"
      ? v && Number(v)
      : { s: strings[Number(v)], b: v === "1" ? "TRUE" : "FALSE", inlineStr: t }[type] ?? v;
    if (value === "" && formula === undefined) return;
    // The result of a formula may be an empty text.
    const uncalculated = formula !== undefined && (type === "str" ? open.v === undefined : value === "");
    cells.push({ place, row, column, value, format: formats[Number(style)] ?? 0, formula, uncalculated });
  }

  new Parser({
    onopentag(tag, attributes) {
      const name = localName(tag);
      if (name === "row") [row, column] = [attributes.r ? Number(attributes.r) - 1 : row + 1, -1];
      else if (name === "c") {
        column = attributes.r ? columnOf(attributes.r) : column + 1;
        open = { attributes };
      } else if (name === "rPh") inPronunciation = true;
      else if (!inPronunciation && (name === "v" || name === "f" || name === "t")) open[field = name] ??= "";
    },
    ontext(text) {
      if (field) open[field] += text;
    },
    onclosetag(tag) {
      const name = localName(tag);
      field = undefined;
      if (name === "rPh") inPronunciation = false;
      if (name === "c") addCell();
    },
  }, { xmlMode: true }).end(xml);
  return cells;
}

function columnOf(place: string): number {
  return [...place.replace(/\d+$/, "")].reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0) - 1;
}

export async function sheetsText(bytes: Uint8Array): Promise<string> {
  const book = await openWorkbook(bytes);
  function shown(cell: Cell): string[] {
    const text = [textOf(cell, book), cell.formula && `=${cell.formula}`].filter(Boolean).join(" ");
    return text === "" ? [] : [`${cell.place}: ${text}`];
  }
  return book.sheets.map(({ name, xml }) => {
    const rows = Map.groupBy(cellsIn(xml(), book), ({ row }) => row).values();
    const lines = rows.map((row) => row.flatMap(shown).join(" | ")).filter(Boolean);
    return [`[sheet ${name}]`, ...lines, ""].join("\n");
  }).join("");
}

/** One sheet of a workbook: the one named, or else the first that is visible and not empty. */
export async function readSheet(bytes: Uint8Array, shown: string, wanted?: string): Promise<Sheet> {
  const book = await openWorkbook(bytes).catch((error) => {
    const remedy = "Save it as CSV, or as .xlsx with no password.";
    throw new InputError(`${shown} does not open as a workbook: ${messageOf(error)}. ${remedy}`);
  });
  const sheets = book.sheets.map(({ name }) => name);
  const candidates = book.sheets.filter(({ name, hidden }) =>
    wanted === undefined ? !hidden : name.trim().toLowerCase() === wanted.trim().toLowerCase()
  );
  for (const { name, xml } of candidates) {
    const rows = rowsOf(book, cellsIn(xml(), book), shown);
    if (rows.length > 0) return { sheet: name, sheets, rows };
  }
  if (candidates[0]) return { sheet: candidates[0].name, sheets, rows: [] };
  const missing = wanted === undefined ? "visible sheet" : `sheet ${JSON.stringify(wanted)}`;
  throw new InputError(`${shown} has no ${missing}. Its sheets are ${JSON.stringify(sheets)}.`);
}

function rowsOf(book: Workbook, cells: Cell[], shown: string): Rows {
  const rows: Rows = [];
  const tooLarge = `${shown} has a sheet of over ${formatBytes(LIMITS.wholeFileBytes)}. Save it as CSV.`;
  let size = 0;
  for (const cell of cells) {
    const value = cell.uncalculated ? `=${cell.formula}` : valueOf(cell, book);
    if (value === "") continue;
    // The size is limited, because far-apart cells and shared strings can expand a small file to a huge table.
    const gap = Math.max(0, cell.row - rows.length) +
      Math.max(0, cell.column - (rows[cell.row]?.length ?? 0));
    size += 3 * gap + String(value).length + 3;
    if (!(size <= LIMITS.wholeFileBytes)) throw new InputError(tooLarge);
    while (rows.length <= cell.row) rows.push([]);
    const row = rows[cell.row] ?? [];
    while (row.length < cell.column) row.push("");
    row[cell.column] = value;
  }
  return rows;
}

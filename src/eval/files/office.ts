/** The text of Word, Excel and PowerPoint files, which are zipped XML. */
import { posix } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { DomUtils, parseDocument } from "htmlparser2";
import SSF from "ssf";
import { formatBytes } from "../../support/files.ts";

const MAX_UNPACKED_BYTES = 50 * 2 ** 20;

type Node = ReturnType<typeof parseDocument>["children"][number] | ReturnType<typeof parseDocument>;
type Element = ReturnType<typeof DomUtils.findAll>[number];

/** Writers choose their own prefixes, so a tag goes by the name after it. */
function nameOf({ name }: Element): string {
  return name.slice(name.indexOf(":") + 1);
}

function all(name: string, node?: Node): Element[] {
  return node && "children" in node ? DomUtils.findAll((child) => nameOf(child) === name, node.children) : [];
}

class Package {
  readonly #parts: Record<string, Uint8Array>;

  constructor(bytes: Uint8Array) {
    let total = 0;
    this.#parts = unzipSync(bytes, {
      filter({ name, originalSize }) {
        if (!/\.(xml|rels)$/.test(name)) return false;
        if ((total += originalSize) <= MAX_UNPACKED_BYTES) return true;
        throw new Error(`it unpacks to over ${formatBytes(MAX_UNPACKED_BYTES)}`);
      },
    });
  }

  part(name: string): Node {
    if (!this.#parts[name]) throw new Error(`it has no ${name}`);
    return parseDocument(strFromU8(this.#parts[name]), { xmlMode: true });
  }

  /** The parts that `name` refers to, of the kinds that `kind` matches, by their ids. */
  related(name: string, kind: RegExp): Map<string | undefined, string> {
    const { dir, base } = posix.parse(name);
    const list = `${dir}/_rels/${base}.rels`;
    return new Map(
      all("Relationship", this.#parts[list] && this.part(list))
        .filter(({ attribs }) => kind.test(attribs.Type ?? ""))
        .map(({ attribs }) => [attribs.Id, posix.resolve("/", dir, attribs.Target ?? "").slice(1)]),
    );
  }
}

/** A line for each paragraph and each row of a table. */
function prose(node: Node): string {
  if (!("children" in node)) return "";
  const name = DomUtils.isTag(node) ? nameOf(node) : "";
  if (name === "t") return DomUtils.textContent(node);
  // Settings, a second copy of a drawing, and a pronunciation.
  if (["pPr", "Fallback", "rPh"].includes(name)) return "";
  const inner = node.children.map(prose).join("");
  if (name === "tc") return `${inner.trim().replaceAll("\n", " ")} | `;
  if (name === "tr") return `| ${inner.trimEnd()}\n`;
  return name === "p" || name === "br" ? `${inner}\n` : name === "tab" ? "\t" : inner;
}

function section(title: string, text: string): string {
  return text.trim() === "" ? "" : `[${title}]\n${text}`;
}

export function wordText(bytes: Uint8Array): string {
  const [file, main] = [new Package(bytes), "word/document.xml"];
  const others = [...file.related(main, /\/(header|footer|footnotes|endnotes|comments)$/).values()]
    .map((name) => section(posix.parse(name).name, prose(file.part(name))));
  return [prose(file.part(main)), ...others].join("");
}

export function slidesText(bytes: Uint8Array): string {
  const [file, main] = [new Package(bytes), "ppt/presentation.xml"];
  const slides = file.related(main, /\/slide$/);
  const names = all("sldId", file.part(main)).flatMap(({ attribs }) => slides.get(attribs["r:id"]) ?? []);
  return names.map((name, index) => {
    const notes = [...file.related(name, /\/notesSlide$/).values()].map((notes) => prose(file.part(notes)));
    return `[slide ${index + 1}]\n${prose(file.part(name))}${section("notes", notes.join(""))}`;
  }).join("");
}

export function sheetsText(bytes: Uint8Array): string {
  const [file, main] = [new Package(bytes), "xl/workbook.xml"];
  const [shared, styles] = [/\/sharedStrings$/, /\/styles$/]
    .map((kind) => [...file.related(main, kind).values()].map((name) => file.part(name))[0]);
  const strings = all("si", shared).map(prose);
  const codes = new Map(all("numFmt", styles).map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]));
  const formats = all("xf", all("cellXfs", styles)[0])
    .map(({ attribs: { numFmtId = "0" } }) => codes.get(numFmtId) ?? Number(numFmtId));

  const cellText = (cell: Element): string[] => {
    const { r: place = "", t: type = "n", s: style = "0" } = cell.attribs;
    const [value = "", formula] = ["v", "f"].map((name) => DomUtils.textContent(all(name, cell)));
    // A date is a number until its format is applied.
    const number = (): string => value && SSF.format(formats[Number(style)] ?? 0, Number(value)).trim();
    const word =
      { s: strings[Number(value)], b: value === "1" ? "TRUE" : "FALSE", inlineStr: prose(cell) }[type];
    const text = [type === "n" ? number() : word ?? value, formula && `=${formula}`].filter(Boolean).join(
      " ",
    );
    return text === "" ? [] : [`${place}: ${text}`];
  };
  const sheets = file.related(main, /\/worksheet$/);
  return all("sheet", file.part(main)).map(({ attribs }) => {
    const name = sheets.get(attribs["r:id"]);
    const rows = all("row", name ? file.part(name) : undefined)
      .map((row) => all("c", row).flatMap(cellText).join(" | "));
    return [`[sheet ${attribs.name}]`, ...rows.filter(Boolean), ""].join("\n");
  }).join("");
}

/** Opens Office files, which are zipped XML, and gives the text of Word and PowerPoint files. */
import { posix } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";
import { readZipFiles } from "./zip.ts";

const MAX_UNPACKED_BYTES = 50 * 2 ** 20;

type Node = ReturnType<typeof parseDocument>["children"][number] | ReturnType<typeof parseDocument>;
type Element = ReturnType<typeof DomUtils.findAll>[number];

/** Writers choose their own prefixes, so a tag goes by the name after it. */
export function localName(tag: string): string {
  return tag.slice(tag.indexOf(":") + 1);
}

/** The elements of this name below a node. */
export function all(name: string, node?: Node): Element[] {
  const children = node && "children" in node ? node.children : [];
  return DomUtils.findAll((child) => localName(child.name) === name, children);
}

/** The XML parts of one file. */
export class Package {
  private constructor(private readonly parts: Map<string, Uint8Array>) {}

  static async open(bytes: Uint8Array): Promise<Package> {
    return new Package(await readZipFiles(bytes, /\.(xml|rels)$/, MAX_UNPACKED_BYTES));
  }

  source(name: string): string {
    if (!this.parts.has(name)) throw new Error(`it has no ${name}`);
    return new TextDecoder().decode(this.parts.get(name));
  }

  part(name: string): Node {
    return parseDocument(this.source(name), { xmlMode: true });
  }

  /** The parts that `name` refers to, of the kinds that `kind` matches, by their ids. */
  related(name: string, kind: RegExp): Map<string | undefined, string> {
    const { dir, base } = posix.parse(name);
    const list = `${dir}/_rels/${base}.rels`;
    const links = all("Relationship", this.parts.has(list) ? this.part(list) : undefined);
    const wanted = links.map(({ attribs }) => attribs).filter(({ Type = "" }) => kind.test(Type));
    return new Map(wanted.map(({ Id, Target = "" }) => [Id, posix.resolve("/", dir, Target).slice(1)]));
  }
}

/** A line for each paragraph and each row of a table. */
export function prose(node: Node): string {
  if (!("children" in node)) return "";
  const name = DomUtils.isTag(node) ? localName(node.name) : "";
  if (name === "t") return DomUtils.textContent(node);
  // These hold a paragraph's settings, a second copy of a drawing, and a pronunciation.
  if (["pPr", "Fallback", "rPh"].includes(name)) return "";
  const inner = node.children.map(prose).join("");
  if (name === "tc") return `${inner.trim().replaceAll("\n", " ")} | `;
  if (name === "tr") return `| ${inner.trimEnd()}\n`;
  return name === "p" || name === "br" ? `${inner}\n` : name === "tab" ? "\t" : inner;
}

function section(title: string, text: string): string {
  return text.trim() === "" ? "" : `[${title}]\n${text}`;
}

export async function wordText(bytes: Uint8Array): Promise<string> {
  const [file, main] = [await Package.open(bytes), "word/document.xml"];
  const others = [...file.related(main, /\/(header|footer|footnotes|endnotes|comments)$/).values()]
    .map((name) => section(posix.parse(name).name, prose(file.part(name))));
  return [prose(file.part(main)), ...others].join("");
}

export async function slidesText(bytes: Uint8Array): Promise<string> {
  const [file, main] = [await Package.open(bytes), "ppt/presentation.xml"];
  const slides = file.related(main, /\/slide$/);
  const names = all("sldId", file.part(main)).flatMap(({ attribs }) => slides.get(attribs["r:id"]) ?? []);
  return names.map((name, index) => {
    const notes = [...file.related(name, /\/notesSlide$/).values()].map((notes) => prose(file.part(notes)));
    return `[slide ${index + 1}]\n${prose(file.part(name))}${section("notes", notes.join(""))}`;
  }).join("");
}

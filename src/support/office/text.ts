/** The text of Word, Excel and PowerPoint files. */
import { posix } from "node:path";
import { all, Package, prose } from "./package.ts";
import { Workbook } from "./workbook.ts";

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
  const book = new Workbook(bytes);
  return book.sheets.map(({ name, cells }) => {
    const rows = [...Map.groupBy(cells(), ({ row }) => row).values()].map((row) =>
      row.flatMap((cell) => {
        const text = [book.textOf(cell), cell.formula && `=${cell.formula}`].filter(Boolean).join(" ");
        return text === "" ? [] : [`${cell.place}: ${text}`];
      }).join(" | ")
    );
    return [`[sheet ${name}]`, ...rows.filter(Boolean), ""].join("\n");
  }).join("");
}

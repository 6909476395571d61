/** The text of PDF, Word, Excel and PowerPoint files. Each library is loaded only when a file needs it. */
import { extname } from "node:path";
import { InputError, messageOf } from "./errors.ts";
import { readBytes, readStart } from "./files.ts";
import { LIMITS } from "./limits.ts";

type Reader = (bytes: Uint8Array) => Promise<string>;

const OFFICE: [extension: RegExp, read: Reader][] = [
  [/^\.do[ct][xm]$/i, async (bytes) => (await import("./office.ts")).wordText(bytes)],
  [/^\.xl[st][xm]$/i, async (bytes) => (await import("./office.ts")).sheetsText(bytes)],
  [/^\.p[po]t[xm]$/i, async (bytes) => (await import("./office.ts")).slidesText(bytes)],
];

/** Checks a file's first bytes. A PDF may have no zero byte, so the usual test for binary files misses it. */
export function isPdf(start: Uint8Array): boolean {
  return /^\s*%PDF-\d/.test(new TextDecoder().decode(start.subarray(0, 16)));
}

export async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  // The bytes are copied, because the library rejects a Buffer and detaches the array that it gets.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  const { text: pages } = await extractText(pdf).finally(() => pdf.loadingTask.destroy());
  return pages.map((page, index) => page.trim() && `[page ${index + 1}]\n${page}\n`).join("");
}

/** The reader for a file of this name and these first bytes, if it is a document. */
export function documentReader(path: string, start: Uint8Array): Reader | undefined {
  return isPdf(start) ? pdfText : OFFICE.find(([extension]) => extension.test(extname(path)))?.[1];
}

/** Undefined if the file is not a document. Throws an `InputError` that names `shown` if it holds no text. */
export async function documentText(path: string, shown: string): Promise<string | undefined> {
  const read = documentReader(path, readStart(path));
  if (!read) return undefined;
  const text = await read(readBytes(path, LIMITS.wholeFileBytes)).catch((error) => {
    throw new InputError(`${shown} does not open: ${messageOf(error)}`);
  });
  if (text.trim() === "") throw new InputError(`${shown} holds no text. It may be a scan or a picture.`);
  return text;
}

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { documentReader, pdfText } from "../../support/documents.ts";
import { decodeAny, encodingOf } from "../../support/encoding.ts";
import { messageOf } from "../../support/errors.ts";
import { formatBytes, isInside, readStart, statOrNothing } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { MAX_TRACED_TEXT, type PathChange, type TracedFile } from "../trial/trace.ts";
import { pathMatcher, writtenFiles } from "./paths.ts";

/** The limit for all the files that checks name. */
const MAX_CHECKED_BYTES = 50 * 2 ** 20;
const MAX_TRACED_FILES = 1000;

/** Any bytes can be read as Windows-1252, so a picture is also known by its name. */
function isBinary(path: string, start: Uint8Array): boolean {
  const encoding = encodingOf(start);
  if (encoding.startsWith("utf-16")) return false;
  return start.includes(0) || (encoding !== "utf-8" && /\.(png|jpe?g|gif|webp)$/i.test(path));
}

/** `room` is how much text may still be read. */
async function contentOf(file: string, { path, size }: TracedFile, room: number) {
  const tooLarge = { problem: `${path} has more text than a trace can hold (${formatBytes(size)}).` };
  const start = readStart(file);
  // A text file that is named .pdf must not pass as a PDF.
  const extract = /\.pdf$/i.test(path) ? pdfText : documentReader(path, start);
  if (!extract && isBinary(path, start)) return { isOpaque: true, problem: `${path} is not text.` };
  if (size > (extract ? MAX_CHECKED_BYTES : room)) return tooLarge;
  const bytes = Deno.readFileSync(file);
  try {
    const text = extract ? await extract(bytes) : decodeAny(bytes);
    return Buffer.byteLength(text) > room ? tooLarge : { text };
  } catch (error) {
    return { isOpaque: true, problem: `${path} does not open: ${messageOf(error)}` };
  }
}

/** The files that checks name, then those that the trial wrote. A link out of `root` is not followed. */
export async function readFiles(root: string, paths: PathChange[], named: string[]): Promise<TracedFile[]> {
  const present = new Set(paths.filter(({ change }) => change !== "deleted").map(({ path }) => path));
  const wanted = new Set(named.concat(named.flatMap((pattern) => [...present].filter(pathMatcher(pattern)))));
  const room = { named: MAX_CHECKED_BYTES, written: MAX_TRACED_TEXT };
  const files: TracedFile[] = [];
  for (const path of new Set([...wanted, ...writtenFiles(paths).slice(0, MAX_TRACED_FILES)])) {
    const file = realPathOrNothing(join(root, path));
    const info = file && isInside(Deno.realPathSync(root), file) ? statOrNothing(file) : undefined;
    if (!info?.isFile) {
      const problem = `${path} is not a file in the scratch folder.`;
      if (present.has(path) && !path.endsWith("/")) files.push({ path, size: 0, isOpaque: true, problem });
      continue;
    }
    const share = wanted.has(path) ? "named" : "written";
    const content: Partial<TracedFile> = await contentOf(file!, { path, size: info.size }, room[share]);
    room[share] -= Buffer.byteLength(content.text ?? "");
    files.push({ path, size: info.size, ...content });
  }
  return files;
}

/** Lists everything in a skill's folder, and detects file types from their first bytes, since names can mislead. */
import { Buffer, isUtf8 } from "node:buffer";
import { dirname, extname, isAbsolute, join, resolve } from "node:path";
import { SKILL_FILE } from "../../skill/files.ts";
import { isInside } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { sortedEntries } from "../../support/walk.ts";
import { cannotBeRead, readFirstBytes, type Scanned, textOfBytes } from "../text_files.ts";
import type { Abilities } from "./abilities.ts";

export const COMPILED = "is compiled code";
export const MEDIA = "is a picture, a font, a recording or a document";
export const BINARY_DATA = "is binary data";

const HEAD_BYTES = 1024;
/** These are matched against a file's first bytes, written in hex. */
const SIGNATURES: [reason: string, start: RegExp, name?: RegExp][] = [
  // ELF, Windows, Mach-O, Java, WebAssembly, Python, a static library.
  [COMPILED, /^(7f454c46|4d5a|c[ef]faedfe|feedfac[ef]|cafebabe|0061736d)/],
  [COMPILED, /^(....0d0a0[0-3]000000|213c617263683e)/],
  [MEDIA, /^(89504e47|ffd8ff|47494638|52494646|00000100|49492a00|4d4d002a|25504446|0000000142756431)/],
  [MEDIA, /^(00010000|4f54544f|774f46(46|32)|74746366|494433|4f676753|664c6143|1a45dfa3|.{8}66747970)/],
  [MEDIA, /^504b0304/, /^\.(docx|xlsx|pptx|[dp]otx|xltx|od[tsp])$/i],
  ["is an archive", /^(504b0[357]|1f8b|425a68|fd377a58|377abcaf|52617221|28b52ffd|.{514}7573746172)/],
  ["is UTF-16 text", /^(fffe|feff|(..00){8}|(00..){8})(?<!0{16})/],
];

function whyNotText(head: Uint8Array, file: string): string | undefined {
  const hasNull = head.includes(0);
  // Text may start with the letters of a signature, and a shell would still run it.
  if (!hasNull && isUtf8(head)) return undefined;
  const hex = Buffer.from(head).toString("hex");
  const known = SIGNATURES.find(([, start, name]) => start.test(hex) && (name?.test(extname(file)) ?? true));
  return known?.[0] ?? (hasNull ? BINARY_DATA : undefined);
}

export function readContents(file: string): Scanned {
  try {
    const skipped = whyNotText(readFirstBytes(file, HEAD_BYTES), file);
    return skipped ? { skipped } : textOfBytes(readFirstBytes(file));
  } catch (error) {
    return { skipped: cannotBeRead(error) };
  }
}

/** Whether text that other rules have read can be audited as it is, without checking the file's bytes. */
export const isPlainText = (text: string): boolean => !/[\0\ufffd]/.test(text.slice(0, HEAD_BYTES));

const MAX_ENTRIES = 50_000;

export interface Listing extends Pick<Abilities, "links" | "unread"> {
  /** Regular files, relative to the skill, with forward slashes. */
  files: string[];
}

function linkAt(folder: string, path: string) {
  const link = join(folder, path);
  const target = Deno.readLinkSync(link);
  // A symlink that is broken here may resolve once the skill is installed.
  const end = realPathOrNothing(link) ?? resolve(Deno.realPathSync(dirname(link)), target);
  return { path, target, leadsOut: isAbsolute(target) || !isInside(Deno.realPathSync(folder), end) };
}

/**
 * Unlike the loader, this includes caches, packages and symlinks, since code could be hidden there. It follows no
 * symlink, and skips a nested skill only if that is in `audited`. The walk is breadth-first, so that the skill's
 * own scripts are listed before a huge folder of packages reaches the limit.
 */
export function listFiles(folder: string, audited: string[]): Listing {
  const listing: Listing = { files: [], links: [], unread: [] };
  const queue = [""];
  let count = 0;
  for (const prefix of queue) {
    try {
      const entries = sortedEntries(join(folder, prefix));
      const isNested = prefix !== "" && entries.some(({ name }) => name === SKILL_FILE);
      if (isNested && audited.includes(join(folder, prefix, SKILL_FILE))) continue;
      for (const { name, isFile, isDirectory, isSymlink } of entries) {
        if (++count > MAX_ENTRIES) {
          listing.unread.push({ path: "./", reason: `holds over ${MAX_ENTRIES} files and folders` });
          return listing;
        }
        const path = prefix + name;
        if (isFile) listing.files.push(path);
        else if (isDirectory) queue.push(`${path}/`);
        else if (isSymlink) listing.links.push(linkAt(folder, path));
        else listing.unread.push({ path, reason: "is a pipe, a socket or a device" });
      }
    } catch (error) {
      listing.unread.push({ path: prefix || "./", reason: cannotBeRead(error) });
    }
  }
  return listing;
}

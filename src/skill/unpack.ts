/** Writes a zip archive's files to disk safely. It is imported only when needed, since the zip library is large. */
import { basename, dirname, extname, join, posix } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { formatBytes, isInside, removeFolder } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import { readZip, type ZipEntry, type ZipLimits } from "../support/zip.ts";
import { MAX_SKILL_BYTES, parseSkillDocument, textOf } from "./document.ts";
import type { LoadProblem, Unpacked } from "./skill.ts";

export const ARCHIVE_LIMITS: ZipLimits = { entries: 20_000, bytes: 256 * 2 ** 20 };

/** A name that is safe for a folder on every system. */
export const FOLDER_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,79}(?<![ .])$/u;
const APPLE_DOUBLE = [0x00, 0x05, 0x16, 0x07];
const utf8 = new TextDecoder();

/** Unpacks into a temporary folder that lasts until the process ends. The caller adds the archive's name to errors. */
export async function unpack(archive: string): Promise<Unpacked> {
  const temporary = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-archive-" }));
  addEventListener("unload", () => removeFolder(temporary));
  try {
    if (Deno.statSync(archive).size > ARCHIVE_LIMITS.bytes) {
      throw new InputError(`It is over ${formatBytes(ARCHIVE_LIMITS.bytes)}.`);
    }
    const zip = await readZip(Deno.readFileSync(archive), ARCHIVE_LIMITS);
    const contents = zip.entries.filter((entry) => !isFinderData(entry));
    const wrapper = downloadFolder(contents, zip.comment);
    const entries = wrapper
      ? contents.map((entry) => ({ ...entry, path: entry.path.slice(wrapper.length + 1) }))
      : contents;
    // A skill at the archive's root has no folder, so it gets one named after it, as it would when installed.
    const names = [skillNameIn(entries, ""), basename(archive, extname(archive))];
    const folder = join(temporary, names.find((name) => FOLDER_NAME.test(name)) ?? "archive");
    writeFiles(entries, folder);
    const problems = makeLinks(entries.filter(({ kind }) => kind === "link"), folder);
    const files = entries.filter(({ kind }) => kind === "file" || kind === "executable");
    return { folder, origin: join(archive, wrapper ?? ""), files: files.map(({ path }) => path), problems };
  } catch (error) {
    // The system's message ends with the temporary file's name, which means nothing to the user.
    throw error instanceof InputError ? error : new InputError(`${messageOf(error).split(": ")[0]}.`);
  }
}

/** macOS stores extended attributes under __MACOSX. Anything else that is put there is kept, so that it is checked. */
function isFinderData({ path, kind, bytes }: ZipEntry): boolean {
  if (!`${path}/`.startsWith("__MACOSX/")) return false;
  return kind === "folder" ||
    (posix.basename(path).startsWith("._") && APPLE_DOUBLE.every((byte, at) => bytes[at] === byte));
}

function skillNameIn(entries: ZipEntry[], prefix: string): string {
  const skill = entries.find(({ path }) => path.toLowerCase() === `${prefix}skill.md`.toLowerCase());
  if (!skill || skill.bytes.length > MAX_SKILL_BYTES) return "";
  return textOf(parseSkillDocument(utf8.decode(skill.bytes)), "name");
}

/** The NAME-REF folder that wraps a GitHub or GitLab download. Such a zip has the commit hash as its comment. */
function downloadFolder(entries: ZipEntry[], comment: string): string | undefined {
  const [top = "", ...others] = new Set(entries.map(({ path }) => path.split("/")[0]));
  const name = skillNameIn(entries, `${top}/`);
  const hasRef = top.startsWith(`${name}-`) || /-(main|master|v?\d[\w.]*|[\da-f]{7,})$/.test(top);
  return /^[\da-f]{40,64}$/.test(comment) && others.length === 0 && name !== "" && hasRef ? top : undefined;
}

/** Links are made only afterwards, so that nothing can be written through one. */
function writeFiles(entries: ZipEntry[], folder: string): void {
  Deno.mkdirSync(folder);
  for (const { path, kind, bytes } of entries) {
    const place = join(folder, path);
    Deno.mkdirSync(kind === "folder" ? place : dirname(place), { recursive: true });
    if (kind === "folder" || kind === "link") continue;
    Deno.writeFileSync(place, bytes, { createNew: true, mode: kind === "executable" ? 0o755 : 0o644 });
  }
}

/** Only a link to something else in the archive is kept. */
function makeLinks(entries: ZipEntry[], folder: string): LoadProblem[] {
  const links = entries.map(({ path, bytes }) => {
    const file = join(folder, path);
    const target = utf8.decode(bytes.subarray(0, 4096));
    const staysIn = !/^(\/|[a-z]:)|\\/i.test(target) &&
      !`${posix.join(posix.dirname(path), target)}/`.startsWith("../");
    return { file, target, staysIn, isMade: staysIn && tryLink(target, file) };
  });
  // One link may pass through another, so where each really leads is known only once all are made.
  const ends = links.map(({ file }) => realPathOrNothing(file));
  return links.flatMap(({ file, target, staysIn, isMade }, index): LoadProblem[] => {
    const end = ends[index];
    if (end !== undefined && isInside(folder, end)) return [];
    if (isMade) Deno.removeSync(file);
    let fault = isMade ? "leads nowhere" : "cannot be made here";
    if (!staysIn || end) fault = "leads out of the archive";
    return [{ kind: "failed", file, reason: `The link to ${target} ${fault}, so it was not unpacked.` }];
  });
}

/** On Windows, most users are not allowed to create symlinks. */
function tryLink(target: string, file: string): boolean {
  try {
    Deno.symlinkSync(target, file);
    return true;
  } catch {
    return false;
  }
}

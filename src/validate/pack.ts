/** Makes a skill's archive, and checks it as whoever receives it will. */
import { Buffer } from "node:buffer";
import { basename, dirname, join, posix, relative } from "node:path";
import { Zip, ZipDeflate } from "fflate";
import { readDocument, textOf } from "../skill/document.ts";
import { ARCHIVE_LIMITS, FOLDER_NAME } from "../skill/unpack.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { readChunks, removeFolder } from "../support/files.ts";
import { realPath } from "../support/paths.ts";
import { checkPaths } from "../support/zip.ts";
import { type Contents, contentsOf, tooLarge } from "./pack_contents.ts";
import { routeBetween } from "./paths.ts";
import type { Finding, Severity } from "./rule.ts";
import { DEFAULT_RULES } from "./rule_config.ts";
import { pathScope } from "./scope.ts";
import { validate, type ValidateOptions, type Validation } from "./validate.ts";

const UNIX = 3;
const [PLAIN_FILE, EXECUTABLE_FILE] = [0o100644, 0o100755];
/**
 * "Best compression" and "the sizes follow the data", less the lowest bit, as fflate takes them. By itself it sets
 * the second in only one of an entry's two headers, which strict readers refuse.
 */
const FLAGS = 0b1010 >> 1;
/** A zip holds local time, so this is the same in every time zone. */
const MTIME = new Date(1980, 0, 1, 12);
/** In hex, the signature of a zip and then, after three fields, that time. */
const PACKED_START = /^504b0304.{12}00602100$/;
/** The rules that miss a file, and how grave it is if packing took that file away. */
const WHEN_LEFT_OUT: Record<string, Severity> = {
  "broken-link": "error",
  "missing-script": "error",
  "mentioned-script": "warning",
  "mentioned-reference": "warning",
};

export interface Packed extends Contents {
  /** Made as it is read, so that it is never in memory whole. */
  archive: Iterable<Uint8Array>;
  /** Of what is packed, at its place in the skill's folder. It must not be written if there is an error. */
  validation: Validation;
}

/** The folder that a skill gets in its archive. */
export function packedName(skillFile: string): string {
  const name = textOf(readDocument(skillFile), "name");
  return FOLDER_NAME.test(name) ? name : basename(dirname(skillFile));
}

/** `output` is absolute. It is not written, only kept out of its own archive. */
export async function pack(skillFile: string, output: string, options: ValidateOptions): Promise<Packed> {
  const [folder, name] = [dirname(skillFile), packedName(skillFile)];
  const contents = contentsOf(realPath(folder), basename(skillFile), realPath(output));
  // A project may leave a skill out of its checks, but not out of this one.
  const rules = { ...options.rules ?? DEFAULT_RULES, ignores: () => false };
  const before = await validate(pathScope([folder], folder), { ...options, rules });
  const after = await findingsOfCopy(contents, name, folder);

  const isPacked = ({ file }: Finding): boolean =>
    file === skillFile ||
    !contents.leftOut.some(({ path }) => `${routeBetween(folder, file)}/`.startsWith(posix.join(path, "/")));
  const findings = before.findings.filter(isPacked);
  const placeOf = ({ rule, file, line, column }: Finding): string => [rule, file, line, column].join();
  const known = new Set(findings.map(placeOf));
  for (const finding of after.filter((finding) => !known.has(placeOf(finding)))) {
    const severity = WHEN_LEFT_OUT[finding.rule];
    const isNamed = (name: string): boolean =>
      [name, encodeURI(name)].some((form) => finding.message.includes(form));
    // A link into another skill breaks too, but is no more broken than it was.
    const lost = contents.leftOut.find(({ path }) => namesGoneWith(path, contents).some(isNamed));
    if (!severity || !lost) continue;
    findings.push({
      ...finding,
      severity,
      message: `This needs ${lost.path}, which is left out of the archive (${lost.reason}).`,
      hint: "Move or rename the file so that it is packed, or do not refer to it.",
    });
  }
  const archive = zipOf(contents, name, folder);
  return { ...contents, archive, validation: { ...before, datasets: [], findings } };
}

/** Its own, and those of the folders that it leaves empty. */
function namesGoneWith(path: string, { files }: Contents): string[] {
  return path.split("/").filter((name, at, names) => {
    const folder = `${names.slice(0, at + 1).join("/")}/`;
    return name !== "" && !files.some((file) => file.path.startsWith(folder));
  });
}

/** The bytes depend on nothing but names, contents and which files are executable. */
function* zipOf({ files }: Contents, name: string, folder: string): Generator<Uint8Array> {
  const [buffer, ready]: [Uint8Array, Uint8Array[]] = [new Uint8Array(2 ** 16), []];
  let size = 0;
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    ready.push(piece);
    size += piece.length;
  });
  for (const { path, source, isExecutable } of files) {
    const attrs = (isExecutable ? EXECUTABLE_FILE : PLAIN_FILE) * 2 ** 16;
    const entry = new ZipDeflate(`${name}/${path}`, { level: 9 });
    zip.add(Object.assign(entry, { mtime: MTIME, attrs, os: UNIX, flag: FLAGS }));
    for (const chunk of readChunks(source, buffer)) {
      entry.push(chunk);
      yield* ready.splice(0);
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  // Files that do not compress make an archive that is larger than they are.
  if (size > ARCHIVE_LIMITS.bytes) throw tooLarge(folder);
  yield* ready;
}

/** Whether `file` is an archive that `pack` made, going by the date of its first entry. */
export function wasPacked(file: string): boolean {
  const [start = new Uint8Array()] = readChunks(file);
  return PACKED_START.test(Buffer.from(start.subarray(0, 14)).toString("hex"));
}

/** Checks a copy of what is packed. Its findings are placed in `folder`, where the files come from. */
async function findingsOfCopy({ files }: Contents, name: string, folder: string): Promise<Finding[]> {
  try {
    checkPaths(files.map(({ path }) => `${name}/${path}`));
  } catch (error) {
    throw new InputError(`The archive of ${name} could not be opened again. ${messageOf(error)}`);
  }
  const temporary = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-pack-" }));
  try {
    const copy = join(temporary, name);
    for (const { path, source } of files) {
      Deno.mkdirSync(dirname(join(copy, path)), { recursive: true });
      // Only pages refer to other files. Of the rest, it matters only that they are there.
      if (/\.(md|markdown)$/i.test(path)) Deno.copyFileSync(source, join(copy, path));
      else Deno.writeTextFileSync(join(copy, path), "");
    }
    const { findings } = await validate(pathScope([copy], copy));
    return findings.map((finding) => ({ ...finding, file: join(folder, relative(copy, finding.file)) }));
  } finally {
    removeFolder(temporary);
  }
}

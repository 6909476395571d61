/** Makes a skill's archive, and checks it as whoever receives it will. */
import { basename, dirname, join, posix, relative } from "node:path";
import { type Zippable, zipSync } from "fflate";
import { folderOfArchive, unpackArchives } from "../skill/archive.ts";
import { readDocument, textOf } from "../skill/document.ts";
import { FOLDER_NAME } from "../skill/unpack.ts";
import { InputError } from "../support/errors.ts";
import { removeFolder } from "../support/files.ts";
import { realPath } from "../tools/policy/paths.ts";
import { type Contents, contentsOf } from "./pack_contents.ts";
import { routeBetween } from "./paths.ts";
import type { Finding, Severity } from "./rule.ts";
import { DEFAULT_RULES } from "./rule_config.ts";
import { pathScope } from "./scope.ts";
import { validate, type ValidateOptions, type Validation } from "./validate.ts";

const UNIX = 3;
const [PLAIN_FILE, EXECUTABLE_FILE] = [0o100644, 0o100755];
/** The rules that miss a file, and how grave it is if packing took that file away. */
const WHEN_LEFT_OUT: Record<string, Severity> = {
  "broken-link": "error",
  "missing-script": "error",
  "mentioned-script": "warning",
  "mentioned-reference": "warning",
};

export interface Packed extends Contents {
  bytes: Uint8Array;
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
  const bytes = zipOf(name, contents);
  // A project may leave a skill out of its checks, but not out of this one.
  const rules = { ...options.rules ?? DEFAULT_RULES, ignores: () => false };
  const before = await validate(pathScope([folder], folder), { ...options, rules });
  const after = await findingsOfArchive(bytes, name, folder);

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
  return { ...contents, bytes, validation: { ...before, datasets: [], findings } };
}

/** Its own, and those of the folders that it leaves empty. */
function namesGoneWith(path: string, { files }: Contents): string[] {
  return path.split("/").filter((name, at, names) => {
    const folder = `${names.slice(0, at + 1).join("/")}/`;
    return name !== "" && !files.some((file) => file.path.startsWith(folder));
  });
}

/** The bytes depend on nothing but names, contents and which files are executable. */
function zipOf(name: string, { files }: Contents): Uint8Array {
  // A zip holds local time, so this is the same in every time zone.
  const mtime = new Date(1980, 0, 1, 12);
  const entries: Zippable = {};
  for (const { path, source, isExecutable } of files) {
    const attrs = (isExecutable ? EXECUTABLE_FILE : PLAIN_FILE) * 2 ** 16;
    entries[`${name}/${path}`] = [Deno.readFileSync(source), { mtime, attrs, os: UNIX }];
  }
  return zipSync(entries, { level: 9 });
}

/** Placed in `folder`, which the archive was made from. */
async function findingsOfArchive(bytes: Uint8Array, name: string, folder: string): Promise<Finding[]> {
  const temporary = Deno.makeTempDirSync({ prefix: "agent-pack-" });
  try {
    const archive = join(temporary, `${name}.skill`);
    Deno.writeFileSync(archive, bytes);
    await unpackArchives([archive]);
    const copy = join(folderOfArchive(archive), name);
    const { findings } = await validate(pathScope([copy], copy));
    return findings.map((finding) => ({ ...finding, file: join(folder, relative(copy, finding.file)) }));
  } catch (error) {
    if (!(error instanceof InputError && error.cause instanceof InputError)) throw error;
    throw new InputError(`The archive of ${name} could not be opened again. ${error.cause.message}`);
  } finally {
    removeFolder(temporary);
  }
}

/** Makes a skill's archive, and validates the files as its recipient will get them. */
import { basename, dirname, join, posix, relative, resolve } from "node:path";
import { type Project, skillRoots } from "../../project/settings.ts";
import { type Archives, hasArchiveName, isZipName } from "../../skill/archive.ts";
import { readDocument, textOf } from "../../skill/document.ts";
import { findSkillEntry, readFolder } from "../../skill/files.ts";
import { loadRegistry } from "../../skill/load.ts";
import type { SkillRoot } from "../../skill/skill.ts";
import { ARCHIVE_LIMITS, FOLDER_NAME } from "../../skill/unpack.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, isInside, removeFolder, statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { realPath } from "../../support/paths.ts";
import { checkPaths, isZip, wasPacked, writeZip } from "../../support/zip.ts";
import { chooseRules } from "../config.ts";
import type { FullFinding } from "../findings.ts";
import { inspect } from "../inspect.ts";
import { relativePosixPath } from "../paths.ts";
import { DEFAULT_RULES, type Finding, type Severity } from "../rule.ts";
import { findScope } from "../scope.ts";
import { type Validation, validationOf } from "../validate.ts";
import { type Contents, contentsOf, tooLarge } from "./contents.ts";

/** The rules that report a missing file, and how serious that is if packing left the file out. */
const WHEN_LEFT_OUT: Record<string, Severity> = {
  "broken-link": "error",
  "missing-script": "error",
  "mentioned-script": "warning",
  "mentioned-reference": "warning",
};

export interface Packed extends Contents {
  /** The archive's path. It was written only if the validation passed. */
  output: string;
  /** The findings in the packed files, at their places in the skill's folder. */
  validation: Validation;
}

/** `skill` is a name or a folder. `target` is the archive's file, or the folder to put it in. */
export async function packSkill(skill: string, project: Project, target = "."): Promise<Packed> {
  const surroundings = skillRoots(project);
  const skillFile = findSkillFile(skill, project.workingFolder, surroundings);
  const folder = dirname(skillFile);
  const declared = textOf(readDocument(skillFile), "name");
  const name = FOLDER_NAME.test(declared) ? declared : basename(folder);
  const given = resolve(project.workingFolder, target);
  const isFolder = statOrNothing(given)?.isDirectory || /[\\/]$/.test(target);
  const output = isFolder ? join(given, `${name}.skill`) : given;
  refuseWrongOutput(output, skillFile, project.archives);

  // The project's `ignore` setting does not apply, so that a skill is never packed unchecked.
  const rules = { ...await chooseRules({ ...project, config: true }), ignores: () => false };
  const contents = contentsOf(realPath(folder), basename(skillFile), realPath(output));
  const inspection = await inspect({ ...findScope([folder], project), surroundings }, rules);
  const isLeftOut = (path: string): boolean =>
    contents.leftOut.some((item) => `${path}/`.startsWith(posix.join(item.path, "/")));
  const own = inspection.findings
    .filter(({ file }) => file === skillFile || !isLeftOut(relativePosixPath(folder, file)));
  const findings = [...own, ...causedByPacking(await findingsOfCopy(contents, name, folder), own, contents)];
  const validation = validationOf({ ...inspection, datasets: [], findings });
  if (!validation.passed) return { ...contents, output, validation };

  const files = contents.files.map((file) => ({ ...file, path: `${name}/${file.path}` }));
  const fits = await writeZip(output, files, ARCHIVE_LIMITS.bytes).catch((error) => {
    throw new InputError(`${messageOf(error)}. Check ${option("output")}.`);
  });
  // The archive can be larger than its files if they do not compress.
  if (!fits) throw tooLarge(folder);
  return { ...contents, output, validation };
}

/** A skill that does not load is found too, so that its errors can be shown. */
function findSkillFile(skill: string, workingFolder: string, roots: SkillRoot[]): string {
  const folder = resolve(workingFolder, skill.replace(/(^|[\\/])SKILL\.md$/i, ""));
  const isFolder = statOrNothing(folder)?.isDirectory;
  const entry = isFolder ? findSkillEntry(readFolder(folder, basename(folder))) : undefined;
  if (entry) return join(folder, entry.name);
  const registry = loadRegistry(roots);
  const broken = registry.problems.find(({ kind, file }) =>
    kind === "failed" && /^skill\.md$/i.test(basename(file)) && basename(dirname(file)) === skill
  );
  const found = registry.find(skill);
  // The author means their own broken skill, not an installed or bundled one of the same name.
  const isOwn = found?.source === "project" || found?.source === "custom";
  return broken && !isOwn ? broken.file : registry.get(skill).file;
}

function refuseWrongOutput(file: string, skillFile: string, archives?: Archives): void {
  const output = option("output");
  if (hasArchiveName(file) && !isZipName(file)) {
    throw new InputError(`The archive is a zip. Give ${output} a name that ends in .skill or .zip.`);
  }
  const existing = statOrNothing(file);
  if (existing && (!existing.isFile || (existing.size > 0 && !isReplaceable(file, skillFile, archives)))) {
    const fault = "exists, and is not an archive that can be replaced";
    throw new InputError(`${displayPath(file)} ${fault}. Give another ${output}.`);
  }
}

/** Not every zip may be replaced: a Word file is one too, and a zip within the skill may be one of its assets. */
function isReplaceable(file: string, skillFile: string, archives?: Archives): boolean {
  const source = archives?.around(skillFile)?.origin;
  if (source && isInside(realPath(file), realPath(source))) return false;
  if (wasPacked(file)) return true;
  const [folder, place] = [realPath(dirname(skillFile)), dirname(realPath(file))];
  return isZipName(file) && (place === folder || !isInside(folder, place)) && isZip(file);
}

/** Of the findings in the packed copy, those that are there only because a file was left out. */
function causedByPacking(ofCopy: FullFinding[], ofOriginal: Finding[], { files, leftOut }: Contents) {
  const placeOf = ({ rule, file, line, column }: Finding): string => [rule, file, line, column].join();
  const known = new Set(ofOriginal.map(placeOf));
  /** The last part of a path, and the names of the folders that are empty without it. */
  const namesGoneWith = (path: string): string[] =>
    path.split("/").filter((name, at, names) => {
      const folder = `${names.slice(0, at + 1).join("/")}/`;
      return name !== "" && !files.some((file) => file.path.startsWith(folder));
    });
  return ofCopy.flatMap((finding) => {
    const severity = WHEN_LEFT_OUT[finding.rule];
    if (!severity || known.has(placeOf(finding))) return [];
    const isNamed = (name: string) => [name, encodeURI(name)].some((form) => finding.subject!.includes(form));
    // A link into another skill breaks in the copy too, but packing is not the cause of that.
    const lost = leftOut.find(({ path }) => namesGoneWith(path).some(isNamed));
    if (!lost) return [];
    const message = `This needs ${lost.path}, which is left out of the archive (${lost.reason}).`;
    const hint = "Move or rename the file so that it is packed, or do not refer to it.";
    return { ...finding, severity, message, hint };
  });
}

/** Checks a copy of what is packed. Its findings are placed in `folder`, where the files come from. */
async function findingsOfCopy({ files }: Contents, name: string, folder: string): Promise<FullFinding[]> {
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
      // Only Markdown pages refer to other files, so the rest need only exist.
      if (/\.(md|markdown)$/i.test(path)) Deno.copyFileSync(source, join(copy, path));
      else Deno.writeTextFileSync(join(copy, path), "");
    }
    const scope = findScope([copy], { workingFolder: copy, skillsDirs: [] });
    const { findings } = await inspect({ ...scope, surroundings: [] }, DEFAULT_RULES);
    return findings.map((finding) => ({ ...finding, file: join(folder, relative(copy, finding.file)) }));
  } finally {
    removeFolder(temporary);
  }
}

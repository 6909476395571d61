import { basename, dirname, join, resolve } from "node:path";
import { skillRoots } from "../../project/settings.ts";
import { renderValidation } from "../../report/render.ts";
import { createReport } from "../../report/validate/report.ts";
import { hasArchiveName, isZipName, unpackedAround } from "../../skill/archive.ts";
import { findSkillEntry, readFolder } from "../../skill/folders.ts";
import { loadRegistry } from "../../skill/load.ts";
import type { SkillRoot } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import {
  displayPath,
  formatBytes,
  isInside,
  readChunks,
  statOrNothing,
  writeAtomically,
} from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { realPath } from "../../support/paths.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { pack, type Packed, packedName, wasPacked } from "../../validate/pack.ts";
import { EXIT } from "../exit_codes.ts";
import { print, printError, remark, textOptions, write } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";
import { chooseRules } from "../validate/rules.ts";

export async function skillsPackCommand(
  skill: string,
  flags: SkillFlags & { output?: string },
): Promise<number> {
  const settings = loadSettings(flags);
  const { workingFolder } = settings;
  const roots = skillRoots(settings);
  const skillFile = findSkillFile(skill, roots);
  const output = outputFile(flags.output, skillFile);
  const { rules } = await chooseRules({ format: "text" }, workingFolder);
  const packed = await pack(skillFile, output, { surroundings: roots, rules });

  const report = createReport(packed.validation, workingFolder, {}, { warnings: [] });
  const findings = report.findings.filter(({ severity }) => severity !== "note");
  if (findings.length > 0) {
    write(await renderValidation({ ...report, findings }, "text", textOptions()), Deno.stderr);
  }
  if (findings.some(report.fails)) {
    printError(`${skill} was not packed. Fix its errors first.`);
    return EXIT.findings;
  }
  try {
    writeAtomically(output, packed.archive);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`${messageOf(error)}. Check --output.`);
  }
  describe(packed, output);
  print(oneLine(displayPath(output)));
  return EXIT.ok;
}

/** A skill that does not load is found too, so that its errors can be shown. */
function findSkillFile(skill: string, roots: SkillRoot[]): string {
  const folder = resolve(skill.replace(/(^|[\\/])SKILL\.md$/i, ""));
  const entry = statOrNothing(folder)?.isDirectory && findSkillEntry(readFolder(folder, basename(folder)));
  if (entry) return join(folder, entry.name);
  const registry = loadRegistry(roots);
  const broken = registry.problems.find(({ kind, file }) =>
    kind === "failed" && /^skill\.md$/i.test(basename(file)) && basename(dirname(file)) === skill
  );
  const found = registry.find(skill);
  // The author's own broken skill is meant, not an installed or bundled namesake.
  const isOwn = found?.source === "project" || found?.source === "custom";
  return (!isOwn && broken?.file) || registry.get(skill).file;
}

function outputFile(given = ".", skillFile: string): string {
  const isFolder = statOrNothing(given)?.isDirectory || /[\\/]$/.test(given);
  const file = resolve(given, isFolder ? `${packedName(skillFile)}.skill` : "");
  if (hasArchiveName(file) && !isZipName(file)) {
    throw new InputError("The archive is a zip. Give --output a name that ends in .skill or .zip.");
  }
  const existing = statOrNothing(file);
  if (existing && (!existing.isFile || (existing.size > 0 && !isReplaceable(file, skillFile)))) {
    throw new InputError(`${displayPath(file)} exists, and is no archive to replace. Give another --output.`);
  }
  return file;
}

/** A Word file is a zip too, and a zip within the skill may be one of its assets. */
function isReplaceable(file: string, skillFile: string): boolean {
  const source = unpackedAround(skillFile)?.origin;
  if (source && isInside(realPath(file), realPath(source))) return false;
  if (wasPacked(file)) return true;
  const [folder, place] = [realPath(dirname(skillFile)), dirname(realPath(file))];
  if (!isZipName(file) || (place !== folder && isInside(folder, place))) return false;
  const [start] = readChunks(file);
  return new TextDecoder().decode(start?.subarray(0, 2)) === "PK";
}

function describe({ files, leftOut }: Packed, output: string): void {
  for (const [reason, group] of Map.groupBy(leftOut, ({ reason }) => reason)) {
    remark(oneLine(`Left out (${reason}): ${group.map(({ path }) => path).join(", ")}`));
  }
  remark(`Packed ${counted(files.length, "file")} into ${formatBytes(Deno.statSync(output).size)}.`);
}

import { basename, dirname, join, sep } from "node:path";
import { datasetFilesIn } from "../eval/dataset/find.ts";
import { findExtension } from "../skill/extensions.ts";
import { filesBelow } from "../skill/files.ts";
import { type FolderReader, SKILL_FILE } from "../skill/folders.ts";
import { type Field, findField } from "../skill/front_matter.ts";
import { skillFromDocument } from "../skill/read.ts";
import type { LoadProblem } from "../skill/skill.ts";
import { estimateTokens } from "../support/tokens.ts";
import { addFindings } from "./findings.ts";
import { locator, START } from "./positions.ts";
import type { CatalogueEntry, Finding, Place, SkillFile, TextFile } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { uncheckedFile } from "./rules/unchecked.ts";
import { checkDocument, openSkillFile } from "./skill_file.ts";
import { readForScanning } from "./text_files.ts";

/** Estimated tokens at each level of disclosure: always in the prompt, once loaded, and on demand. */
export interface Tokens {
  descriptions: number;
  bodies: number;
  files: number;
}

export interface CheckedSkill {
  /** Absent when the skill does not load. */
  entry?: CatalogueEntry;
  findings: Finding[];
  loadProblems: LoadProblem[];
  datasets: string[];
  tokens: Tokens;
}

const TEXT_CHECKS = GROUPS.flatMap((group) => group.checkText ?? []);
const FOLDER_CHECKS = GROUPS.flatMap((group) => group.checkFolder ?? []);

/** A nested skill is checked in its own right. */
function ownFiles(folder: string, read: FolderReader): string[] {
  const paths = filesBelow(folder, read);
  const nested = paths.filter((path) => path.endsWith(`/${SKILL_FILE}`)).map((path) =>
    path.slice(0, -SKILL_FILE.length)
  );
  return paths.filter((path) => !nested.some((prefix) => path.startsWith(prefix)));
}

function placesIn({ file, document, fields }: SkillFile): CatalogueEntry["places"] {
  const locate = locator(document.text);
  const place = (field?: Field): Place => ({ file, ...field ? locate(field.valueStart) : START });
  return {
    name: place(findField(fields, "name")),
    description: place(findField(fields, "description")),
    requires: place(findExtension(fields, "requires_skills")),
  };
}

/** Runs every rule that needs only this one skill. */
export async function checkSkill(
  file: string,
  read: FolderReader,
): Promise<CheckedSkill> {
  const subject = openSkillFile(file);
  const { document } = subject;
  const findings: Finding[] = [];
  const folder = dirname(file);
  const { skill, problems: loadProblems } = skillFromDocument(document, file, "project");
  const paths = ownFiles(folder, read);
  const pages: TextFile[] = [{ path: basename(file), text: document.text }];
  let fileBytes = 0;

  addFindings(findings, checkDocument(subject), file, document.text);
  for (const check of TEXT_CHECKS) addFindings(findings, check(document.text), file, document.text);
  for (const path of paths) {
    if (path === pages[0]!.path) continue;
    const absolute = folder + sep + path.replaceAll("/", sep);
    const scanned = readForScanning(absolute);
    if (scanned && "skipped" in scanned) {
      const [message, hint] = [
        `The file ${scanned.skipped}, so it was not checked.`,
        "Check it by other means.",
      ];
      addFindings(findings, [{ rule: uncheckedFile, at: 0, message, hint }], absolute);
    } else if (scanned) {
      for (const check of TEXT_CHECKS) addFindings(findings, check(scanned.text), absolute, scanned.text);
      if (/\.(md|markdown)$/i.test(path)) pages.push({ path, text: scanned.text });
      if (!path.startsWith("evals/")) fileBytes += scanned.bytes;
    }
  }
  const contents = { document, folder, skill, paths: new Set(paths), pages };
  for (const check of FOLDER_CHECKS) addFindings(findings, await check(contents), file, document.text);

  return {
    entry: skill && { skill, places: placesIn(subject) },
    findings,
    loadProblems,
    datasets: paths.some((path) => path.startsWith("evals/")) ? datasetFilesIn(join(folder, "evals")) : [],
    tokens: {
      descriptions: skill?.modelInvocable ? estimateTokens(`${skill.name}: ${skill.description}`) : 0,
      bodies: estimateTokens(skill?.body ?? ""),
      files: Math.ceil(fileBytes / 4),
    },
  };
}

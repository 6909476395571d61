/** Runs the rules that look at one skill: those for its SKILL.md, and those that search its folder. */
import { basename, dirname, sep } from "node:path";
import { datasetsOf } from "../project/dataset_files.ts";
import { findFences, readDocument, type SkillDocument } from "../skill/document.ts";
import { filesBelow, SKILL_FILE } from "../skill/files.ts";
import { type Field, findField } from "../skill/front_matter.ts";
import { findExtension, skillFromDocument, withBodyOnDisk } from "../skill/load.ts";
import type { LoadProblem } from "../skill/skill.ts";
import { statOrNothing } from "../support/files.ts";
import { estimateTokens } from "../support/numbers.ts";
import { addFindings, type FullFinding } from "./findings.ts";
import { locator, START } from "./positions.ts";
import type { CollectionEntry, Place, Problem, RuleConfig, SkillFile, SkillFolder } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { keys } from "./rules/front_matter.ts";
import { checkBytes, credentials, uncheckedFile } from "./rules/text.ts";
import { isSearched, readForScanning } from "./text_files.ts";

const DOCUMENT_CHECKS = GROUPS.flatMap((group) => group.checkDocument ?? []);
const TEXT_CHECKS = GROUPS.flatMap((group) => group.checkText ?? []);
const FOLDER_CHECKS = GROUPS.flatMap((group) => group.checkFolder ?? []);

/** Estimated tokens at each level of disclosure: always in the prompt, once loaded, and on demand. */
export interface Tokens {
  descriptions: number;
  bodies: number;
  files: number;
}

export interface CheckedSkill {
  /** Absent when the skill does not load. */
  entry?: CollectionEntry;
  findings: FullFinding[];
  loadProblems: LoadProblem[];
  datasets: string[];
  tokens: Tokens;
}

export function skillFileOf(file: string, document: SkillDocument = readDocument(file)): SkillFile {
  return { file, document, fields: document.fields ?? [] };
}

/** Runs the checks that need only SKILL.md, and no other file. */
export function checkDocument(skill: SkillFile, allowedKeys: string[] = []): Problem[] {
  return DOCUMENT_CHECKS.flatMap((check) => [...check(skill)])
    .filter(({ rule, subject }) => !(keys.rules.includes(rule) && allowedKeys.includes(subject!)));
}

function placesIn({ file, document, fields }: SkillFile): CollectionEntry["places"] {
  const locate = locator(document.text);
  const place = (field?: Field): Place =>
    field ? { file, ...locate(field.valueStart), end: locate(field.valueEnd) } : { file, ...START };
  return {
    name: place(findField(fields, "name")),
    description: place(findField(fields, "description")),
    requires: place(findExtension(fields, "requires_skills")),
  };
}

/** A skill's files, without those of a nested skill, which is checked separately. */
function ownFiles(folder: string): string[] {
  const all = filesBelow(folder);
  const nested = all.filter((path) => path.endsWith(`/${SKILL_FILE}`))
    .map((path) => path.slice(0, -SKILL_FILE.length));
  return all.filter((path) => !nested.some((prefix) => path.startsWith(prefix)));
}

/** Searches one file for credentials and the like, and returns its text if it has any. */
function searchFile(findings: FullFinding[], folder: string, path: string, isSkillFile: boolean) {
  const file = folder + sep + path.replaceAll("/", sep);
  const scanned = readForScanning(file, isSkillFile);
  const isPlainText = scanned.text !== undefined && !scanned.text.includes("\0");
  if (!isPlainText && isSearched(file)) {
    const problems = checkBytes(file, scanned.skipped);
    // A SKILL.md that cannot be read has a rule of its own.
    addFindings(findings, problems.filter(({ rule }) => !isSkillFile || rule !== uncheckedFile), file);
  }
  const { text } = scanned;
  if (text === undefined) return undefined;
  const problems = TEXT_CHECKS.flatMap((check) => [...check({ path, text })])
    // `checkBytes` has already searched a file that is not plain text for credentials.
    .filter(({ rule }) => isPlainText || !credentials.rules.includes(rule));
  if (problems.length > 0) addFindings(findings, problems, file, text);
  return { ...scanned, text };
}

/** If `texts` is given, it receives the text of each file by its path, so that an audit need not read it again. */
export async function checkSkill(
  opened: SkillFile,
  { allowedKeys }: RuleConfig,
  texts?: Map<string, string>,
): Promise<CheckedSkill> {
  const { file, document } = opened;
  const [folder, fileName] = [dirname(file), basename(file)];
  const findings: FullFinding[] = [];
  addFindings(findings, checkDocument(opened, allowedKeys), file, document.text);

  const paths = ownFiles(folder);
  const pages: SkillFolder["pages"] = [{ path: fileName, text: "" }];
  let bytes = 0;
  // SKILL.md is not listed if it links to a file elsewhere, or is a pipe, which would block the read.
  const isLinked = !paths.includes(fileName) && statOrNothing(file)?.isFile;
  for (const path of isLinked ? [fileName, ...paths] : paths) {
    const scanned = searchFile(findings, folder, path, path === fileName);
    if (!scanned) continue;
    const { text, size = 0, isUtf16 } = scanned;
    // UTF-16 text is not passed on, because a shell would read it differently. The audit flags such a file itself.
    if (!isUtf16) texts?.set(path, text);
    if (path === fileName) pages[0].text = text;
    else {
      if (/\.(md|markdown)$/i.test(path)) pages.push({ path, text });
      if (!path.startsWith("evals/")) bytes += size;
    }
  }
  const [{ text }] = pages;
  const contents = { folder, bodyStart: findFences(text)?.bodyStart ?? 0, paths: new Set(paths), pages };
  for (const check of FOLDER_CHECKS) addFindings(findings, await check(contents), file, text);

  // Looking up a missing folder is slow, and most skills have neither `evals` nor `tests`.
  const hasEvals = paths.some((path) => /^(tests\/)?(eval|trigger_tests)/.test(path));
  const { skill, problems: loadProblems } = skillFromDocument(document, file, "project");
  const tokens = {
    descriptions: skill?.modelInvocable ? estimateTokens(`${skill.name}: ${skill.description}`) : 0,
    bodies: estimateTokens(skill?.body ?? ""),
    files: Math.ceil(bytes / 4),
  };
  const entry = skill && { skill: withBodyOnDisk(skill), places: placesIn(opened) };
  return { entry, findings, loadProblems, datasets: hasEvals ? datasetsOf(folder) : [], tokens };
}

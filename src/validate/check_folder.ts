import { basename, dirname, sep } from "node:path";
import { datasetFilesBelow, evalsFoldersIn } from "../project/dataset_files.ts";
import { findFences } from "../skill/fences.ts";
import { filesBelow } from "../skill/files.ts";
import { SKILL_FILE } from "../skill/folders.ts";
import { formatBytes, statOrNothing } from "../support/files.ts";
import type { Abilities } from "./audit/abilities.ts";
import { addFindings, isOf } from "./findings.ts";
import type { Finding, Problem, SkillFolder } from "./rule.ts";
import { GROUPS } from "./rules/all.ts";
import { credentials } from "./rules/credentials.ts";
import { MAX_SEARCHED_BYTES, uncheckedFile } from "./rules/unchecked.ts";
import type { Scope } from "./scope.ts";
import { credentialsInBytes } from "./search_bytes.ts";
import { cannotBeRead, isSearched, readForScanning } from "./text_files.ts";

export interface CheckedFolder {
  findings: Finding[];
  /** An estimate for the text files that a model may ask for. */
  tokens: number;
  datasets: string[];
  /** Only from an audit. */
  abilities?: Abilities;
}

const TEXT_CHECKS = GROUPS.flatMap((group) => group.checkText ?? []);
const FOLDER_CHECKS = GROUPS.flatMap((group) => group.checkFolder ?? []);

/** A nested skill is left out: it is checked in its own right. */
function ownFiles(folder: string, { listings }: Scope): string[] {
  const all = filesBelow(folder, listings);
  const nested = all.filter((path) => path.endsWith(`/${SKILL_FILE}`))
    .map((path) => path.slice(0, -SKILL_FILE.length));
  return all.filter((path) => !nested.some((prefix) => path.startsWith(prefix)));
}

function notChecked(reason: string): Problem {
  const message = `The file ${reason}, so it was not checked.`;
  return { rule: uncheckedFile, at: 0, message, hint: "Check it by other means." };
}

/** For a file that is not plain text, or that was `skipped` as text. */
function checkBytes(file: string, skipped?: string): Problem[] {
  try {
    if (Deno.statSync(file).size > MAX_SEARCHED_BYTES) {
      return [notChecked(`is over ${formatBytes(MAX_SEARCHED_BYTES)}`)];
    }
    return [...credentialsInBytes(file), ...skipped ? [notChecked(skipped)] : []];
  } catch (error) {
    return [notChecked(cannotBeRead(error))];
  }
}

/** Runs the rules that search the files of the skill with this SKILL.md. */
export async function checkFolder(skillPath: string, scope: Scope, audit = false): Promise<CheckedFolder> {
  const [folder, skillFile] = [dirname(skillPath), basename(skillPath)];
  const paths = ownFiles(folder, scope);
  const findings: Finding[] = [];
  const pages: SkillFolder["pages"] = [{ path: skillFile, text: "" }];
  const texts = new Map<string, string>();
  let bytes = 0;
  // SKILL.md is not listed if it links to a file elsewhere, or is a pipe, which would block the read.
  const isLinked = !paths.includes(skillFile) && statOrNothing(skillPath)?.isFile;
  for (const path of isLinked ? [skillFile, ...paths] : paths) {
    const file = folder + sep + path.replaceAll("/", sep);
    const scanned = readForScanning(file, path === skillFile);
    const isPlainText = scanned && "text" in scanned && !scanned.text.includes("\0");
    if (!isPlainText && isSearched(file)) {
      // A SKILL.md that cannot be read has a rule of its own.
      const problems = checkBytes(file, scanned && "skipped" in scanned ? scanned.skipped : undefined);
      addFindings(
        findings,
        problems.filter(({ rule }) => path !== skillFile || rule !== uncheckedFile),
        file,
      );
    }
    if (!scanned || "skipped" in scanned) continue;
    const { text, size, isUtf16 } = scanned;
    // A shell would run other words than the ones that UTF-16 shows, so the audit flags such a file itself.
    if (audit && !isUtf16) texts.set(path, text);
    const problems = TEXT_CHECKS.flatMap((check) => [...check(text)])
      .filter(({ rule }) => isPlainText || !isOf(credentials, rule.id));
    if (problems.length > 0) addFindings(findings, problems, file, text);
    if (path === skillFile) pages[0].text = text;
    else {
      if (/\.(md|markdown)$/i.test(path)) pages.push({ path, text });
      if (!path.startsWith("evals/")) bytes += size;
    }
  }
  const [{ text }] = pages;
  const contents = { folder, bodyStart: findFences(text)?.bodyStart ?? 0, paths: new Set(paths), pages };
  for (const check of FOLDER_CHECKS) addFindings(findings, await check(contents), skillPath, text);
  const datasets = paths.some((path) => /^(tests\/)?evals\//.test(path))
    ? evalsFoldersIn(folder).flatMap(datasetFilesBelow)
    : [];
  const checked = { findings, tokens: Math.ceil(bytes / 4), datasets };
  if (!audit) return checked;
  const audited = (await import("./audit/audit.ts")).auditSkill(skillPath, texts, scope);
  return { ...checked, findings: findings.concat(audited.findings), abilities: audited.abilities };
}

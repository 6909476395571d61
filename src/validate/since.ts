/** Tells which skills and datasets a change can affect, so that a validation can leave out the findings of the others. */
import { basename, dirname, join } from "node:path";
import type { Changes, EarlierTree } from "../project/changes.ts";
import { datasetText } from "../project/dataset_files.ts";
import { dotEnvFiles } from "../project/settings.ts";
import { parseSkillDocument, readDocument, textOf } from "../skill/document.ts";
import { isSkillFile } from "../skill/files.ts";
import { lookupKey } from "../skill/registry.ts";
import { messageOf } from "../support/errors.ts";
import { isInside } from "../support/files.ts";
import type { Abilities } from "./audit/abilities.ts";
import type { Inspection } from "./inspect.ts";
import { ownerFinder, relativePosixPath } from "./paths.ts";
import type { Finding } from "./rule.ts";

/** What a run with `since` leaves out. Paths are absolute. */
export interface Narrowing {
  ref: string;
  /** If every file had to be reported on, this is the reason. */
  everything?: string;
  leftOut: { skills: string[]; datasets: string[]; findings: number };
}

type Coverage = { covers(file: string): boolean; since: Narrowing };

interface Run {
  inspection: Inspection;
  /** The files that decide what is reported, whether or not they exist. The `.env` files need not be named. */
  configFiles: string[];
  workingFolder: string;
  /** The findings of a full run that no baseline accepts. */
  open: Finding[];
  /** Does the same run on a copy of the repository as it was. */
  inspectEarlier(tree: EarlierTree): Promise<Finding[]>;
}

/** The current and former names of the changed skills. */
async function changedNames(skillFiles: string[], changes: Changes): Promise<string[]> {
  const edited = [...changes.diff.files].filter(isSkillFile);
  const names = [...skillFiles, ...edited].map((file) => basename(dirname(file)));
  for (const file of skillFiles) names.push(textOf(readDocument(file), "name"));
  for (const text of (await changes.committedTexts(edited)).values()) {
    names.push(textOf(parseSkillDocument(text), "name"));
  }
  return [...new Set(names.filter(Boolean).map(lookupKey))];
}

/** Searches the text of the datasets, since one that names a deleted skill can no longer be read. */
function datasetsNaming(names: string[], datasets: string[]): string[] {
  if (names.length === 0) return [];
  const spellings = names.map((name) => name.split("-").map((word) => RegExp.escape(word)).join("[-_ ]"));
  const pattern = new RegExp(`(?<![\\w-])(?:${spellings.join("|")})(?![\\w-])`, "i");
  return datasets.filter((file) => pattern.test(datasetText(file)));
}

/**
 * Returns the findings that the changes caused. A change can affect other skills through links, dependencies,
 * fixtures or manifests, so this validates the earlier tree too and compares the results.
 */
function newFindings(findings: Finding[], changes: Changes, { inspectEarlier }: Run): Promise<Finding[]> {
  const keyOf = ({ rule, severity, file, line, column, message }: Finding): string =>
    [rule, severity, file, line, column, message].join("\0");
  return changes.withEarlierTree(async (tree) => {
    const before = new Set((await inspectEarlier(tree)).map((finding) => tree.fromCopy(keyOf(finding))));
    return findings.filter((finding) => !before.has(keyOf(finding)));
  });
}

/** The files of a skill's plugin that run by themselves. Only an audit knows them. */
function pluginFilesOf(skillFile: string, abilities?: Abilities): string[] {
  const { onLoad = [], hooks = [], mcpServers = [], scripts = [] } = abilities ?? {};
  return [...[...onLoad, ...hooks, ...mcpServers].map(({ path }) => path), ...scripts]
    .filter((path) => path.startsWith("../")).map((path) => join(dirname(skillFile), path));
}

/** Returns the skills, datasets and other files that a change can affect, or the reason why it can affect all. */
async function affectedBy(changes: Changes, run: Run): Promise<Set<string> | string> {
  const { inspection, configFiles, workingFolder, open } = run;
  const { root, before } = changes.diff;
  // A setting or a link's target outside the repository is no part of the change.
  const anyInRepository = (paths: string[]): boolean => paths.some((path) => isInside(root, path));
  // A .env may set SKILLS_DIR.
  const settingsFiles = [...configFiles, ...dotEnvFiles(workingFolder)];
  const decisive = settingsFiles.find((file) => anyInRepository(changes.at(file))) ??
    before.find(({ kind }) => kind === "submodule")?.file;
  if (decisive) return `${relativePosixPath(root, decisive)} changed`;

  const mayDiffer = (path: string): boolean => !isInside(root, path) || anyInRepository(changes.at(path));
  const abilities = new Map(inspection.abilities?.map((row) => [row.file, row]));
  const isAffected = (file: string): boolean =>
    anyInRepository(changes.inSkill(dirname(file))) ||
    [file, ...pluginFilesOf(file, abilities.get(file))].some(mayDiffer);
  const skills = new Set(inspection.skillFiles.filter(isAffected));
  const skillOf = ownerFinder({ ...inspection, datasets: [] });
  const ownerOf = ownerFinder(inspection);
  const owners = new Set([
    ...skills,
    ...inspection.datasets.filter((file) => mayDiffer(file) || skills.has(skillOf(file))),
    ...datasetsNaming(await changedNames([...skills], changes), inspection.datasets),
    // Of two skills with one name or description, a change to either may be the cause.
    ...inspection.findings.flatMap(({ file, rival }) =>
      rival !== undefined && (skills.has(file) || skills.has(rival)) ? [file, rival] : []
    ),
  ]);
  const elsewhere = open.filter(({ file }) => !owners.has(ownerOf(file)));
  try {
    const caused = elsewhere.length > 0 ? await newFindings(elsewhere, changes, run) : [];
    for (const { file } of caused) owners.add(ownerOf(file));
  } catch (error) {
    return `the earlier state could not be checked (${messageOf(error).replace(/\.$/, "")})`;
  }
  // A changed file that belongs to no skill or dataset, such as a stray or deleted one, is its own owner.
  for (const file of [...changes.diff.files, ...elsewhere.map(({ file }) => file).filter(mayDiffer)]) {
    if (ownerOf(file) === file) owners.add(file);
  }
  return owners;
}

/** Says which of an inspection's skills, datasets and other files the changes can affect. */
export async function coverageSince(changes: Changes, run: Run): Promise<Coverage> {
  const affected = await affectedBy(changes, run);
  const ownerOf = ownerFinder(run.inspection);
  const covers = (file: string): boolean => typeof affected === "string" || affected.has(ownerOf(file));
  const leftOut = {
    skills: run.inspection.skillFiles.filter((file) => !covers(file)),
    datasets: run.inspection.datasets.filter((file) => !covers(file)),
    findings: run.open.filter(({ file }) => !covers(file)).length,
  };
  const everything = typeof affected === "string" ? affected : undefined;
  return { covers, since: { ref: changes.ref, everything, leftOut } };
}

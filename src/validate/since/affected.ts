/** Which skills and datasets a change can affect. */
import { basename, dirname, join } from "node:path";
import { MAX_DATASET_BYTES } from "../../eval/dataset/find.ts";
import { parseSkillDocument, readDocument, textOf } from "../../skill/document.ts";
import { linksOut } from "../../skill/files.ts";
import { SKILL_FILE } from "../../skill/folders.ts";
import { lookupKey } from "../../skill/registry.ts";
import { messageOf } from "../../support/errors.ts";
import { isInside, readText } from "../../support/files.ts";
import type { Changes } from "../../support/git.ts";
import type { Abilities } from "../audit/abilities.ts";
import { routeBetween } from "../paths.ts";
import type { Finding } from "../rule.ts";
import { unitsOf } from "../units.ts";
import type { Inspection } from "../validate.ts";
import { type EarlierTree, withEarlierTree } from "./earlier_tree.ts";
import { touchedBy } from "./touched.ts";

/** The units that a change can affect or, where that may be any, the reason. */
export type Affected = { units: Set<string> } | { everything: string };

export interface Comparison {
  changes: Changes;
  /** The files that decide what is reported, whether or not they exist. */
  settings: string[];
  /** The findings of a full run that no baseline accepts. */
  open: Finding[];
  /** Does the same run on another tree. */
  inspectAgain(tree: EarlierTree): Promise<Finding[]>;
}

/** The names that the changed skills have and had. */
async function changedNames(skillFiles: string[], changes: Changes): Promise<string[]> {
  const edited = changes.files.filter((file) => basename(file).toLowerCase() === SKILL_FILE.toLowerCase());
  const names = [...skillFiles, ...edited].map((file) => basename(dirname(file)));
  for (const file of skillFiles) names.push(textOf(readDocument(file), "name"));
  for (const file of edited) {
    names.push(textOf(parseSkillDocument(await changes.textBefore(file) ?? ""), "name"));
  }
  return [...new Set(names.filter(Boolean).map(lookupKey))];
}

/** By their text, since one that names a deleted skill no longer loads. */
function naming(names: string[], datasets: string[]): string[] {
  const spellings = names.map((name) => name.split("-").map((word) => RegExp.escape(word)).join("[-_ ]"));
  const pattern = new RegExp(`(?<![\\w-])(?:${spellings.join("|")})(?![\\w-])`, "i");
  return datasets.filter((file) => {
    try {
      return pattern.test(readText(file, MAX_DATASET_BYTES));
    } catch {
      return false; // It names nothing.
    }
  });
}

/**
 * The findings that the tree did not have before. A change reaches other skills through links, dependencies,
 * fixtures, manifests and whatever a later rule reads, so this tries it and keeps no list of the ways.
 */
function newAmong(findings: Finding[], { changes, inspectAgain }: Comparison): Promise<Finding[]> {
  const keyOf = ({ rule, severity, file, line, column, message }: Finding): string =>
    [rule, severity, file, line, column, message].join("\0");
  return withEarlierTree(changes, async (tree) => {
    const before = new Set((await inspectAgain(tree)).map((finding) => tree.here(keyOf(finding))));
    return findings.filter((finding) => !before.has(keyOf(finding)));
  });
}

/** A skill's folder, what its links lead to and, in an audit, the files of its plugin that run by themselves. */
function partsOf(skillFile: string, abilities?: Abilities): string[] {
  const folder = dirname(skillFile);
  const { onLoad = [], hooks = [], mcpServers = [], scripts = [] } = abilities ?? {};
  const ofPlugin = [...[...onLoad, ...hooks, ...mcpServers].map(({ path }) => path), ...scripts]
    .filter((path) => path.startsWith("../"));
  return [folder, skillFile, ...[...linksOut(folder), ...ofPlugin].map((path) => join(folder, path))];
}

export async function affectedBy(inspection: Inspection, comparison: Comparison): Promise<Affected> {
  const { changes, settings, open } = comparison;
  const isTouched = touchedBy(changes.files);
  const decisive = settings.find(isTouched) ?? changes.submodules[0];
  if (decisive) return { everything: `${routeBetween(changes.root, decisive)} changed` };

  // git knows nothing of what lies outside the repository.
  const mayDiffer = (path: string): boolean => !isInside(changes.root, path) || isTouched(path);
  const abilities = new Map(inspection.abilities?.map((row) => [row.file, row]));
  const skills = new Set(
    inspection.skillFiles.filter((file) => partsOf(file, abilities.get(file)).some(mayDiffer)),
  );
  const names = await changedNames([...skills], changes);
  const ownerOf = unitsOf({ ...inspection, datasets: [] });
  const unitOf = unitsOf(inspection);
  const units = new Set([
    ...skills,
    ...inspection.datasets.filter((file) => mayDiffer(file) || skills.has(ownerOf(file))),
    ...names.length > 0 ? naming(names, inspection.datasets) : [],
    ...inspection.findings.flatMap(({ file, rival }) => {
      const pair = rival === undefined ? [] : [file, rival];
      return pair.some((skill) => skills.has(skill)) ? pair : [];
    }),
  ]);
  const elsewhere = open.filter(({ file }) => !units.has(unitOf(file)));
  try {
    const caused = elsewhere.length > 0 ? await newAmong(elsewhere, comparison) : [];
    for (const { file } of caused) units.add(unitOf(file));
  } catch (error) {
    return { everything: `the earlier state could not be checked (${messageOf(error).replace(/\.$/, "")})` };
  }
  // What is neither skill nor dataset, such as a stray file, and what is gone.
  for (const file of [...changes.files, ...elsewhere.map(({ file }) => file).filter(mayDiffer)]) {
    if (unitOf(file) === file) units.add(file);
  }
  return { units };
}

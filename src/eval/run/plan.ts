/** Works out which trials a run has, and what its log must know about them. */
import { join } from "node:path";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Catalogue } from "../../routing/router.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { createRegistry } from "../../skill/registry.ts";
import { displayPath, statOrNothing } from "../../support/files.ts";
import { estimateTokens, sum } from "../../support/numbers.ts";
import { type Case, skillsNamedBy } from "../dataset/dataset.ts";
import type { Suite } from "../dataset/load.ts";
import { forbids } from "../evaluators/evaluator.ts";
import { LOG_VERSION, type RunHeader, type SkillFacts } from "../log/result.ts";
import type { EvalSettings, Trial } from "../solvers/solver.ts";
import { type FileHasher, fileHasher, hashOf, hashOfInputs } from "../trial/hash.ts";
import { promptOf } from "../trial/identity.ts";
import type { Command } from "../trial/trace.ts";
import { positionsOf, type ShardOptions } from "./shards.ts";

const REFERENCE = /^references?\/|\.md$/i;
const NOT_A_REFERENCE = /^(licen[cs]e|readme|changelog|notice)\b/i;

export interface Plan {
  header: RunHeader;
  trials: Trial[];
}

interface Inventory {
  skills: SkillFacts[];
  /** What every description, body and reference would take together. */
  tokens: number;
  hash: string;
}

export function referencesAmong(files: string[]): string[] {
  return files.filter((file) => REFERENCE.test(file) && !NOT_A_REFERENCE.test(file));
}

function inventoryOf({ registry }: Catalogue, hashOfFile: FileHasher, { runtime }: EvalSettings): Inventory {
  const skills = registry.skills.map((skill) => {
    const { name, description, body } = skill;
    const files = listSkillFiles(skill);
    const references = referencesAmong(files);
    const referenceBytes = sum(references.map((file) => statOrNothing(join(skill.folder, file))?.size ?? 0));
    const contents = files.map((file) => [file, hashOfFile(join(skill.folder, file))]);
    // Another runtime may act on front matter that we do not parse, so for it the whole SKILL.md counts.
    if (runtime) contents.push(["", hashOfFile(skill.file)]);
    return {
      facts: { name, references },
      tokens: estimateTokens(`- ${name}: ${description}\n${body}`) + Math.ceil(referenceBytes / 4),
      hash: hashOf([{ ...skill, folder: "", file: "" }, body, contents]),
    };
  });
  return {
    skills: skills.map(({ facts }) => facts),
    tokens: sum(skills.map(({ tokens }) => tokens)),
    hash: hashOf(skills.map(({ hash }) => hash)),
  };
}

/** A baseline runs without skills, so it keeps only the checks of the response. */
function baselineOf(testCase: Case, evaluators: Suite["evaluators"]): Case | undefined {
  const checks = testCase.checks.filter(({ evaluator }) => evaluators.get(evaluator)!.group === "response");
  return checks.length > 0 ? { ...testCase, checks } : undefined;
}

/** The skills that a case is about: that of its dataset, and those that its checks ask for. */
export function skillsWantedBy(
  { checks }: Case,
  { dataset, evaluators }: Omit<Suite, "catalogue">,
): string[] {
  const positive = checks.filter(({ evaluator, args }) => !forbids(evaluators.get(evaluator)!, args));
  return [...new Set([...dataset.skill ? [dataset.skill] : [], ...positive.flatMap(skillsNamedBy)])];
}

/** The commands that the checks of a trial run in its workspace. */
export function commandsOf({ testCase, evaluators, selectionOnly }: Trial): Command[] {
  if (selectionOnly) return [];
  const commands = testCase.checks.flatMap(({ evaluator, args }) =>
    evaluators.get(evaluator)!.command?.(args) ?? []
  );
  return [...new Map(commands.map((command) => [JSON.stringify(command), command])).values()];
}

/** Lists the trials of a run. A shard takes whole cases, with all of their repeats. */
export function planRun(
  suites: Suite[],
  settings: EvalSettings,
  options: ShardOptions = {},
  resumed?: RunHeader,
): Plan {
  const { shard = null } = options;
  const hashOfFile = fileHasher();
  const catalogues = new Set(suites.map(({ catalogue }) => catalogue));
  const inventories = new Map([...catalogues].map((each) => [each, inventoryOf(each, hashOfFile, settings)]));
  const all = suites.flatMap(({ dataset: { name: dataset, cases }, catalogue, evaluators }) =>
    cases.map((testCase) => {
      const { id = testCase.name, checks, expectedOutput, isTrigger = false } = testCase;
      const caseHash = hashOfInputs(testCase, hashOfFile);
      const fingerprint = hashOf([caseHash, checks, expectedOutput, inventories.get(catalogue)!.hash]);
      const selectionOnly = settings.selectionOnly ?? isTrigger;
      const first = { attempt: 1, baseline: false, fingerprint, caseHash, hashOfFile };
      return { dataset, testCase, id, catalogue, evaluators, selectionOnly, ...first };
    })
  );
  const plan = hashOf(all.map(({ dataset, testCase, fingerprint }) => [dataset, testCase.name, fingerprint]));
  const suiteOf = new Map(suites.map((suite) => [suite.dataset.name, suite]));
  const cases = positionsOf(all, plan, options, resumed).map((position) => {
    const { dataset, testCase } = all[position]!;
    const skills = settings.baseline ? skillsWantedBy(testCase, suiteOf.get(dataset)!) : undefined;
    return { dataset, name: testCase.name, position, prompt: promptOf(testCase), skills };
  });

  const noSkills = catalogueOf(createRegistry([]));
  const trials = cases.flatMap(({ position }) => {
    const { testCase, evaluators, selectionOnly } = all[position]!;
    const baselineCase = settings.baseline && !selectionOnly ? baselineOf(testCase, evaluators) : undefined;
    return Array.from({ length: settings.repeat }, (_, index): Trial[] => {
      const trial = { ...all[position]!, attempt: index + 1 };
      return baselineCase
        ? [trial, { ...trial, testCase: baselineCase, catalogue: noSkills, baseline: true }]
        : [trial];
    }).flat();
  });

  const { provider, model, judgeModel = null, select, repeat, baseline, runtime } = settings;
  const skills = [...inventories.values()].flatMap((inventory) => inventory.skills);
  const modelSelect = runtime ? "runtime" : select;
  const header: RunHeader = {
    version: LOG_VERSION,
    runtime,
    provider,
    model,
    judge_model: judgeModel,
    select: model === null ? "router" : modelSelect,
    repeat,
    baseline,
    settings: hashOf(settings),
    shard,
    ...shard && { plan, case_count: all.length },
    selection_only: settings.selectionOnly,
    cases,
    files: Object.fromEntries(suites.map(({ dataset }) => [dataset.name, displayPath(dataset.file)])),
    regraded: settings.regraded === undefined ? undefined : true,
    skills: [...new Map(skills.map((skill) => [skill.name, skill])).values()],
    everything: Object.fromEntries(
      suites.map(({ dataset, catalogue }) => [dataset.name, inventories.get(catalogue)!.tokens]),
    ),
  };
  return { header, trials };
}

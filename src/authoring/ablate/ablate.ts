/** `skills ablate`: runs a skill's cases without each of its parts, to show which parts they test. */
import { hasCommands } from "../../agent/instructions.ts";
import type { RunConfig } from "../../eval/run/config.ts";
import { dryRun } from "../../eval/run/dry_run.ts";
import { prepareOutputs, protectDatasets } from "../../eval/run/outputs.ts";
import { NO_GRANTS, type Solver } from "../../eval/solvers/solver.ts";
import { ModelError } from "../../model/model.ts";
import type { Settings } from "../../project/settings.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { LOAD_SKILL, READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { filesWithout, type Part, partsOf, type SkillParts } from "../parts.ts";
import { type FiledCase, openSkill, readOwnDatasets, tasksIn } from "../skill.ts";
import { type AuthoringConfig, type Result, SkillTester, suitesOf } from "../tester.ts";
import { expectedRuns, findEffects, type Finding } from "./search.ts";

export interface AblateConfig extends AuthoringConfig, Pick<RunConfig, "dataset" | "filter" | "outputs"> {}

export interface AblatedPart extends Part, Finding<string> {
  /** How many cases showed it to the model. */
  seenBy: number;
}

export interface Ablation {
  skill: Skill;
  solver: Solver;
  /** Those of SKILL.md. */
  lines: string[];
  parts: AblatedPart[];
  /** The names of the cases, by how they did with the whole skill. The last two kinds show nothing about it. */
  cases: Record<"passing" | "failing" | "not_loaded" | "skipped", string[]>;
  trials: number;
  cost: number;
}

export interface AblationEstimate {
  skill: Skill;
  parts: Part[];
  cases: number;
  /** If no part matters, if two do, and if each part were removed in turn. */
  calls: Record<"fewest" | "expected" | "each_in_turn", number>;
}

function prepare(name: string, config: AblateConfig, settings: Settings) {
  const { skill, registry } = openSkill(name, settings, config.includeSkills);
  const datasets = readOwnDatasets(skill, registry, config, settings);
  const cases = tasksIn(datasets);
  if (cases.length === 0) {
    throw new InputError(`${skill.name} has no case that checks its work. "agent skills draft" writes some.`);
  }
  prepareOutputs({ outputs: config.outputs, mcpConfig: config.mcpConfig });
  const sources = datasets.map(({ file }) => ({ file, registry }));
  protectDatasets(config.outputs ?? [], sources, datasets.flatMap(({ cases }) => cases));
  const divided = partsOf(skill);
  if (divided.parts.length === 0) throw new InputError(`${skill.name} has no instructions or references.`);
  return { skill, registry, cases, divided };
}

/** Throws `OverBudget` if the cost limit is reached first. */
export async function ablateSkill(name: string, config: AblateConfig, settings: Settings): Promise<Ablation> {
  const { skill, registry, cases, divided } = prepare(name, config, settings);
  await using tester = await SkillTester.open(
    { command: "ablate", skill, registry, cases },
    config,
    settings,
  );
  const ablation = await ablate(skill, divided, cases, tester);
  const { passing, failing, skipped } = ablation.cases;
  if (passing.length + failing.length > 0) return ablation;
  const cause = skipped.length > 0
    ? `Every case that loaded ${skill.name} had a skipped check, so nothing can be concluded. "agent eval" says why.`
    : `No case loaded ${skill.name}, so nothing can be concluded. "agent skills tune" improves its description.`;
  throw new ModelError("bad_reply", cause);
}

export async function ablate(
  skill: Skill,
  divided: SkillParts,
  all: FiledCase[],
  tester: SkillTester,
): Promise<Ablation> {
  const results = await tester.run(tester.copyWith(), all);
  const whole = new Map(all.map((item, at) => [item, results[at]![0]!]));
  const { passing = [], failing = [], not_loaded = [], skipped = [] } = Object.groupBy(all, (item) => {
    const result = whole.get(item)!;
    if (!tester.mayHaveLoaded(result)) return "not_loaded";
    return result.status === "pass" ? "passing" : result.status === "fail" ? "failing" : "skipped";
  });
  const runsCommands = hasCommands(skill);
  const saw = (item: FiledCase, { kind, file }: Part): boolean =>
    kind === "section" || runsCommands || !tester.solver.observes.has("tool_calls") ||
    mayHaveRead(whole.get(item)!, file);

  const findings = await findEffects({
    parts: divided.parts,
    passing,
    failing,
    saw,
    async run(removed, cases, round) {
      if (cases.length === 0) return [];
      const results = await tester.run(tester.copyWith(filesWithout(removed, divided)), cases, { round });
      return results.flat().map(({ status }) => status === "skipped" ? undefined : status === "pass");
    },
  });
  const byName = Map.groupBy(all, ({ testCase }) => testCase.name);
  const names = (cases: FiledCase[]): string[] =>
    cases.map(({ testCase: { name }, file }) =>
      byName.get(name)!.length > 1 ? `${displayPath(file)}: ${name}` : name
    );
  const parts = divided.parts.map((part, at) => {
    const { effect, neededBy, harms, unsteady } = findings[at]!;
    const seenBy = [...passing, ...failing].filter((item) => saw(item, part)).length;
    return {
      ...part,
      effect,
      neededBy: names(neededBy),
      harms: names(harms),
      unsteady: names(unsteady),
      seenBy,
    };
  });
  const cases = {
    passing: names(passing),
    failing: names(failing),
    not_loaded: names(not_loaded),
    skipped: names(skipped),
  };
  const { solver, trials, budget } = tester;
  return { skill, solver, lines: divided.lines, parts, cases, trials, cost: budget.spent };
}

/** A script, a command or a skill's own tool may read any file without a trace. */
function mayHaveRead({ files_read, transcript }: Result, file: string): boolean {
  return files_read.some((read) => read.file === file) ||
    transcript.some(({ kind, name }) => kind === "call" && name !== LOAD_SKILL && name !== READ_SKILL_FILE);
}

/** Calls no model. */
export async function estimateAblation(
  name: string,
  config: AblateConfig,
  settings: Settings,
): Promise<AblationEstimate> {
  const { skill, registry, cases, divided: { parts } } = prepare(name, config, settings);
  const catalogue = catalogueOf(registry, { cacheFolder: settings.cacheFolder });
  const datasets = suitesOf(cases, catalogue);
  const { model_calls: { agent, judge } } = await dryRun({ datasets }, NO_GRANTS);
  const callsFor = (runs: number): number => Math.round(runs * (agent + judge) / cases.length);
  const calls = {
    fewest: callsFor(expectedRuns(parts.length, cases.length, 0)),
    expected: callsFor(expectedRuns(parts.length, cases.length, Math.min(2, parts.length))),
    each_in_turn: callsFor(cases.length * (parts.length + 1)),
  };
  return { skill, parts, cases: cases.length, calls };
}

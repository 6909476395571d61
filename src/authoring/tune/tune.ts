/** `skills tune`: searches for a better description or better instructions, and saves them if asked. */
import type { RunConfig } from "../../eval/run/config.ts";
import type { Solver } from "../../eval/solvers/solver.ts";
import type { Settings } from "../../project/settings.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { whileLocked, writeAtomically } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { openSkill, readOwnDatasets, requireWritable, tasksIn } from "../skill.ts";
import { type AuthoringConfig, SkillTester } from "../tester.ts";
import { bodyMethod, tasksToTune, withBody } from "./body.ts";
import { descriptionMethod, withDescription } from "./description.ts";
import { readQueries } from "./queries.ts";
import { search, type SearchConfig, type Tuning } from "./search.ts";
import { requireEnough } from "./verdict.ts";

export interface TuneConfig extends AuthoringConfig, SearchConfig, Pick<RunConfig, "dataset"> {
  /** The default is the description. */
  part?: "description" | "body";
  /** Saves the new text, if it is better. */
  write?: boolean;
  /** The model that writes the candidates. By default, the provider's. */
  writerModel?: string;
  /** The most queries of other skills to try with each description. The default is 50. */
  neighbourQueries?: number;
}

export interface TuningReport extends Tuning {
  skill: Skill;
  part: "description" | "body";
  solver: Solver;
  writer: string;
  /** The SKILL.md without the best candidate, and with it. */
  change?: { before: string; after: string };
  /** How many queries the datasets have for other skills, and how many of them a description was tried on. */
  neighbourQueries: { tried: number; of: number };
  isWritten: boolean;
  trials: number;
  cost: number;
}

/** Throws `OverBudget` if the cost limit is reached before there is a verdict. */
export async function tuneSkill(name: string, config: TuneConfig, settings: Settings): Promise<TuningReport> {
  const { part = "description", neighbourQueries = 50, repeat } = config;
  const { skill, registry } = openSkill(name, settings, config.includeSkills);
  if (config.write) requireWritable(skill, `Leave out ${option("write")}.`);
  const isBody = part === "body";
  if (isBody && config.neighbourQueries) {
    throw new InputError(`${option("neighbourQueries")} is only for tuning a description.`);
  }
  const cases = isBody
    ? tasksToTune(tasksIn(readOwnDatasets(skill, registry, config, settings)), skill.name)
    : requireEnough(readQueries(skill, registry, config, settings), skill.name);
  await using tester = await SkillTester.open(
    { command: `tune ${part}`, skill, registry, cases },
    config,
    settings,
  );
  const writer = await tester.openWriter(config.writerModel);
  const method = isBody
    ? bodyMethod(skill, cases, tester, writer, repeat)
    : await descriptionMethod(skill, cases, tester, writer, { repeat, neighbourQueries });
  const tuning = await search(method, tester, config);

  const { best } = tuning;
  const rewrite = (text: string) =>
    isBody ? withBody(skill, method.original.text, text) : withDescription(skill, text);
  const change = best && rewrite(best.text);
  const isWritten = Boolean(config.write && best?.isGain);
  // The file is read again under the lock, so that an edit made meanwhile is not lost.
  if (isWritten) whileLocked(skill.file, () => writeAtomically(skill.file, rewrite(best!.text).after));
  const of = cases.filter(({ label }) => label === "neighbour").length;
  const { solver, trials, budget } = tester;
  return {
    ...tuning,
    skill,
    part,
    solver,
    writer: writer.name,
    change,
    isWritten,
    trials,
    cost: budget.spent,
    neighbourQueries: { tried: best ? Math.min(of, neighbourQueries) : 0, of },
  };
}

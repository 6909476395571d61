/** `skills tune`: searches for a description by which a skill is chosen more exactly, and saves it if asked. */
import type { AgentConfig, RunConfig } from "../../eval/run/config.ts";
import { commandRefused } from "../../eval/run/evaluate.ts";
import { Budget } from "../../eval/run/limits.ts";
import { openSolvers, withChosenModel } from "../../eval/run/solvers.ts";
import type { Solver } from "../../eval/solvers/solver.ts";
import { createModel } from "../../model/provider.ts";
import { requireProvider } from "../../project/model.ts";
import type { Settings } from "../../project/settings.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, whileLocked, writeAtomically } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { type AuthoringConfig, openSkill, requireWritable } from "../skill.ts";
import { Writer } from "../writer.ts";
import { readQueries } from "./queries.ts";
import { search, type SearchConfig, type Tuning } from "./search.ts";
import { DescriptionTester, rewritten } from "./tester.ts";

type RunOptions =
  & Omit<AgentConfig, "record" | "replay">
  & Pick<RunConfig, "dataset" | "concurrency" | "onResult" | "onNotice">;

export interface TuneConfig extends AuthoringConfig, SearchConfig, RunOptions {
  /** Saves the description, if it is better. */
  write?: boolean;
  /** The model that writes descriptions. By default, the provider's. */
  writerModel?: string;
}

export interface TuningReport extends Tuning {
  skill: Skill;
  solver: Solver;
  writer: string;
  /** The SKILL.md without the best candidate, and with it. */
  change?: { before: string; after: string };
  isWritten: boolean;
  cost: number;
}

/** Throws `OverBudget` if the cost limit is reached before there is a verdict. */
export async function tuneDescription(
  name: string,
  config: TuneConfig,
  settings: Settings,
): Promise<TuningReport> {
  const { variants = [], grants = {} } = config;
  if (variants.length > 1) throw new InputError("A description is tuned for one agent. Name one runtime.");
  const { skill, registry } = openSkill(name, settings, config.includeSkills);
  if (config.write) requireWritable(skill, `Leave out ${option("write")}.`);
  const queries = readQueries(skill, registry, config, settings);
  // Setup commands are refused now, so that the run does not fail after most of it has been paid for.
  const mayRunCommands = grants.commands || grants.sandbox;
  for (const { testCase: { name, setup }, file } of queries) {
    if (setup?.length && !mayRunCommands) throw commandRefused(name, displayPath(file), setup[0]!);
  }

  const provider = await requireProvider(withChosenModel(settings, config));
  const writerModel = createModel({ ...provider, model: config.writerModel ?? provider.model });
  const budget = new Budget(config.maxCost, config.price);
  const writer = new Writer(writerModel, budget, config.signal);
  await using solvers = await openSolvers(config, settings, registry.skills);
  const routing = { embedder: solvers.embedder, cacheFolder: settings.cacheFolder };
  using tester = new DescriptionTester({ skill, registry, routing, budget, run: { ...config, ...solvers } });
  const tuning = await search({ ...config, skill, queries, writer, tester, budget });

  const { best } = tuning;
  const change = best && rewritten(skill, best.description);
  const isWritten = Boolean(config.write && best?.isGain);
  // The file is read again under the lock, so that an edit made meanwhile is not lost.
  if (isWritten) {
    whileLocked(skill.file, () => writeAtomically(skill.file, rewritten(skill, best!.description).after));
  }
  const { solver } = solvers.variants[0]!;
  return { ...tuning, skill, solver, writer: writer.name, change, isWritten, cost: budget.spent };
}

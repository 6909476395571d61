import { join } from "node:path";
import { queriesAbout, type Query } from "../../authoring/tune/queries.ts";
import { rewritten } from "../../authoring/tune/rewrite.ts";
import { tune } from "../../authoring/tune/tune.ts";
import { OverBudget, Writer } from "../../authoring/writer.ts";
import { loadDatasets, NoCases } from "../../eval/dataset/load.ts";
import { Budget } from "../../eval/limits.ts";
import { createModel } from "../../model/provider.ts";
import { startTraces } from "../../observe/observers.ts";
import { datasetFilesBelow, evalsFoldersIn } from "../../project/dataset_files.ts";
import { findDatasets } from "../../project/datasets.ts";
import { requireProvider } from "../../project/model.ts";
import type { Settings } from "../../project/settings.ts";
import { toolEnvironment } from "../../project/tools.ts";
import { candidateLine, tuningJson, tuningText } from "../../report/tuning.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, whileLocked, writeAtomically } from "../../support/files.ts";
import type { EvalFlags } from "../eval/flags.ts";
import { Notices, nowAndThen, WHY_STOPPED } from "../eval/progress.ts";
import { subjectsOf } from "../eval/runtimes.ts";
import { chooseSolvers } from "../eval/solvers.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { print, remark, stderrStyle, style, warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { type AuthoringFlags, datasetsOf, openSkill, requireWritable } from "./shared.ts";

interface TuneFlags extends AuthoringFlags, Omit<EvalFlags, "model"> {
  write?: boolean;
  candidates: number;
  neighbourQueries: number;
  writerModel?: string;
  json?: boolean;
}

export async function tuneCommand(name: string, flags: TuneFlags): Promise<number> {
  const evalFlags = { ...flags, model: flags.model === undefined ? undefined : [flags.model] };
  const [subject, ...others] = subjectsOf(evalFlags);
  if (others.length > 0) throw new InputError("A description is tuned for one agent. Give --runtime once.");
  const settings = loadSettings({
    ...flags,
    model: subject!.runtime === OWN_RUNTIME ? subject!.model : undefined,
  });
  const { skill, registry } = openSkill(name, settings, flags);
  if (flags.write) requireWritable(skill, "Leave out --write.");
  const queries = readQueries(skill, registry, settings, flags);
  refuseSetup(queries, flags);
  const config = await requireProvider(settings);
  const writerModel = createModel({ ...config, model: flags.writerModel ?? config.model });
  const budget = new Budget(flags.maxCost, flags.price);

  const traces = await startTraces(settings, { passed: flags.env, skills: () => registry.skills });
  const { solvers: [solver], embedder } = await chooseSolvers(
    [subject!],
    false,
    settings,
    evalFlags,
    traces.listen,
  );
  using interrupt = watchInterrupt();
  const { signal } = interrupt;
  const notices = new Notices();
  const tell = nowAndThen();
  let runs = 0;
  const { repeat, concurrency } = flags;
  try {
    const tuning = await tune({
      skill,
      registry,
      queries,
      budget,
      writer: new Writer(writerModel, budget, signal),
      routing: { embedder, cacheFolder: join(settings.agentHome, "cache") },
      candidates: flags.candidates,
      neighbourQueries: flags.neighbourQueries,
      onCandidate: (candidate, number) => remark(candidateLine(candidate, number)),
      run: {
        solver: solver!,
        repeat,
        concurrency,
        env: toolEnvironment(settings, flags),
        signal,
        onResult: () => tell(stderrStyle.dim(`${++runs} queries run`)),
        onNotice: notices.add,
      },
    });
    notices.tell();
    const change = tuning.best && rewritten(skill, tuning.best.description);
    const isWritten = Boolean(flags.write && tuning.best?.isGain);
    if (isWritten) {
      whileLocked(
        skill.file,
        () => writeAtomically(skill.file, rewritten(skill, tuning.best!.description).after),
      );
    }
    const report = {
      ...tuning,
      skill,
      solver: solver!,
      writer: writerModel.name,
      change,
      isWritten,
      cost: budget.spent,
    };
    print(flags.json ? tuningJson(report) : await tuningText(report, style));
    return EXIT.ok;
  } catch (error) {
    if (signal.aborted) return EXIT.interrupted;
    if (!(error instanceof OverBudget)) throw error;
    warn(`${WHY_STOPPED[error.why]} There is no verdict, and nothing was changed.`);
    return EXIT.findings;
  } finally {
    await traces.close();
  }
}

/** The skill's own queries come from the datasets that `eval --skill` would run, and its neighbours' from all. */
function readQueries(
  skill: Skill,
  registry: SkillRegistry,
  settings: Settings,
  flags: TuneFlags,
): Query[] {
  const files = flags.dataset
    ? findDatasets(settings, flags).sources.map(({ file }) => file)
    : [skill.folder, settings.workingFolder].flatMap(evalsFoldersIn).flatMap(datasetFilesBelow);
  const sources = [...new Set(files)].map((file) => ({ file, registry }));
  try {
    const own = loadDatasets(sources, { skill: skill.name, onNotice: warn }).map(({ dataset }) => dataset);
    const folders = [settings.workingFolder, ...registry.skills.map(({ folder }) => folder)];
    return queriesAbout(skill, own, datasetsOf(folders, registry, files), registry);
  } catch (error) {
    if (!(error instanceof NoCases)) throw error;
    throw new InputError(
      `${skill.name} has no dataset with a case about it. "agent skills draft" writes one.`,
    );
  }
}

/** Before any call, since the query may lie in the part that runs last. */
function refuseSetup(queries: Query[], { allow = [], sandbox }: TuneFlags): void {
  const found = queries.find(({ testCase }) => testCase.setup?.length);
  if (!found || sandbox || allow.includes("commands")) return;
  throw new InputError(
    `Nothing was run. The case ${found.testCase.name} of ${displayPath(found.file)} has setup commands. ` +
      "If you trust this dataset, pass --allow commands. To confine them, pass --sandbox.",
  );
}

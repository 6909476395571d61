/** Follows each variant's run with the trials that compare it with a git ref. */
import { basename, join, posix, relative, resolve, sep } from "node:path";
import { BUNDLED_DATASETS, VERSION } from "../../project/bundled.ts";
import { type Changes, earlierProject, type EarlierTree } from "../../project/changes.ts";
import { testsOf } from "../../project/dataset_files.ts";
import type { Settings } from "../../project/settings.ts";
import { skillsByDataset, skillsUnderTest } from "../../project/skills.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { type Case, type CaseFile, writtenIn } from "../dataset/dataset.ts";
import type { LoadedSuite, Suite } from "../dataset/load.ts";
import { caseKey, type Round, type Run } from "../log/result.ts";
import { unheld } from "../log/result_log.ts";
import { standingsOf, trialsByCase } from "../summary/report.ts";
import type { RunConfig } from "./config.ts";
import { type EvalOptions, settingsOf } from "./evaluate.ts";
import { hasCustomSolver } from "./solvers.ts";
import { evaluateVariants, type ReadyVariant, type VariantOptions } from "./variants.ts";

interface Context {
  config: RunConfig;
  settings: Settings;
  changes: Changes;
  suites: LoadedSuite[];
  withCatalogues(suites: LoadedSuite[]): Suite[];
}

/** What sets a round apart from the run that it follows. */
type Side = Partial<VariantOptions> & { variants: ReadyVariant[] };

function casesDue(run: Run, round: Round): Set<string> {
  const standings = standingsOf(run);
  return new Set(run.header.cases.filter((_, at) => standings[at]!.due?.includes(round)).map(caseKey));
}

/** A fixture that is part of a skill is under test, so it is taken from the earlier tree. */
function withEarlierFixtures(
  item: Case,
  { skills }: SkillRegistry,
  changes: Changes,
  tree: EarlierTree,
): Case {
  const isOfSkill = (file: string): boolean =>
    skills.some(({ folder }) =>
      isInside(folder, file) && !testsOf(folder).some((tests) => isInside(tests, file))
    ) &&
    basename(file) !== ".env" && statOrNothing(tree.toCopy(file))?.isFile === true;
  function earlier(files: CaseFile[]): CaseFile[] {
    const copies = files.filter((file) => "from" in file);
    // A file that was deleted from a copied folder goes beside one that is left.
    const deleted = (item.sources ?? []).flatMap((folder) => {
      const left = copies.find(({ from }) => isInside(folder, from));
      if (!left) return [];
      return changes.at(folder).filter((from) => !statOrNothing(from) && isOfSkill(from))
        .map((from) => ({ from, path: posix.join(left.path, ...relative(left.from, from).split(sep)) }));
    });
    return [...files, ...deleted]
      .map((file) =>
        "from" in file && isOfSkill(file.from) ? { ...file, from: tree.toCopy(file.from) } : file
      );
  }
  return { ...item, files: earlier(item.files), hiddenFiles: item.hiddenFiles && earlier(item.hiddenFiles) };
}

/** Today's cases, on the skills that an eval would have found in the earlier tree. */
function earlierSuites({ config, settings, changes, suites }: Context, tree: EarlierTree): LoadedSuite[] {
  const project = earlierProject(settings, tree);
  const files = suites.map(({ dataset }) => tree.toCopy(dataset.file));
  const tested = skillsUnderTest(project, config.includeSkills, files);
  const registryOf = skillsByDataset(tested, project.workingFolder);
  return suites.map((suite, at) => {
    if (isInside(BUNDLED_DATASETS, suite.dataset.file)) return suite;
    const cases = suite.dataset.cases.map((item) => withEarlierFixtures(item, suite.registry, changes, tree));
    return { ...suite, registry: registryOf(files[at]!), dataset: { ...suite.dataset, cases } };
  });
}

/** Results at the ref go to a log of their own, which a later run resumes. So it repeats only what has changed. */
function reuse({ config, settings, changes }: Context, options: EvalOptions): Partial<Side> {
  // A replay costs nothing, and an edit to a program's own solver or evaluator would go unnoticed.
  if (config.replay !== undefined || config.evaluators || hasCustomSolver(config)) return {};
  const { grants: { scripts, commands, trust, sandbox }, runtime, mcp } = settingsOf(options);
  // A program may read any file of the repository, and not only those of the skills.
  const commit = (scripts || commands || trust || sandbox || runtime || mcp) && changes.diff.base;
  const address = settings.overrides.baseUrl ?? settings.env.LLM_BASE_URL;
  const key = [VERSION, settings.workingFolder, config.shard, config.toolTimeoutMs, address, commit];
  const defaultLog = { folder: join(settings.cacheFolder, "against"), key, isCache: true };
  // A failure may have come from chance or an outage, and would then excuse every later break of its case.
  return { resume: true, reusesOnlyPasses: true, defaultLog };
}

/** Gives the variant the rounds in which its cases run at the ref, and once more on each side of a difference. */
export function againstRef(variant: ReadyVariant, context: Context): ReadyVariant {
  const { config: { replay }, changes, suites, withCatalogues } = context;
  const followUp: EvalOptions["followUp"] = async (run, options, save) => {
    const { judge, judgeModel, selectionOnly, concurrency, price, allowCommands, env, signal, onNotice } =
      options;
    const shared = {
      judge,
      judgeModel,
      selectionOnly,
      concurrency,
      price,
      allowCommands,
      env,
      signal,
      onNotice,
    };

    async function runRound(round: Round, side: Side): Promise<void> {
      const due = casesDue(run, round);
      if (due.size === 0 || run.ending !== "finished") return;
      const datasets = (side.datasets ?? options.datasets).map(({ dataset, ...suite }) => {
        const cases = dataset.cases.filter(({ name }) => due.has(caseKey({ dataset: dataset.name, name })));
        return { ...suite, dataset: { ...dataset, cases } };
      });
      using locks = new DisposableStack();
      const [made] = await evaluateVariants({
        ...shared,
        baseline: false,
        repeat: run.header.repeat,
        ...side,
        datasets,
        withheld: [options.withheld, options.log, options.keep, replay, side.withheld].flatMap((paths) =>
          paths ?? []
        ),
        maxCost: (options.maxCost ?? Infinity) - run.dollarsSpent,
        onStart: (trials) => options.onStart?.({ ...trials, isResumed: false, round }),
        onResult: (result) => options.onResult?.({ ...result, round }),
        onEnd: (ended) => options.onEnd?.({ ...ended, savedIn: run.savedIn }),
      }, locks);
      for (const trial of trialsByCase(made!).flat()) {
        (run.rounds ??= []).push(save({ ...unheld(trial), round }));
      }
      run.ending = made!.ending;
      run.dollarsSpent += made!.dollarsSpent;
    }

    if (casesDue(run, "ref").size === 0) return;
    await changes.withEarlierTree(async (tree) => {
      await changes.addIgnored(tree);
      const earlier: Side = {
        variants: [{
          solver: replay === undefined ? variant.solver : variant.replayOf!(tree.toCopy(resolve(replay))),
        }],
        datasets: withCatalogues(earlierSuites(context, tree)),
        withheld: suites.flatMap(({ dataset }) => writtenIn(dataset).map(tree.toCopy)),
      };
      await runRound("ref", { ...earlier, ...reuse(context, options) });
      await runRound("rerun", { variants: [{ solver: variant.solver }] });
      await runRound("ref_rerun", earlier);
    });
  };
  return { ...variant, followUp };
}

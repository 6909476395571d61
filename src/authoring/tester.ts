/** Runs cases on temporary, edited copies of a skill. Its own folder is never touched. */
import { basename, dirname, join } from "node:path";
import type { Suite } from "../eval/dataset/load.ts";
import { ALL_EVALUATORS } from "../eval/evaluators/all.ts";
import { caseKey, type Grade } from "../eval/log/result.ts";
import type { AgentConfig, RunConfig } from "../eval/run/config.ts";
import { commandRefused, settingsOf } from "../eval/run/evaluate.ts";
import { Budget } from "../eval/run/limits.ts";
import {
  listVariants,
  needsJudge,
  openSolvers,
  runtimeNameOf,
  type Solvers,
  withChosenModel,
} from "../eval/run/solvers.ts";
import { evaluateVariants } from "../eval/run/variants.ts";
import type { Solver } from "../eval/solvers/solver.ts";
import { hashOf } from "../eval/trial/hash.ts";
import type { Entry } from "../eval/trial/trace.ts";
import { AnswerKeys } from "../eval/workspace/answer_keys.ts";
import { copyFile } from "../eval/workspace/workspace.ts";
import { ModelError } from "../model/model.ts";
import { createModel } from "../model/provider.ts";
import { testsOf } from "../project/dataset_files.ts";
import { requireProvider } from "../project/model.ts";
import type { Settings } from "../project/settings.ts";
import { catalogueOf } from "../routing/catalogue.ts";
import type { Catalogue } from "../routing/router.ts";
import { OWN_RUNTIME } from "../runtimes/table.ts";
import { linksOut, listSkillFiles } from "../skill/files.ts";
import { readSkill } from "../skill/load.ts";
import { createRegistry } from "../skill/registry.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { InputError, orNothing } from "../support/errors.ts";
import { displayPath, isInside, removeFolder, statOrNothing } from "../support/files.ts";
import { realPath } from "../support/paths.ts";
import { AuthoringLog } from "./log.ts";
import type { FiledCase } from "./skill.ts";
import { OverBudget, requireBudget, Writer } from "./writer.ts";

/** A skill's scripts need these, and they are too large to copy. */
const PACKAGE_FOLDERS = ["node_modules", ".venv"];

/** What drafting, ablation and tuning all take. One cost limit covers the model that writes and the evals. */
export interface AuthoringConfig
  extends
    Omit<AgentConfig, "record" | "replay">,
    Pick<RunConfig, "includeSkills" | "judgeModel" | "concurrency" | "maxCost" | "price" | "signal">,
    Pick<RunConfig, "onResult" | "onNotice"> {
  /** Reuses the runs and the model's replies from the last time that this command ran. */
  resume?: boolean;
}

export interface SkillCopy {
  /** Its SKILL.md. */
  file: string;
  /** Identifies its contents in the log. */
  key: string;
  /** Absent if the copy does not load. */
  catalogue?: Catalogue;
}

export type Result = Grade & { transcript: Entry[] };

interface RunOptions extends Pick<RunConfig, "selectionOnly" | "repeat" | "baseline"> {
  /** A case runs once on a copy, and that result is reused. Each later round runs it afresh. */
  round?: number;
}

interface Subject {
  /** Each command has a log of its own. */
  command: string;
  skill: Skill;
  registry: SkillRegistry;
  cases: FiledCase[];
  /** Set if cases that need a judge will be written later. */
  isJudged?: boolean;
}

export class SkillTester implements AsyncDisposable {
  /** How many runs were made, not counting those that were reused. */
  trials = 0;
  readonly budget: Budget;
  readonly solver: Solver;
  readonly log: AuthoringLog;
  readonly #root: string;

  static async open(subject: Subject, config: AuthoringConfig, settings: Settings): Promise<SkillTester> {
    const [variant, ...others] = listVariants(config);
    if (others.length > 0) throw new InputError("The result holds for one agent. Name one runtime.");
    // Setup commands are refused now, so that the run does not fail after most of it has been paid for.
    for (const { testCase: { name, setup: [command] = [] }, file } of subject.cases) {
      const mayRun = config.grants?.commands || config.grants?.sandbox;
      if (command && !mayRun) throw commandRefused(name, displayPath(file), command);
    }
    // With no model, an eval would fall back to the router.
    if (runtimeNameOf(variant!.runtime) === OWN_RUNTIME) {
      await requireProvider(withChosenModel(settings, config));
    }
    const isJudged = subject.isJudged ?? needsJudge(subject.cases.map(({ testCase }) => testCase));
    const solvers = await openSolvers(config, settings, subject.registry.skills, isJudged);
    return new SkillTester(subject, config, settings, solvers);
  }

  private constructor(
    private readonly subject: Subject,
    private readonly config: AuthoringConfig,
    private readonly settings: Settings,
    private readonly solvers: Solvers,
  ) {
    const [variant] = solvers.variants;
    const key = hashOf([subject.command, subject.skill.file, settingsOf({ ...config, ...variant! })]);
    this.log = new AuthoringLog(join(settings.agentHome, "authoring", key), config.resume);
    this.solver = variant!.solver;
    this.budget = new Budget(config.maxCost, config.price);
    this.#root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agent-skill-" }));
  }

  /** The writer shares the budget and the log. `name` is another model of the provider. */
  async openWriter(name?: string): Promise<Writer> {
    const provider = await requireProvider(withChosenModel(this.settings, this.config));
    const model = createModel({ ...provider, model: name ?? provider.model });
    return new Writer(model, this.budget, this.log, this.config.signal);
  }

  /** A copy in which these files, by their paths in the skill, have this text. Another runtime can install it. */
  copyWith(changed: Record<string, string> = {}): SkillCopy {
    const { skill, registry } = this.subject;
    const key = hashOf(changed);
    const folder = join(this.#root, key, basename(skill.folder));
    if (!statOrNothing(folder)) copySkill(this.subject, changed, folder);
    const file = join(folder, basename(skill.file));
    const copy = readSkill({ file, source: skill.source }).skill;
    if (!copy) return { file, key };
    const skills = createRegistry(
      registry.skills.map((other) => other === skill ? copy : other),
      registry.problems,
    );
    const routing = { embedder: this.solvers.embedder, cacheFolder: this.settings.cacheFolder };
    return { file, key, catalogue: catalogueOf(skills, routing) };
  }

  /** Gives the results of each case. Throws `OverBudget` at the cost limit. */
  async run(copy: SkillCopy, cases: FiledCase[], options: RunOptions = {}): Promise<Result[][]> {
    if (cases.length === 0) return [];
    const errorIn = (results: Result[]): Result | undefined =>
      results.find(({ status }) => status === "error");
    let results = await this.#evaluate(copy, cases, options);
    // An error is retried once, so that a passing fault does not end the whole command.
    if (errorIn(results)) results = await this.#evaluate(copy, cases, options);
    const error = errorIn(results);
    if (error) {
      const cause = `The case ${error.name} ended in an error twice, so nothing can be concluded.`;
      throw new ModelError("bad_reply", `${cause} ${error.reason}`);
    }
    const byCase = Map.groupBy(results, caseKey);
    return cases.map((item) => byCase.get(keyOf(item))!);
  }

  /** False if the run shows that the model never saw the skill's instructions. */
  mayHaveLoaded({ skills_loaded }: Result): boolean {
    return !this.solver.observes.has("selection") || skills_loaded.includes(this.subject.skill.name);
  }

  async #evaluate(
    copy: SkillCopy,
    cases: FiledCase[],
    { round = 0, ...options }: RunOptions,
  ): Promise<Result[]> {
    const { budget, config, log, subject: { skill } } = this;
    requireBudget(budget);
    const [run] = await evaluateVariants({
      ...config,
      ...this.solvers,
      ...options,
      datasets: suitesOf(cases, copy.catalogue!),
      withheld: [skill.file, log.folder, ...testsOf(skill.folder), ...testsOf(this.settings.workingFolder)],
      maxCost: budget.left,
      log: log.fileFor([copy.key, round, options]),
      resume: true,
      onResult: (result) => {
        this.trials++;
        config.onResult?.(result);
      },
    });
    const { trials, dollarsSpent, ending } = run!;
    budget.spent += dollarsSpent;
    if (ending === "cost_reached" || ending === "cost_unknown") throw new OverBudget(ending);
    const wanted = new Set(cases.map(keyOf));
    return trials.filter((trial) => wanted.has(caseKey(trial)))
      .map(({ readRecord, ...grade }) => ({ ...grade, transcript: readRecord().trace.transcript }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    removeFolder(this.#root);
    this.log[Symbol.dispose]();
    await this.solvers[Symbol.asyncDispose]();
  }
}

/** The copy leaves out the skill's tests, since an eval protects only the originals from the agent. */
function copySkill(
  { skill, registry, cases }: Subject,
  changed: Record<string, string>,
  folder: string,
): void {
  const nested = registry.skills.filter((other) => other !== skill && isInside(skill.folder, other.folder));
  const answerKeys = new AnswerKeys(suitesOf(cases, catalogueOf(registry)), []);
  const linked = [
    ...linksOut(skill.folder),
    ...PACKAGE_FOLDERS.filter((name) => statOrNothing(join(skill.folder, name))?.isDirectory),
  ];
  for (const path of new Set([basename(skill.file), ...listSkillFiles(skill), ...linked])) {
    const [from, to] = [join(skill.folder, path), join(folder, path)];
    const isTest = answerKeys.coversPath(realPath(from));
    if (isTest || nested.some((other) => isInside(other.folder, from))) continue;
    Deno.mkdirSync(dirname(to), { recursive: true });
    if (Object.hasOwn(changed, path)) Deno.writeTextFileSync(to, changed[path]!);
    else if (linked.includes(path) && from !== skill.file) {
      orNothing(() => Deno.symlinkSync(realPath(from), to));
    } else copyFile(from, to);
  }
}

export function suitesOf(cases: FiledCase[], catalogue: Catalogue): Suite[] {
  return [...Map.groupBy(cases, ({ file }) => file)].map(([file, items]) => ({
    dataset: { name: file, file, cases: items.map(({ testCase }) => testCase), warnings: [] },
    catalogue,
    evaluators: ALL_EVALUATORS,
  }));
}

function keyOf({ file, testCase: { name } }: FiledCase): string {
  return caseKey({ dataset: file, name });
}

/** Reads one dataset file in any format, and collects its mistakes without throwing. */
import { basename, resolve } from "node:path";
import { homeOf, owningSkillFolder, stemOf } from "../../project/dataset_files.ts";
import { isPluginCase, isWazaSuite, otherToolOf } from "../../project/other_suites.ts";
import { brokenSkill, createRegistry, withRequired } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { isRecord } from "../../support/json.ts";
import { EVALUATORS, unchecked } from "../evaluators/all.ts";
import { isPositional } from "../trial/identity.ts";
import { type Case, type Caution, type Dataset, type DatasetProblem, skillsNamedBy } from "./dataset.ts";
import { readPluginCase } from "./foreign/claude_plugin.ts";
import { foreignCasesIn } from "./foreign/case_lists.ts";
import { readEvalsJson } from "./foreign/evals_json.ts";
import { readWaza } from "./foreign/waza.ts";
import { readNative } from "./native.ts";
import { type ReadContext, Source } from "./source.ts";

export interface ReadOptions {
  /** The skill that trigger queries are about. */
  skill?: string;
  evaluators?: ReadContext["evaluators"];
  /** Text to parse instead of the file's contents. */
  text?: string;
  /** The project's folder. The default is the current directory. */
  workingFolder?: string;
}

interface ReadResult {
  /** It may be run only if there are no problems. */
  dataset: Dataset;
  problems: DatasetProblem[];
  cautions: Caution[];
}

function skillIn(folder: string, registry: SkillRegistry): string | undefined {
  const own = registry.skills.find((skill) => skill.folder === folder);
  return (own ?? registry.find(basename(folder)) ?? brokenSkill(registry, basename(folder)))?.name;
}

/** Adds a skipped check for each broken skill, or a negative check would pass only because it cannot load. */
function noteBrokenSkills({ checks }: Case, registry: SkillRegistry, owner?: string): void {
  const wanting = checks.filter(({ evaluator }) => ["SkillWasLoaded", "SkillsLoaded"].includes(evaluator));
  const named = new Set([owner ?? [], ...checks.map(skillsNamedBy)].flat());
  for (const name of named.difference(new Set(wanting.flatMap(skillsNamedBy)))) {
    const broken = registry.find(name) ? undefined : brokenSkill(registry, name);
    if (broken) checks.push(unchecked(name, `the skill does not load. ${broken.reason}`, true));
  }
}

function readCases(context: ReadContext, skill?: string): void {
  const { source, source: { file, value } } = context;
  const tool = otherToolOf(file);
  if (tool) return source.reportUnsupported([], `This is a ${tool} suite, which agent does not run.`, "");
  if (isPluginCase(file)) return readPluginCase(context);
  if (isWazaSuite(value)) return readWaza(context);
  const cases = foreignCasesIn(value);
  if (cases) readEvalsJson(context, cases, skill);
  else if (source.problems.length === 0) readNative(context);
}

export function readDataset(path: string, registry: SkillRegistry, options: ReadOptions = {}): ReadResult {
  const { evaluators = EVALUATORS, text, workingFolder = Deno.cwd() } = options;
  const file = resolve(workingFolder, path);
  const source = new Source(file, text);
  const folder = owningSkillFolder(file, workingFolder);
  const skill = folder && skillIn(folder, registry);
  const dataset: Dataset = { name: stemOf(file), file, skill, cases: [], warnings: [] };
  const home = homeOf(file, workingFolder);
  const caseNames = new Set<string>();
  const context = { source, dataset, home, workingFolder, registry, evaluators, caseNames, fixtures: [] };
  if (source.value !== undefined) readCases(context, options.skill);
  if (dataset.cases.length === 0 && source.problems.length === 0) {
    source.report([], "This dataset has no cases.", "Add one, or remove the file.");
  }
  const parts = new Set(dataset.parts);
  for (const testCase of dataset.cases) {
    noteBrokenSkills(testCase, registry, dataset.skill);
    // A folder of fixtures may also hold the suite's graders.
    testCase.files = testCase.files.filter((one) => !("from" in one && parts.has(one.from!)));
  }
  const byLine = (a: DatasetProblem, b: DatasetProblem): number => a.line - b.line;
  return { dataset, problems: source.problems.sort(byLine), cautions: source.cautions.sort(byLine) };
}

/** Gives the line at which a case starts. Positions are slow to find, so they are not read with the cases. */
export function caseLinesOf(file: string): (name: string) => number | undefined {
  const source = new Source(file);
  const { value } = source;
  const own: unknown[] = isRecord(value) && Array.isArray(value.cases) ? value.cases : [];
  const cases = foreignCasesIn(value) ?? own.map((item, index) => ({ item, path: ["cases", index] }));
  return (name) => {
    const named = cases.findIndex(({ item }) => isRecord(item) && String(item.id ?? item.name) === name);
    const index = named === -1 && isPositional(name) ? Number(/\d+$/.exec(name)) - 1 : named;
    return cases[index] && source.positionOf(cases[index].path).line;
  };
}

/** `needBundled` lists the problems that go away if the bundled skills are included. */
type Checked = Omit<ReadResult, "dataset"> & { needBundled: DatasetProblem[] };

/** Finds the problems that an eval would report. `registry` holds the project's skills and all bundled ones. */
export function checkDatasets(files: string[], registry: SkillRegistry, workingFolder: string): Checked[] {
  // By default an eval sees only the bundled skills that are required, unless there are no others.
  const own = registry.skills.filter(({ source }) => source !== "bundled");
  const required = withRequired(own, registry.find);
  const byDefault = own.length === 0 ? registry : createRegistry(required, registry.problems);
  const placeOf = ({ line, column }: DatasetProblem): string => `${line}:${column}`;
  return files.map((file) => {
    const read = (skills: SkillRegistry) => readDataset(file, skills, { workingFolder });
    const plain = read(byDefault);
    const { problems, cautions } = plain.problems.length > 0 ? read(registry) : plain;
    const places = new Set(problems.map(placeOf));
    return { problems, cautions, needBundled: plain.problems.filter((one) => !places.has(placeOf(one))) };
  });
}

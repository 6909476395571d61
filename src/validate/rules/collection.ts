/** The rules that need all the skills at once: for names, dependencies, descriptions, and the datasets that name skills. */
import type { DatasetProblem } from "../../eval/dataset/dataset.ts";
import { lookupKey } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { didYouMean } from "../../support/text.ts";
import { nearDuplicates } from "../near_duplicates.ts";
import { collectionOf, relativePosixPath } from "../paths.ts";
import { type Collection, defineRule, type Problem, type Rule, type RuleGroup } from "../rule.ts";

const duplicateName = defineRule("duplicate-name", "error", {
  summary: "Two skills in one `skills` folder have the same name.",
  explanation:
    "Only the first loads. Names that differ only in letter case, or in `_`, `-` and space, count as one.",
});

const shadowedName = defineRule("shadowed-name", "warning", {
  summary: "Skills in different `skills` folders have the same name.",
  explanation: "Whoever has both gets only the first. Identical copies, kept for different runtimes, pass.",
});

export const duplicates: RuleGroup = {
  title: "Duplicate names",
  rules: [duplicateName, shadowedName],
  *checkCollection({ entries, archives: { asArchived } }) {
    const firstAnywhere = new Map<string, Skill>();
    const firstInCollection = new Map<string, Skill>();
    for (const { skill, places } of entries) {
      const key = lookupKey(skill.name);
      const localKey = `${collectionOf(skill.folder)}\0${key}`;
      const neighbour = firstInCollection.get(localKey);
      const first = neighbour ?? firstAnywhere.get(key);
      if (!neighbour) firstInCollection.set(localKey, skill);
      if (!first) firstAnywhere.set(key, skill);
      else if (neighbour || first.description !== skill.description || first.body !== skill.body) {
        const route = relativePosixPath(asArchived(skill.folder), asArchived(first.file));
        const rule = neighbour ? duplicateName : shadowedName;
        const message = `The name "${skill.name}" is taken by ${route}.`;
        const hint = "Rename or remove one of the two.";
        yield { rule, at: places.name, rival: first.file, subject: `${skill.name}, ${route}`, message, hint };
      }
    }
  },
};

const missing = defineRule("missing-dependency", "error", {
  summary: "`requires_skills` names a skill that does not exist.",
  explanation:
    "The skill cannot be loaded without it. It is looked for among the checked skills, their siblings, " +
    "the project's skills and the bundled ones, but not in the home folder, which other people do not have.",
});

const cyclic = defineRule("dependency-cycle", "error", {
  summary: "Skills require each other in a cycle.",
  explanation: "None of them can be loaded first. Move what they share into a skill of its own.",
});

/** Walks depth first, without recursion since a chain can be long. A skill in `done` is not entered again. */
function* cyclesFrom(root: Skill, find: Collection["find"], done: Set<string>): Generator<Skill[]> {
  const chain = [{ skill: root, next: 0 }];
  const depthOf = new Map([[root.file, 0]]);
  while (chain.length > 0) {
    const step = chain.at(-1)!;
    const name = step.skill.requiresSkills[step.next++];
    if (name === undefined) {
      done.add(chain.pop()!.skill.file);
      continue;
    }
    const required = find(name);
    if (!required || done.has(required.file)) continue;
    const depth = depthOf.get(required.file);
    if (depth !== undefined) yield chain.slice(depth).map(({ skill }) => skill);
    else depthOf.set(required.file, chain.push({ skill: required, next: 0 }) - 1);
  }
}

export const dependencies: RuleGroup = {
  title: "Dependencies",
  rules: [missing, cyclic],
  *checkCollection({ entries, find, registry }) {
    const done = new Set<string>();
    const placeOf = new Map(entries.map(({ skill, places }) => [skill.file, places.requires]));
    for (const { skill, places } of entries) {
      for (const name of skill.requiresSkills.filter((name) => !find(name))) {
        const suggestion = didYouMean(name, registry().skills.map((skill) => skill.name));
        const hint = `Add that skill, or remove it from requires_skills.${suggestion}`;
        const message = `The required skill "${name}" does not exist.`;
        yield { rule: missing, at: places.requires, subject: name, message, hint };
      }
      if (skill.requiresSkills.length === 0 || done.has(skill.file)) continue;
      for (const cycle of cyclesFrom(skill, find, done)) {
        const at = placeOf.get(cycle[0]!.file) ?? places.requires;
        const subject = [...cycle, cycle[0]!].map(({ name }) => name).join(" → ");
        const message = `Skills require each other in a cycle: ${subject}.`;
        yield { rule: cyclic, at, subject, message, hint: "Remove one of these from requires_skills." };
      }
    }
  },
};

const THRESHOLD = 0.75;
const NEARLY_ALL = 0.95;

const similarDescription = defineRule("similar-description", "note", {
  summary: `Two descriptions share ${THRESHOLD * 100}% of their words or more.`,
  explanation:
    "A model sees only names and descriptions when it chooses, and a small one may confuse the two. " +
    "Lead with what sets each apart, and say when to use the other.",
});

const sameDescription = defineRule("same-description", "warning", {
  summary: `Two descriptions share ${NEARLY_ALL * 100}% of their words or more.`,
  explanation: "No model can tell the two apart. Usually one skill was copied from the other.",
});

export const similar: RuleGroup = {
  title: "Similar skills",
  rules: [sameDescription, similarDescription],
  *checkCollection({ entries }) {
    // Skills with the same name are reported by other rules, and a model never has to choose between them.
    const byName = Map.groupBy(entries, ({ skill }) => lookupKey(skill.name));
    const rivals = [...byName.values()].map(([first]) => first!).filter(({ skill }) => skill.modelInvocable);
    const texts = rivals.map(({ skill }) => `${skill.description} ${skill.whenToUse ?? ""}`);
    for (const { index, original, similarity } of nearDuplicates(texts, THRESHOLD)) {
      const { name, file } = rivals[original]!.skill;
      const rule = similarity >= NEARLY_ALL ? sameDescription : similarDescription;
      const share = Math.round(similarity * 100);
      const message = `The description shares ${share}% of its words with that of "${name}".`;
      const hint = "Say what sets this skill apart and when to use the other, or merge them.";
      yield { rule, at: rivals[index]!.places.description, rival: file, subject: name, message, hint };
    }
  },
};

const dataset = defineRule("dataset", "error", {
  summary: "`agent eval` would refuse a dataset.",
  explanation: "Datasets in `evals/` and `tests/evals/`, of the project and of each skill, are read as " +
    "`agent eval` reads them: syntax, evaluators and their arguments, skill names and fixture files.",
});

const unsupported = defineRule("dataset-unsupported", "warning", {
  summary: "Another tool's dataset holds something that `agent eval` cannot carry out.",
  explanation: "`agent eval` refuses the file, though it may be sound for the tool that it was written for.",
});

const misspeltTool = defineRule("dataset-tool", "warning", {
  summary: "A dataset misspells a tool's name.",
  explanation:
    "`ToolNotCalled` then ends in an error, and the other checks always fail. Only a near miss of a " +
    "built-in tool, or of one that a skill's code spells out, is reported.",
});

const bundledSkill = defineRule("dataset-skill", "note", {
  summary: "A dataset names a bundled skill that no skill of the project requires.",
  explanation: "`agent eval` refuses it, unless it is given `--include-skills bundled`.",
});

const doubtful = defineRule("dataset-doubt", "note", {
  summary: "A dataset may not test what its author thinks.",
  explanation:
    "YAML may cut a text at ` #`, a check names a tool that nothing has, or a prompt is still a placeholder.",
});

const USE_BUNDLED =
  "It is a bundled skill. Name one of yours, or run agent eval with --include-skills bundled.";

function asProblem(rule: Rule, { message, hint, file, line, column }: DatasetProblem): Problem {
  return { rule, at: { file, line, column }, message, hint };
}

/** The dataset reader does the checking, so that `validate` and `eval` cannot disagree. */
export const datasets: RuleGroup = {
  title: "Datasets",
  rules: [dataset, unsupported, misspeltTool, bundledSkill, doubtful],
  async checkCollection({ datasets, registry, project }) {
    if (datasets.length === 0) return [];
    const { checkDatasets } = await import("../../eval/dataset/read.ts");
    const checks = checkDatasets(datasets, registry(), project.workingFolder);
    return checks.flatMap((check) => [
      ...check.problems.map((problem) => asProblem(problem.isUnsupported ? unsupported : dataset, problem)),
      ...check.cautions.map((one) => asProblem(one.kind === "misspelt_tool" ? misspeltTool : doubtful, one)),
      ...check.needBundled.map((problem) => asProblem(bundledSkill, { ...problem, hint: USE_BUNDLED })),
    ]);
  },
};

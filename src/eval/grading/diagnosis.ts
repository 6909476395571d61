/** Works out at which stage a failed trial went wrong, from the choice of a skill to the answer. */
import { brokenSkill } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { LOAD_SKILL } from "../../tools/builtin/names.ts";
import type { Case } from "../dataset/dataset.ts";
import { listOf, quote } from "../evaluators/evaluator.ts";
import type { CheckResult, Group, Selection, Stage } from "../log/result.ts";
import type { Trial } from "../solvers/solver.ts";
import { chosenSkills, loadedSkills, type Trace, type Trouble, UNFINISHED, whyCut } from "../trial/trace.ts";

export interface Diagnosis {
  stage: Stage;
  reason: string;
  why?: Trouble["why"];
}

/** Compares the skills that were loaded with those that the case's checks expect or forbid. */
export function selectionOf({ checks }: Case, trace: Trace): Selection {
  const loaded = loadedSkills(trace);
  const [expected, forbidden] = [new Set<string>(), new Set<string>()];
  let listsEverySkill = false;
  for (const { evaluator, args, turn } of checks) {
    // A skill that one turn forbids may be right in a later one.
    if (turn && evaluator !== "SkillWasLoaded") continue;
    const name = args.skill_name as string;
    if (evaluator === "SkillNotLoaded") forbidden.add(name);
    else if (evaluator === "SkillWasLoaded") {
      const met = [name, ...args.alternatives as string[] ?? []].filter((skill) => loaded.includes(skill));
      for (const skill of met.length > 0 ? met : [name]) expected.add(skill);
    } else if (evaluator === "SkillsLoaded") {
      for (const skill of args.skill_names as string[]) expected.add(skill);
    }
    listsEverySkill ||= ["SkillWasLoaded", "SkillsLoaded", "NoSkillLoaded"].includes(evaluator);
  }
  const unasked = listsEverySkill ? chosenSkills(trace).filter((skill) => !expected.has(skill)) : [];
  return {
    right: [...expected].filter((skill) => loaded.includes(skill)),
    missed: [...expected].filter((skill) => !loaded.includes(skill)),
    wrong: loaded.filter((skill) => forbidden.has(skill) || unasked.includes(skill)),
  };
}

function cutShort(trace: Trace): Diagnosis | undefined {
  const reason = whyCut(trace);
  return reason === undefined ? undefined : { stage: "limit_reached", reason };
}

function diagnoseSelection(registry: SkillRegistry, trace: Trace, selection: Selection): Diagnosis {
  const [skill] = selection.missed;
  const wrong = listOf(selection.wrong);
  // Where a model usually chooses, an author would otherwise not know that it was never asked.
  const wasRouted = trace.select === "preselect" &&
    trace.loaded.some(({ skill, by }) => by === "router" && selection.wrong.includes(skill));
  const by = wasRouted ? ". The router chose it for its words, and the model was not asked" : "";
  if (skill === undefined) {
    return { stage: "unwanted_skill", reason: `${wrong} should not have been loaded${by}` };
  }
  const found = registry.find(skill);
  if (!found) {
    return {
      stage: "not_discovered",
      reason: `${skill} did not load: ${brokenSkill(registry, skill)?.reason}`,
    };
  }
  if (trace.observed.includes("catalogue") && !trace.offered.includes(skill)) {
    const unlisted = trace.runtime ? "the runtime did not list it" : "it was not on the router's shortlist";
    const why = found.modelInvocable ? unlisted : "it has disable-model-invocation";
    return { stage: "not_offered", reason: `${skill} was not offered to the model: ${why}` };
  }
  // The model may have asked for the skill, and been refused because of a missing requirement.
  const refused = trace.calls.find((call) =>
    call.name === LOAD_SKILL && !call.ok && JSON.stringify(call.arguments).includes(`"${skill}"`)
  );
  if (refused) return { stage: "tool_failed", reason: `${LOAD_SKILL} failed: ${quote(refused.result)}` };
  if (selection.wrong.length > 0) {
    return { stage: "other_chosen", reason: `expected ${skill}, but ${wrong} was chosen${by}` };
  }
  const shown = trace.runtime && !trace.offered.includes(skill) ? "installed" : "offered";
  const reason = `${skill} was ${shown}, but not chosen`;
  return cutShort(trace) ?? { stage: "not_chosen", reason };
}

/** The first stage at which a failed case went wrong: later failures usually follow from it. */
export function diagnose(trial: Trial, trace: Trace, checks: CheckResult[], selection: Selection): Diagnosis {
  const failure = (group: Group, stage: Stage): Diagnosis | undefined => {
    const check = checks.find((check) => check.status === "fail" && check.group === group);
    return check && { stage, reason: check.reason };
  };
  const selectionFailure = failure("selection", "not_chosen");
  // A custom selection check does not say which skills it expects.
  const namesSkills = selection.missed.length + selection.wrong.length > 0;
  if (selectionFailure && namesSkills) return diagnoseSelection(trial.catalogue.registry, trace, selection);
  if (selectionFailure) return cutShort(trace) ?? selectionFailure;
  const unread = failure("reference", "reference_unread");
  const workFailure = failure("tools", "tool_use") ?? failure("response", "answer_wrong");
  if (unread || !workFailure) return cutShort(trace) ?? unread ?? failure("budget", "over_budget")!;
  // A failed call that a later one put right is not the cause.
  const broken = trace.calls.find((call) =>
    !call.ok && call.result !== UNFINISHED && trace.calls.findLast(({ name }) => name === call.name) === call
  );
  if (broken) return { stage: "tool_failed", reason: `${broken.name} failed: ${quote(broken.result)}` };
  return cutShort(trace) ?? workFailure;
}

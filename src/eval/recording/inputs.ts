/** What a trial read, as hashes under codes such as `description:tides`. Comparing them shows whether a recorded trial is stale. */
import { basename, join } from "node:path";
import { hasCommands } from "../../agent/instructions.ts";
import { invocableSkills, MAX_NAMES } from "../../agent/listing.ts";
import { modeOf, offerSkills } from "../../agent/selection.ts";
import { searchSkillsTool } from "../../agent/skill_tools.ts";
import { filesBelow, linksOut, listSkillFiles } from "../../skill/files.ts";
import { filesForModel } from "../../tools/offer.ts";
import type { Skill } from "../../skill/skill.ts";
import { statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { option, type OptionName } from "../../support/options.ts";
import { DELEGATE, LOAD_SKILL, READ_SKILL_FILE, SEARCH_SKILLS } from "../../tools/builtin/names.ts";
import { callTool } from "../../tools/call.ts";
import { planInstall } from "../solvers/runtime/install.ts";
import { type EvalSettings, judgeModelOf, type RunningTask, type Task } from "../solvers/solver.ts";
import { hashOf, hashOfPrompts } from "../trial/hash.ts";
import type { Effects, Inputs } from "../trial/record.ts";
import { loadedSkills, StaleError, type Trace } from "../trial/trace.ts";

const SKILL_FILE = "SKILL.md";
const CHANGES_NAMED = 5;
/** These tools, and those that only list, report every skill file that they read. Any other tool may not. */
const PLAIN_TOOLS = [LOAD_SKILL, SEARCH_SKILLS, READ_SKILL_FILE, "write_file", "http_get", "http_post"];

/** The settings that shape a trial. Their values are stored as they are, so that a message can give them. */
const SETTINGS: Partial<Record<OptionName, (settings: EvalSettings) => unknown>> = {
  model: ({ model }) => model,
  select: ({ select }) => select,
  listing: ({ listing }) => listing,
  embedder: ({ embedder }) => embedder,
  mcp: ({ mcp }) => mcp,
  "runtime.command": ({ command }) => command,
  "limits.steps": ({ maxSteps }) => maxSteps,
  "limits.tokens": ({ maxTokens }) => maxTokens,
  grants: ({ grants }) => (["scripts", "commands"] as const).filter((kind) => grants[kind]).join(),
  "grants.hosts": ({ grants }) => grants.hosts.toSorted().join(),
  "grants.trust": ({ grants }) => grants.trust,
  "grants.mcp": ({ grants }) => grants.mcp,
  "grants.sandbox": ({ grants }) => grants.sandbox,
  "grants.env": ({ grants }) => grants.env?.toSorted().join(),
};

/** A code is a kind, then perhaps a colon and a name. The name of a skill's file is `SKILL/PATH`. */
export function parseCode(code: string): { kind: string; name: string; skill: string; path: string } {
  const [, kind = "", name = "", skill = "", path = ""] = /^(\w+):?(([^/]*)\/?(.*))$/s.exec(code) ?? [];
  return { kind, name, skill, path };
}

export function namesIn(inputs: Inputs, kind: string): string[] {
  return Object.keys(inputs).map(parseCode).filter((code) => code.kind === kind).map(({ name }) => name);
}

/** What is known before a trial runs: the case and the settings. */
export function givenInputs({ caseHash, settings, testCase }: Task): Inputs {
  const inputs: Inputs = { case: caseHash };
  if (testCase.user) inputs["setting:judge"] = judgeModelOf(settings);
  for (const [name, read] of Object.entries(SETTINGS)) {
    if (read(settings)) inputs[`setting:${name}`] = String(read(settings));
  }
  return inputs;
}

function descriptionInput({ name, description, whenToUse }: Skill): Inputs {
  const asListed = (text?: string): string | undefined => text?.replace(/\s+/g, " ").trim();
  return { [`description:${name}`]: hashOf([asListed(description), asListed(whenToUse)]) };
}

/** `files` are those that the instructions list. */
export function instructionsInput(skill: Skill, files = filesForModel(listSkillFiles(skill))): Inputs {
  const { name, body, requiresSkills, tools, hosts, env } = skill;
  return { [`instructions:${name}`]: hashOf([body.trim(), requiresSkills, tools, hosts, env, files]) };
}

function loadingInput(skill: Skill, { catalogue }: Task): Inputs {
  const facts: unknown[] = [skill.requiresSkills, skill.forks, skill.allowedTools, skill.modelInvocable];
  try {
    catalogue.registry.withDependencies(skill);
  } catch {
    facts.push("unmet requirement");
  }
  return { [`loading:${skill.name}`]: hashOf(facts) };
}

/** `path` may be a link that leads out of the skill, to a file or a folder. */
export function fileInput(skill: Skill, path: string, { hashOfFile }: Task, isLinkOut = false): Inputs {
  const file = join(skill.folder, path);
  const hash = isLinkOut
    ? hashOf([hashOfFile(file), filesBelow(file).map((below) => [below, hashOfFile(join(file, below))])])
    : hashOfFile(file);
  return { [`file:${skill.name}/${path === basename(skill.file) ? SKILL_FILE : path}`]: hash };
}

/**
 * The skills that today's loop would show the model for each of the trial's prompts, and those that the router
 * would load unasked. Only their names and order count, so neither our wording nor the router's scores do.
 */
export async function offersTo(task: RunningTask, { steps = [], profile }: Effects) {
  const { catalogue, settings: { select: mode, listing = "auto" }, testCase, signal } = task;
  const model = { profile: () => Promise.resolve(profile ?? { toolCalls: "native" as const }) };
  const small = mode !== "tools" && profile !== undefined && profile.toolCalls !== "native";
  const delegated = steps.flatMap((step) => "prompt" in step && step.task ? step.prompt : []);
  const own = steps.flatMap((step) => "prompt" in step && !step.task ? step.prompt : []);
  const simulated = testCase.user ? own.slice(testCase.turns.length) : [];
  const offers = [];
  for (const prompt of [...testCase.turns, ...simulated, ...delegated]) {
    const offer = await offerSkills({ mode, listing, catalogue, model, small, prompt, signal });
    const { skills = [], hinted = [] } = "candidates" in offer ? offer.candidates : {};
    offers.push({ shown: skills, hinted, routed: "routed" in offer && offer.routed ? [offer.routed] : [] });
  }
  // A model that does not load skills itself is told their names, if they are few.
  const all = invocableSkills(catalogue);
  return { offers, named: modeOf({ mode, small }) !== "tools" && all.length <= MAX_NAMES ? all : [] };
}

async function catalogueInputs(task: RunningTask, trace: Trace, effects: Effects): Promise<Inputs[]> {
  const { catalogue, settings, signal } = task;
  if (settings.embedder) {
    // A replay cannot ask for embeddings, so it cannot tell which skills matter to the ranking.
    const ranked = invocableSkills(catalogue).map(({ name, tags, category }) => [name, tags, category]);
    return [...catalogue.registry.skills.map(descriptionInput), { catalogue: hashOf(ranked) }];
  }
  const names = (skills: readonly Skill[]): string[] => skills.map(({ name }) => name);
  const { offers, named } = await offersTo(task, effects);
  const lists = offers.map(({ shown, hinted, routed }) => [shown, hinted, routed].map(names));
  const listed = trace.disclosure.catalogue > 0 ? skillsNamed(trace.offered, task) : [];
  const inputs = [...new Set([...listed, ...offers.flatMap(({ shown }) => shown)])].map(descriptionInput);

  const results = [];
  for (const call of trace.calls.filter(({ name, ok }) => name === SEARCH_SKILLS && ok)) {
    results.push((await callTool(searchSkillsTool(() => catalogue), call.arguments, { signal })).content);
  }
  const searches: Inputs = results.length > 0 ? { searches: hashOf(results) } : {};
  return [...inputs, searches, { catalogue: hashOf([lists, names(named)]) }];
}

export function skillsNamed(names: string[], { catalogue }: Task): Skill[] {
  return names.flatMap((name) => catalogue.registry.find(name) ?? []);
}

/** What our own loop read in a trial. An edit to anything else cannot have changed it. */
export async function loopInputs(task: RunningTask, trace: Trace, effects: Effects): Promise<Inputs> {
  const inputs = [givenInputs(task), { prompts: hashOfPrompts(task.testCase) }];
  inputs.push(...await catalogueInputs(task, trace, effects));
  // A skill that failed to load then may load today.
  const refused = trace.calls.filter(({ name, ok }) => !ok && (name === LOAD_SKILL || name === DELEGATE))
    .flatMap(({ arguments: args }) => isRecord(args) && args.skill_name ? String(args.skill_name) : []);
  for (const skill of skillsNamed([...loadedSkills(trace), ...refused], task)) {
    inputs.push(loadingInput(skill, task));
  }
  const ranCode = trace.calls.some(({ name }) => !PLAIN_TOOLS.includes(name) && !name.startsWith("list_"));
  const shown = new Set(effects.steps?.flatMap((step) => "load" in step ? step.load : []));
  for (const skill of skillsNamed([...shown], task)) {
    inputs.push(instructionsInput(skill));
    if (!ranCode && !hasCommands(skill)) continue;
    inputs.push(...listSkillFiles(skill).map((path) => fileInput(skill, path, task)));
    inputs.push(...linksOut(skill.folder).map((path) => fileInput(skill, path, task, true)));
  }
  for (const { skill, file } of trace.files_read) {
    inputs.push(...skillsNamed([skill], task).map((read) => fileInput(read, file, task)));
  }
  return Object.fromEntries(inputs.flatMap(Object.entries));
}

/** What another runtime read. `programs` are the project's files that its command names. */
export function runtimeInputs(task: RunningTask, trace: Trace, programs: string[]): Inputs {
  const { catalogue: { registry }, workspace: { answerKeys }, hashOfFile } = task;
  const inputs = programs.filter(statOrNothing).map((path) => ({ [`program:${path}`]: hashOfFile(path) }));
  inputs.unshift(givenInputs(task));
  const asked = JSON.stringify(trace.calls);
  const isUnsure = trace.blind_spots?.some(({ about, hides }) =>
    hides === "absence" && (about.includes("selection") || about.includes(READ_SKILL_FILE))
  );
  const mayHaveReadAll = !trace.observed.includes("selection") || isUnsure ||
    trace.calls.some(({ name }) => name === DELEGATE);
  for (const { skill, folder, files, listing } of planInstall(registry, answerKeys)) {
    inputs.push({ [`front_matter:${skill.name}`]: hashOf([listing, folder]) });
    const isUsed = mayHaveReadAll || loadedSkills(trace).includes(skill.name) || asked.includes(folder);
    if (isUsed) inputs.push(...files.map((path) => fileInput(skill, path, task)));
  }
  return Object.fromEntries(inputs.flatMap(Object.entries));
}

export type SkillPart = "description" | "front matter" | "content";

/** Whether a trial read that part of a skill. Only other runtimes depend on the front matter. */
export function dependsOn(inputs: Inputs, skill: string, part: SkillPart): boolean {
  const codes = {
    description: [`description:${skill}`],
    "front matter": [`front_matter:${skill}`],
    content: [`loading:${skill}`, `instructions:${skill}`, `file:${skill}/${SKILL_FILE}`],
  };
  return codes[part].some((code) => code in inputs);
}

function subjectOf(code: string, { testCase }: Task): string {
  const { kind, name, skill, path } = parseCode(code);
  const subjects: Record<string, string> = {
    case: `the case ${testCase.name}`,
    prompts: `the case ${testCase.name}`,
    catalogue: "the list of skills that the model sees",
    searches: `what ${SEARCH_SKILLS} finds`,
    description: `the description of the skill ${name}`,
    front_matter: `the front matter of the skill ${name}`,
    loading: `how the skill ${name} runs`,
    instructions: `the skill ${name}`,
    file: `${path === SKILL_FILE ? "" : `${path} of `}the skill ${skill}`,
  };
  return subjects[kind] ?? name;
}

/** Says how the inputs differ, apart from those of the `ignored` kinds. It is empty if they do not. */
export function describeChanges(then: Inputs, now: Inputs, task: Task, ignored: string[] = []): string {
  const codes = Object.keys({ ...now, ...then })
    .filter((code) => then[code] !== now[code] && !ignored.includes(parseCode(code).kind));
  const isSetting = (code: string): boolean => parseCode(code).kind === "setting";
  // An added or dropped input is often a side effect of an edit, so only the edits are reported if there are any.
  const isEdit = (code: string): boolean => code in then && code in now && code !== "catalogue";
  const edited = codes.filter((code) => isSetting(code) || isEdit(code));
  const changes = new Set((edited.length > 0 ? edited : codes).map((code) => {
    if (isSetting(code)) {
      const [before, after] = [then[code] ?? "not given", now[code] ?? "not given"];
      return `${option(parseCode(code).name as OptionName)} was ${before} and is now ${after}`;
    }
    if (!(code in then)) return `${subjectOf(code, task)} is new to this case`;
    return `${subjectOf(code, task)} ${code in now ? "changed" : "is no longer used"}`;
  }));
  const more = changes.size > CHANGES_NAMED ? [`and ${changes.size - CHANGES_NAMED} more`] : [];
  return [...changes.values().take(CHANGES_NAMED), ...more].join("; ");
}

export function requireSame(then: Inputs, now: Inputs, task: Task, ignored?: string[]): void {
  const changes = describeChanges(then, now, task, ignored);
  if (changes) throw new StaleError(changes);
}

import { basename, join } from "node:path";
import { hasCommands } from "../../agent/instructions.ts";
import { invocableSkills, MAX_NAMES } from "../../agent/listing.ts";
import { ModelError } from "../../model/model.ts";
import { filesBelow, linksOut, listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { option, type OptionName } from "../../support/options.ts";
import { DELEGATE, LOAD_SKILL, READ_SKILL_FILE, SEARCH_SKILLS } from "../../tools/builtin/names.ts";
import type { Withheld } from "../../tools/tool.ts";
import { hashOf, hashOfInputs } from "../hash.ts";
import type { EvalSettings, Task } from "../solver.ts";
import { planInstall } from "../solvers/runtime/install.ts";
import { loadedSkills, type Trace } from "../trace.ts";
import { TAPE_VERSION } from "./tape.ts";
import type { Witness } from "./witness.ts";

/** From the name of a thing that a run rested on to its value or hash. No path or date is part of it. */
export type Dependencies = Record<string, string>;

/** Starts the key of a case's own inputs. */
export const CASE = "the case ";

export const SEARCHES = `what ${SEARCH_SKILLS} finds`;
const LISTS = "the list of skills that the model sees";

/** These read no file of a skill without reporting it. Any other tool may. */
const TRANSPARENT_TOOL = new RegExp(
  `^(${LOAD_SKILL}|${SEARCH_SKILLS}|read_skill_file|list_\\w+|write_file|http_(get|post))$`,
);
/** tools.ts and what it may import, which shape the tools that the model is offered. */
const TOOL_SOURCE = /^(?!scripts\/).*\.[jt]s$/;

/** By their keys in a tape. */
const SETTINGS: Record<string, [name: OptionName, read: (settings: EvalSettings) => unknown]> = {
  "--model": ["model", ({ model }) => model],
  "--select": ["select", ({ select }) => select],
  "--catalogue": ["listing", ({ listing }) => listing],
  "--max-steps": ["limits.steps", ({ maxSteps }) => maxSteps],
  "--max-tokens": ["limits.tokens", ({ maxTokens }) => maxTokens],
  "--allow": [
    "grants",
    ({ grants }) => (["scripts", "commands"] as const).filter((kind) => grants[kind]).join(),
  ],
  "--allow-host": ["grants.hosts", ({ grants }) => grants.hosts.toSorted().join()],
  "--trust": ["grants.trust", ({ grants }) => grants.trust],
  "--allow mcp": ["grants.mcp", ({ grants }) => grants.mcp],
  "--sandbox": ["grants.sandbox", ({ grants }) => grants.sandbox],
  "--env": ["grants.env", ({ grants }) => grants.env?.toSorted().join()],
  "--mcp-config": ["mcp", ({ mcp }) => mcp],
  "--runtime-command": ["runtime.command", ({ command }) => command],
  EMBEDDING_MODEL: ["embedder", ({ embedder }) => embedder],
};

export function stale(why: string): ModelError {
  const message = `The recording is stale: ${why}. Run again with ${option("recordSolver")}.`;
  return new ModelError("stale_recording", message);
}

/** The cause in a message that `stale` wrote. */
export function whyStale(message: string): string {
  return /The recording is stale: (.*)\. Run again with /s.exec(message)?.[1] ?? message;
}

/** Whether a run rested on that part of a skill. Only another runtime goes by the front matter. */
export function restsOn(
  dependencies: Dependencies,
  skill: string,
  part: "description" | "front matter" | "content",
): boolean {
  return `${part === "content" ? "" : `the ${part} of `}the skill ${skill}` in dependencies;
}

/** What is known before the run. */
export function givenDependencies({ testCase, settings, hashOfFile }: Task): Dependencies {
  const given: Dependencies = { [CASE + testCase.name]: hashOfInputs(testCase, hashOfFile) };
  for (const [key, [, read]] of Object.entries(SETTINGS)) {
    if (read(settings)) given[key] = String(read(settings));
  }
  return given;
}

/**
 * What the run turned out to rest on: the descriptions that the model saw, the skills that it loaded and the
 * files that it could have read. An edit to anything else cannot have changed the run.
 */
export function skillDependencies(
  task: Task,
  trace: Trace,
  witness: Witness,
  version: number = TAPE_VERSION,
): Dependencies {
  const { catalogue: { registry }, settings, hashOfFile } = task;
  const found: Dependencies = {};
  const named = (names: string[]): Skill[] => names.flatMap((name) => registry.find(name) ?? []);
  const loaded = named(loadedSkills(trace));
  const shown = settings.embedder
    ? registry.skills
    : named(trace.disclosure.catalogue > 0 ? trace.offered : []);
  for (const { name, description, whenToUse } of [...shown, ...loaded]) {
    found[`the description of the skill ${name}`] = hashOf([description, whenToUse]);
  }
  const ranCode = trace.calls.some(({ name }) => !TRANSPARENT_TOOL.test(name));
  for (const skill of loaded) {
    const { name, body, requiresSkills, tools, hosts, env } = skill;
    const files = listSkillFiles(skill);
    found[`the skill ${name}`] = hashOf([body.trim(), requiresSkills, tools, hosts, env, files]);
    const { forks, allowedTools } = skill;
    if (version >= 4 && (forks || allowedTools)) {
      found[`how the skill ${name} runs`] = hashOf([forks, allowedTools]);
    }
    const mayHaveRead = ranCode || (version >= 4 && hasCommands(skill));
    for (const file of files.filter((file) => mayHaveRead || TOOL_SOURCE.test(file))) {
      found[`${file} of the skill ${name}`] = hashOfFile(join(skill.folder, file));
    }
    for (const link of mayHaveRead && version >= 5 ? linksOut(skill.folder) : []) {
      const path = join(skill.folder, link);
      const below = filesBelow(path).map((file) => [file, hashOfFile(join(path, file))]);
      found[`${link} of the skill ${name}`] = hashOf([hashOfFile(path), below]);
    }
  }
  for (const { skill, file } of trace.files_read) {
    found[`${file} of the skill ${skill}`] = hashOfFile(join(registry.get(skill).folder, file));
  }
  if (version < 5) return found;
  // A model that does not load skills itself is told their names.
  const names = trace.select === "tools" ? [] : invocableSkills(task.catalogue).map(({ name }) => name);
  found[LISTS] = hashOf([witness.lists, names.length <= MAX_NAMES ? names : []]);
  const searches = trace.calls.filter(({ name }) => name === SEARCH_SKILLS).map(({ result }) => result);
  if (searches.length > 0) found[SEARCHES] = hashOf(searches);
  return found;
}

/** As `skillDependencies`, for another runtime. It reads the front matter of every skill. */
export function installedDependencies(
  task: Task,
  trace: Trace,
  answerKeys: Withheld,
  version: number = TAPE_VERSION,
): Dependencies {
  const { catalogue: { registry }, hashOfFile } = task;
  const found: Dependencies = {};
  const asked = JSON.stringify(trace.calls);
  const isUnsure = trace.blind_spots?.some(({ about, hides }) =>
    hides === "absence" && (about.includes("selection") || about.includes(READ_SKILL_FILE))
  );
  const sawAll = !trace.observed.includes("selection") || isUnsure ||
    trace.calls.some(({ name }) => name === DELEGATE);
  for (const { skill, folder, files, listing, heeded } of planInstall(registry, answerKeys)) {
    found[`the front matter of the skill ${skill.name}`] = hashOf([version < 5 ? listing : heeded, folder]);
    const isUsed = sawAll || loadedSkills(trace).includes(skill.name) || asked.includes(folder);
    for (const file of isUsed ? files : []) {
      found[`${file === basename(skill.file) ? "" : `${file} of `}the skill ${skill.name}`] = hashOfFile(
        join(skill.folder, file),
      );
    }
  }
  return found;
}

function isSetting(name: string): boolean {
  return Object.hasOwn(SETTINGS, name);
}

/** What differs, in words; undefined if nothing does. With `givenOnly`, `now` holds no skills yet. */
export function describeChanges(
  then: Dependencies,
  now: Dependencies,
  givenOnly = false,
): string | undefined {
  const names = [...new Set([...Object.keys(now), ...Object.keys(then)])]
    .filter((name) => then[name] !== now[name] && (!givenOnly || name in now || isSetting(name)));
  // What is on one side only often just follows from an edit, which then is the news.
  const edited = names.filter((name) => isSetting(name) || (name in then && name in now && name !== LISTS));
  const changes = (edited.length > 0 ? edited : names).map((name) => {
    if (isSetting(name)) {
      return `${option(SETTINGS[name]![0])} was ${then[name] ?? "not given"} and is now ${
        now[name] ?? "not given"
      }`;
    }
    return `${name} ${
      !(name in then) ? "is new to this case" : name in now ? "changed" : "is no longer used"
    }`;
  });
  const more = changes.length > 5 ? [`and ${changes.length - 5} more`] : [];
  return [...changes.slice(0, 5), ...more].join("; ") || undefined;
}

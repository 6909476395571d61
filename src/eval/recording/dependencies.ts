import { join } from "node:path";
import { ModelError } from "../../model/model.ts";
import { listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { hashOf, hashOfFile, hashOfInputs } from "../hash.ts";
import { loadedSkills, type Trace } from "../trace.ts";
import type { EvalSettings, Trial } from "../trial.ts";

/** From the name of a thing that a run rested on to its value or hash. No path or date is part of it. */
export type Dependencies = Record<string, string>;

/** These read no file of a skill without reporting it. Any other tool may. */
const TRANSPARENT_TOOL = /^(load_skill|search_skills|read_skill_file|list_\w+|write_file|http_(get|post))$/;
/** tools.ts and what it may import, which shape the tools that the model is offered. */
const TOOL_SOURCE = /^(?!scripts\/).*\.[jt]s$/;

export function stale(why: string): ModelError {
  return new ModelError("stale_recording", `The recording is stale: ${why}. Run again with --record.`);
}

/** What is known before the run. */
export function givenDependencies({ testCase }: Trial, settings: EvalSettings): Dependencies {
  const { scripts, commands, trust, hosts } = settings.grants;
  const given = {
    [`the case ${testCase.name}`]: hashOfInputs(testCase),
    "--model": settings.model,
    "--select": settings.select,
    "--max-steps": settings.maxSteps,
    "--max-tokens": settings.maxTokens,
    "--allow": [scripts && "scripts", commands && "commands"].filter(Boolean).join(),
    "--allow-host": hosts.toSorted().join(),
    "--trust": trust,
    EMBEDDING_MODEL: settings.embedder,
  };
  return Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => value ? [[name, String(value)]] : []),
  );
}

/**
 * What the run turned out to rest on: the descriptions that the model saw, the skills that it loaded and the
 * files that it could have read. An edit to anything else cannot have changed the run.
 */
export function skillDependencies(
  { catalogue: { registry } }: Trial,
  trace: Trace,
  embedded: boolean,
): Dependencies {
  const found: Dependencies = {};
  const named = (names: string[]): Skill[] => names.flatMap((name) => registry.find(name) ?? []);
  const loaded = named(loadedSkills(trace));
  const shown = embedded ? registry.skills : named(trace.disclosure.catalogue > 0 ? trace.offered : []);
  for (const { name, description, whenToUse } of [...shown, ...loaded]) {
    found[`the description of the skill ${name}`] = hashOf([description, whenToUse]);
  }
  const ranCode = trace.calls.some(({ name }) => !TRANSPARENT_TOOL.test(name));
  for (const skill of loaded) {
    const { name, body, requiresSkills, tools, hosts, env } = skill;
    const files = listSkillFiles(skill);
    found[`the skill ${name}`] = hashOf([body.trim(), requiresSkills, tools, hosts, env, files]);
    for (const file of files.filter((file) => ranCode || TOOL_SOURCE.test(file))) {
      found[`${file} of the skill ${name}`] = hashOfFile(join(skill.folder, file));
    }
  }
  for (const { skill, file } of trace.filesRead) {
    found[`${file} of the skill ${skill}`] = hashOfFile(join(registry.get(skill).folder, file));
  }
  return found;
}

function isSetting(name: string): boolean {
  return /^(--|[A-Z_]+$)/.test(name);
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
  const edited = names.filter((name) => isSetting(name) || (name in then && name in now));
  const changes = (edited.length > 0 ? edited : names).map((name) => {
    if (isSetting(name)) {
      return `${name} was ${then[name] ?? "not given"} and is now ${now[name] ?? "not given"}`;
    }
    return `${name} ${
      !(name in then) ? "is new to this case" : name in now ? "changed" : "is no longer used"
    }`;
  });
  const more = changes.length > 5 ? [`and ${changes.length - 5} more`] : [];
  return [...changes.slice(0, 5), ...more].join("; ") || undefined;
}

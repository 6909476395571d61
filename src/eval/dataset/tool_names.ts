/** Lists the known tool names. A skill's source is searched for them, because its code must not run here. */
import { distance } from "fastest-levenshtein";
import { join } from "node:path";
import { filesBelow } from "../../skill/files.ts";
import type { Skill, SkillRegistry } from "../../skill/skill.ts";
import { statOrNothing, textOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { nearest } from "../../support/text.ts";
import { bareName, BUILT_IN_TOOLS, ownName } from "../../tools/builtin/names.ts";

const DECLARED_NAME = /\bname["']?\s*:\s*["'`]([\w-]{1,64})["'`]/g;
/** A tool's name may also appear as a string argument, or as a snake_case key or function name. */
const MENTIONED_NAME = /((?<=["'`])[\w-]{1,64}(?=["'`])|\b[a-z]+_\w+(?=[:(]))/g;

type Names = { declared: string[]; mentioned: Set<string> };

/** A cache, so that the skills' source is not read again for every check. */
const namesByRegistry = new WeakMap<SkillRegistry, Names>();

function toolSource({ folder }: Skill): string {
  if (!statOrNothing(join(folder, "tools.ts"))) return "";
  return filesBelow(folder).filter((path) => /^(?!scripts\/|evals\/).*\.[jt]s$/.test(path))
    .map((path) => textOrNothing(join(folder, path), LIMITS.sourceBytes) ?? "").join("\n");
}

function namesIn(registry: SkillRegistry): Names {
  if (!namesByRegistry.has(registry)) {
    const source = registry.skills.map(toolSource).join("\n");
    const all = (pattern: RegExp) => [...source.matchAll(pattern)].map(([, name]) => bareName(name!));
    const declared = [...BUILT_IN_TOOLS, ...all(DECLARED_NAME)];
    namesByRegistry.set(registry, { declared, mentioned: new Set(all(MENTIONED_NAME)) });
  }
  return namesByRegistry.get(registry)!;
}

/** Our loop's tools, and those that skills declare. */
export function toolNames(registry: SkillRegistry): string[] {
  return namesIn(registry).declared;
}

/** Whether our loop has such a tool, or a skill could bring it. */
export function isTool(written: string, registry: SkillRegistry): boolean {
  return BUILT_IN_TOOLS.includes(ownName(written)) || namesIn(registry).mentioned.has(ownName(written));
}

/** The tool that an unknown name is a misspelling of, if it is one. */
export function toolMeantBy(written: string, registry: SkillRegistry): string | undefined {
  const name = bareName(written);
  const meant = nearest(name, toolNames(registry));
  return meant !== undefined && distance(name, meant) <= 2 ? meant : undefined;
}

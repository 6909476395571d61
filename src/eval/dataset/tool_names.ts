import { distance } from "fastest-levenshtein";
import { join } from "node:path";
import type { SkillRegistry } from "../../skill/skill.ts";
import { readText } from "../../support/files.ts";
import { nearest } from "../../support/nearest.ts";
import { bareName, BUILT_IN_TOOLS } from "../../tools/builtin/names.ts";
import { LIMITS } from "../../tools/limits.ts";

const DECLARED_NAME = /\bname["']?\s*:\s*["'`]([\w-]{1,64})["'`]/g;
const namesByRegistry = new WeakMap<SkillRegistry, string[]>();

/** Read from the text, since no skill code may run here. That misses some, so only a near miss counts. */
function declaredIn(folder: string): string[] {
  try {
    const source = readText(join(folder, "tools.ts"), LIMITS.sourceBytes);
    return [...source.matchAll(DECLARED_NAME)].map(([, name]) => bareName(name!));
  } catch {
    return [];
  }
}

/** The tool that `written` is a misspelling of, if it is one. */
export function toolMeantBy(written: string, registry: SkillRegistry): string | undefined {
  const name = bareName(written);
  if (BUILT_IN_TOOLS.includes(name)) return undefined;
  if (!namesByRegistry.has(registry)) {
    namesByRegistry.set(registry, [
      ...BUILT_IN_TOOLS,
      ...registry.skills.flatMap(({ folder }) => declaredIn(folder)),
    ]);
  }
  const known = namesByRegistry.get(registry)!;
  const meant = known.includes(name) ? undefined : nearest(name, known);
  return meant !== undefined && distance(name, meant) <= 2 ? meant : undefined;
}

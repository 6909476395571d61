import { posix } from "node:path";
import type { TSchema } from "@sinclair/typebox";
import { listSkillFiles } from "../../skill/files.ts";
import { brokenSkill } from "../../skill/registry.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { didYouMean } from "../../support/text.ts";
import { MCP_PREFIX } from "../../tools/builtin/names.ts";
import type { Evaluator } from "../evaluators/evaluator.ts";
import { conform, suggest } from "./conform.ts";
import type { Check } from "./dataset.ts";
import type { Path, Source } from "./source.ts";
import { isTool, toolMeantBy } from "./tool_names.ts";

export interface ReadContext {
  source: Source;
  registry: SkillRegistry;
  evaluators: ReadonlyMap<string, Evaluator>;
  warnings: Set<string>;
}

/** A skill that failed to load is no mistake of the dataset: its cases run, and fail as "not discovered". */
export function resolveSkill({ source, registry }: ReadContext, name: string, path: Path): string {
  const skill = registry.find(name) ?? brokenSkill(registry, name);
  if (skill) return skill.name;
  const names = registry.skills.map((known) => known.name);
  const hint = didYouMean(name, names).trim() ||
    `A dataset sees the project's skills only. Bring in others with ${option("catalogue")}.`;
  source.report(path, `Unknown skill "${name}".`, hint);
  return name;
}

function resolveSkillFile(
  { source, registry }: ReadContext,
  name: string,
  written: string,
  path: Path,
): string {
  const file = posix.normalize(written.replaceAll("\\", "/"));
  const skill = registry.find(name);
  const files = skill && listSkillFiles(skill);
  if (files && !files.includes(file)) {
    const hint = files.length > 0 ? suggest(file, files) : "The skill has no files but SKILL.md.";
    source.report(path, `The skill "${name}" has no file "${written}".`, hint);
  }
  return file;
}

/** Reads `Name`, `Name: first_argument` or `Name: {arguments}`. */
export function readCheck(context: ReadContext, written: unknown, path: Path): Check[] {
  const { source, evaluators } = context;
  const entries = typeof written === "string"
    ? [[written, null] as const]
    : isRecord(written)
    ? Object.entries(written)
    : [];
  if (entries.length !== 1) {
    const hint = "Start each evaluator with a dash, and indent its arguments under its name.";
    source.report(path, "An evaluator is `Name`, `Name: value` or `Name: {arguments}`.", hint);
    return [];
  }
  const [name, value] = entries[0]!;
  const at = [...path, name];
  const evaluator = evaluators.get(name);
  if (!evaluator) {
    source.report(at, `Unknown evaluator "${name}".`, suggest(name, [...evaluators.keys()]), "key");
    return [];
  }

  const { parameters } = evaluator;
  const [first, firstSchema] = Object.entries(parameters.properties)[0]!;
  const takesMap = (firstSchema.anyOf as TSchema[] ?? [firstSchema]).some(({ type }) => type === "object");
  const isShort = value !== null &&
    (!isRecord(value) ||
      (takesMap && !Object.keys(value).some((key) => Object.hasOwn(parameters.properties, key))));
  const given = isShort ? { [first]: conform(source, firstSchema, value, at) } : value ?? {};
  if (isShort && (given as Check["args"])[first] === undefined) return [];
  const fitted = conform(source, parameters, given, at);
  if (!fitted) return [];

  // A copy, since a YAML anchor can share one map between cases.
  const args: Check["args"] = { ...fitted };
  if (typeof args.skill_name === "string") {
    args.skill_name = resolveSkill(context, args.skill_name, [...at, "skill_name"]);
    if (typeof args.file_path === "string") {
      args.file_path = resolveSkillFile(context, args.skill_name as string, args.file_path, [
        ...at,
        "file_path",
      ]);
    }
  }
  for (const key of ["skill_names", "alternatives"].filter((key) => key in args)) {
    const names = [args[key]].flat() as string[];
    args[key] = names.map((skill, index) =>
      resolveSkill(context, skill, [...at, ...isShort ? [] : [key], index])
    );
  }
  for (const key of ["tool_name", "expected_tools", "expected_trajectory"].filter((key) => key in args)) {
    for (const [index, tool] of ([args[key]].flat() as string[]).entries()) {
      // Only the run can tell what tools a server has.
      if (isTool(tool, context.registry) || tool.startsWith(MCP_PREFIX)) continue;
      const meant = toolMeantBy(tool, context.registry);
      source.caution(
        meant ? "misspelt_tool" : "unknown_tool",
        [...at, ...isShort ? [] : [key], index],
        `There is no tool "${tool}".`,
        meant ? `Did you mean "${meant}"?` : "Name a built-in tool, or one of a skill's tools.ts.",
      );
    }
  }
  const problem = evaluator.problem?.(args);
  if (problem) source.report(at, `${name} cannot use these arguments.`, problem);
  return [{ evaluator: name, args }];
}

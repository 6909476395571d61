/** Reads one check of a dataset, and makes sure that the skills, files and tools that it names exist. */
import { posix } from "node:path";
import { type TSchema, Type } from "@sinclair/typebox";
import { listSkillFiles } from "../../skill/files.ts";
import { brokenSkill } from "../../skill/registry.ts";
import { isRecord } from "../../support/json.ts";
import { option } from "../../support/options.ts";
import { didYouMean } from "../../support/text.ts";
import { MCP_PREFIX } from "../../tools/builtin/names.ts";
import { checkedLater, conform, suggest } from "./conform.ts";
import type { Check, Path } from "./dataset.ts";
import type { ReadContext } from "./source.ts";
import { isTool, toolMeantBy } from "./tool_names.ts";

export const ChecksSchema = Type.Array(checkedLater({ $ref: "#/definitions/evaluator" }), {
  description: "List the checks, and start each with a dash.",
});

/** A skill that failed to load is accepted here, so that its cases run and fail as "not discovered". */
export function resolveSkill({ source, registry }: ReadContext, name: string, path: Path): string {
  const skill = registry.find(name) ?? brokenSkill(registry, name);
  if (skill) return skill.name;
  const hint = didYouMean(name, registry.skills.map((known) => known.name)).trim() ||
    `A dataset sees the project's skills only. Bring in others with ${option("catalogue")}.`;
  source.report(path, `Unknown skill "${name}".`, hint);
  return name;
}

function resolveSkillFile(context: ReadContext, name: string, written: string, path: Path): string {
  const file = posix.normalize(written.replaceAll("\\", "/"));
  const skill = context.registry.find(name);
  const files = skill && listSkillFiles(skill);
  if (files && !files.includes(file)) {
    const hint = files.length > 0 ? suggest(file, files) : "The skill has no files but SKILL.md.";
    context.source.report(path, `The skill "${name}" has no file "${written}".`, hint);
  }
  return file;
}

function cautionIfNoTool({ source, registry }: ReadContext, name: string, path: Path): void {
  // An MCP server's tools are not known until it is started.
  if (isTool(name, registry) || name.startsWith(MCP_PREFIX)) return;
  const meant = toolMeantBy(name, registry);
  const hint = meant ? `Did you mean "${meant}"?` : "Name a built-in tool, or one of a skill's tools.ts.";
  source.caution(meant ? "misspelt_tool" : "unknown_tool", path, `There is no tool "${name}".`, hint);
}

/** Replaces skill names in `args` with the registry's. `pathOf` gives an argument's path in the file. */
function resolveNames(context: ReadContext, args: Check["args"], pathOf: (key: string) => Path): void {
  if (typeof args.skill_name === "string") {
    const skill = resolveSkill(context, args.skill_name, pathOf("skill_name"));
    args.skill_name = skill;
    if (typeof args.file_path === "string") {
      args.file_path = resolveSkillFile(context, skill, args.file_path, pathOf("file_path"));
    }
  }
  const namesIn = (key: string): string[] => [args[key] ?? []].flat() as string[];
  for (const key of ["skill_names", "alternatives"].filter((key) => key in args)) {
    args[key] = namesIn(key).map((name, index) => resolveSkill(context, name, [...pathOf(key), index]));
  }
  for (const key of ["tool_name", "expected_tools", "expected_trajectory"]) {
    namesIn(key).forEach((name, index) => cautionIfNoTool(context, name, [...pathOf(key), index]));
  }
}

/** Reads `Name`, `Name: first_argument` or `Name: {arguments}`. Returns undefined if it is malformed. */
export function readCheck(context: ReadContext, written: unknown, path: Path): Check | undefined {
  const { source, evaluators } = context;
  const asMap = typeof written === "string" ? { [written]: null } : written;
  const entries = isRecord(asMap) ? Object.entries(asMap) : [];
  if (entries.length !== 1) {
    const hint = "Start each evaluator with a dash, and indent its arguments under its name.";
    return source.report(path, "An evaluator is `Name`, `Name: value` or `Name: {arguments}`.", hint);
  }
  const [name, value] = entries[0]!;
  const at = [...path, name];
  const evaluator = evaluators.get(name);
  if (!evaluator) {
    return source.reportKey(at, `Unknown evaluator "${name}".`, suggest(name, [...evaluators.keys()]));
  }

  const { parameters } = evaluator;
  const [firstKey, first] = Object.entries(parameters.properties)[0]!;
  // A map is the first argument if that argument accepts a map and none of the keys is a parameter name.
  const takesMap = (first.anyOf as TSchema[] ?? [first]).some(({ type }) => type === "object");
  const isFirstArgument = isRecord(value)
    ? takesMap && !Object.keys(value).some((key) => Object.hasOwn(parameters.properties, key))
    : value !== null;
  const argument = isFirstArgument ? conform(source, first, value, at) : value ?? {};
  if (argument === undefined) return undefined;
  const fitted = conform(source, parameters, isFirstArgument ? { [firstKey]: argument } : argument, at);
  if (!fitted) return undefined;

  // This is a copy, since a YAML anchor can share one map between cases.
  const args = { ...fitted };
  resolveNames(context, args, (key) => isFirstArgument ? at : [...at, key]);
  const problem = evaluator.problem?.(args);
  if (problem) source.report(at, `${name} cannot use these arguments.`, problem);
  return { evaluator: name, args };
}

/** The rules for the built-in tools that a skill asks for, and for those that its `tools.ts` defines. */
import { join } from "node:path";
import type { ToolSpec } from "../../model/model.ts";
import { childrenOf, findField } from "../../skill/front_matter.ts";
import { listItems } from "../../skill/load.ts";
import { InputError, orNothing } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { BOUND_KEYWORDS } from "../../support/json_schema.ts";
import { didYouMean } from "../../support/text.ts";
import { BUILT_IN_TOOLS, ownName, RESERVED_NAMES } from "../../tools/builtin/names.ts";
import { locator, START } from "../positions.ts";
import { defineRule, type Problem, type RuleGroup } from "../rule.ts";

const MAX_PARAMETERS = 8;
const VAGUE_NAME =
  /^(.{1,2}|run|do|go|exec|execute|main|tool|handle|handler|process|helper|call|action|get|util|test|do_?(it|stuff))\d*$/i;

export const unknownTool = defineRule("unknown-tool", "warning", {
  summary: "`metadata.tools` names something that is not a built-in tool.",
  explanation: `It would not be offered. The built-in tools are \`${BUILT_IN_TOOLS.join("`, `")}\`. ` +
    "Only a near miss is reported, because other runtimes use this key too.",
});

const load = defineRule("tool-load", "error", {
  summary: "With `--tools`: `tools.ts` does not load.",
  explanation: "It is run in the isolate with nothing granted. Its default export must be a list of tools, " +
    "each with a name, a description, an object schema and a `run` function.",
});

const badSchema = defineRule("tool-schema", "error", {
  summary: "With `--tools`: a tool's `parameters` is not a valid JSON Schema.",
  explanation:
    "Providers refuse a whole request over one bad schema, and an array without `items` counts as one.",
});

const badName = defineRule("tool-name", "warning", {
  summary: "With `--tools`: a tool's name is vague or taken.",
  explanation:
    "A model picks a tool largely by its name. A verb and a noun, as in `convert_time`, work best.",
});

const notDescribed = defineRule("tool-description", "warning", {
  summary: "With `--tools`: a tool or one of its parameters is not described.",
  explanation:
    "The schema is all that a model knows about a tool. Give the meaning, the unit and an example. " +
    "A parameter with `enum` describes itself.",
});

const parameterCount = defineRule("tool-parameter-count", "note", {
  summary: `With \`--tools\`: a tool has more than ${MAX_PARAMETERS} parameters.`,
  explanation: "Each costs tokens in every request, and is one more thing for a small model to get wrong.",
});

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

/**
 * The mistakes in a JSON Schema for which providers refuse a request, or which no call could satisfy.
 * Each starts with its path in the schema.
 */
function* schemaMistakes(schema: unknown, path: string): Generator<string> {
  if (typeof schema === "boolean") return;
  if (!isRecord(schema)) return yield `${path} must be a schema, such as { type: "string" }`;
  const types = [schema.type ?? []].flat();
  for (const type of types.filter((type) => !TYPES.includes(type as string))) {
    yield `${path} has the type ${JSON.stringify(type)}, which is none of ${TYPES.join(", ")}`;
  }
  if (types.includes("array") && !("items" in schema || "prefixItems" in schema)) {
    yield `${path} is an array with no items`;
  }
  if ("enum" in schema && !(Array.isArray(schema.enum) && schema.enum.length > 0)) {
    yield `${path}.enum must be a list of values`;
  }
  for (const key of BOUND_KEYWORDS.filter((key) => key in schema && typeof schema[key] !== "number")) {
    yield `${path}.${key} must be a number`;
  }
  if ("pattern" in schema && !isPattern(schema.pattern)) yield `${path}.pattern is not a regular expression`;

  const { properties = {}, required = [] } = schema;
  if (!isRecord(properties)) return yield `${path}.properties must map names to schemas`;
  if (!Array.isArray(required)) {
    yield `${path}.required must be a list of names, on the object that holds them`;
  } else if (types.includes("object")) {
    for (const name of required.filter((name) => !Object.hasOwn(properties, name))) {
      yield `${path} requires "${name}", which is not among its properties`;
    }
  }
  for (const [name, property] of Object.entries(properties)) {
    yield* schemaMistakes(property, `${path}.${name}`);
  }
  for (const key of ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"]) {
    for (const part of [schema[key] ?? []].flat()) yield* schemaMistakes(part, `${path}.${key}`);
  }
}

function isPattern(pattern: unknown): boolean {
  return typeof pattern === "string" && orNothing(() => new RegExp(pattern, "u")) !== undefined;
}

function* checkTool({ name, description, parameters }: ToolSpec): Generator<Omit<Problem, "at">> {
  for (const mistake of schemaMistakes(parameters, "parameters")) {
    const subject = `${name}, ${mistake.split(" ")[0]}`;
    yield { rule: badSchema, subject, message: `In ${name}, ${mistake}.`, hint: "Correct the JSON Schema." };
  }
  const isTaken = RESERVED_NAMES.includes(name);
  if (isTaken || VAGUE_NAME.test(name)) {
    const fault = isTaken ? "is a built-in tool's" : "does not say what the tool does";
    const hint = "Use a verb and a noun of its own, as in convert_time.";
    yield { rule: badName, subject: name, message: `The name "${name}" ${fault}.`, hint };
  }
  if (description.trim().length < 10) {
    const hint = "Say what it does and when to use it.";
    yield { rule: notDescribed, subject: name, message: `${name} is hardly described.`, hint };
  }
  const properties = Object.entries(parameters.properties ?? {});
  const bare = properties.filter(([, value]) => !value?.description && !value?.enum).map(([key]) => key);
  if (bare.length > 0) {
    const message = `${name} has parameters with no description: ${bare.join(", ")}.`;
    const hint = "Give each a `description` with its meaning and format.";
    yield { rule: notDescribed, subject: `${name}, ${bare.join(", ")}`, message, hint };
  }
  if (properties.length > MAX_PARAMETERS) {
    const message = `${name} has ${properties.length} parameters; ${MAX_PARAMETERS} are advised at most.`;
    const hint = "Split the tool, or drop the options that have a good default.";
    yield { rule: parameterCount, subject: name, message, hint };
  }
}

async function checkToolsFile(folder: string): Promise<Problem[]> {
  const file = join(folder, "tools.ts");
  if (!statOrNothing(file)?.isFile) return [];
  const { inspectSkillTools } = await import("../../tools/skill_tools.ts");
  const { ToolSyntaxError } = await import("../../process/isolate/modules.ts");
  try {
    const tools = await inspectSkillTools({ folder });
    const text = readText(file, Infinity);
    return tools.flatMap((tool) => {
      const offset = text.search(new RegExp(`["'\`]${RegExp.escape(tool.name)}["'\`]`));
      const at = { file, ...locator(text)(Math.max(0, offset)) };
      return [...checkTool(tool)].map((problem) => ({ ...problem, at }));
    });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error instanceof ToolSyntaxError) {
      const at = { file: join(folder, error.path), ...locator(error.source)(error.offset) };
      const hint = "Correct the syntax at or just before this place.";
      return [{ rule: load, at, faultyFile: at.file, message: error.message, hint }];
    }
    const hint = "Fix it as the message says. `agent skills new NAME --tools` writes one that loads.";
    return [{ rule: load, at: { file, ...START }, faultyFile: file, message: error.message, hint }];
  }
}

export const tools: RuleGroup = {
  title: "Tools",
  rules: [unknownTool, load, badSchema, badName, notDescribed, parameterCount],
  *checkDocument({ fields }) {
    const field = findField(childrenOf(findField(fields, "metadata")), "tools");
    for (const name of listItems(field?.value).filter((name) => !BUILT_IN_TOOLS.includes(ownName(name)))) {
      const hint = didYouMean(name, BUILT_IN_TOOLS).trim();
      if (!hint) continue;
      const message = `"${name}" is not a built-in tool.`;
      yield { rule: unknownTool, at: field!.valueStart, end: field!.valueEnd, subject: name, message, hint };
    }
  },
  async checkCollection({ entries, runTools }) {
    const problems: Problem[] = [];
    for (const { skill } of runTools ? entries : []) problems.push(...await checkToolsFile(skill.folder));
    return problems;
  },
};

import { join } from "node:path";
import type { ToolSpec } from "../../model/model.ts";
import { listItems } from "../../skill/extensions.ts";
import { childrenOf, findField } from "../../skill/front_matter.ts";
import { InputError } from "../../support/errors.ts";
import { readText, statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/text.ts";
import { BUILT_IN_TOOLS, ownName, RESERVED_NAMES } from "../../tools/builtin/names.ts";
import { locator, START } from "../positions.ts";
import type { Problem, Rule, RuleGroup } from "../rule.ts";
import { schemaMistakes } from "../schema_mistakes.ts";

const MOST_PARAMETERS = 8;
const VAGUE_NAME =
  /^(.{1,2}|run|do|go|exec|execute|main|tool|handle|handler|process|helper|call|action|get|util|test|do_?(it|stuff))\d*$/i;

const unknownTool: Rule = {
  id: "unknown-tool",
  severity: "warning",
  summary: "`metadata.tools` names something that is not a built-in tool.",
  explanation:
    `It would not be offered. The built-in tools are ${
      BUILT_IN_TOOLS.map((name) => `\`${name}\``).join(", ")
    }. ` +
    "Only a near miss is reported, because other runtimes use this key too.",
};

const load: Rule = {
  id: "tool-load",
  severity: "error",
  summary: "With `--tools`: `tools.ts` does not load.",
  explanation: "It is run in the sandbox with nothing granted. Its default export must be a list of tools, " +
    "each with a name, a description, an object schema and a `run` function.",
};

const schema: Rule = {
  id: "tool-schema",
  severity: "error",
  summary: "With `--tools`: a tool's `parameters` is not a valid JSON Schema.",
  explanation:
    "Providers refuse a whole request over one bad schema, and an array without `items` counts as one.",
};

const name: Rule = {
  id: "tool-name",
  severity: "warning",
  summary: "With `--tools`: a tool's name is vague or taken.",
  explanation:
    "A model picks a tool largely by its name. A verb and a noun, as in `convert_time`, work best.",
};

const description: Rule = {
  id: "tool-description",
  severity: "warning",
  summary: "With `--tools`: a tool or one of its parameters is not described.",
  explanation:
    "The schema is all that a model knows about a tool. Give the meaning, the unit and an example. " +
    "A parameter with `enum` describes itself.",
};

const parameterCount: Rule = {
  id: "tool-parameter-count",
  severity: "note",
  summary: `With \`--tools\`: a tool has more than ${MOST_PARAMETERS} parameters.`,
  explanation: "Each costs tokens in every request, and is one more thing for a small model to get wrong.",
};

function* checkDesign(tool: ToolSpec): Generator<Omit<Problem, "at">> {
  for (const mistake of schemaMistakes(tool.parameters, "parameters")) {
    yield { rule: schema, message: `In ${tool.name}, ${mistake}.`, hint: "Correct the JSON Schema." };
  }
  const isTaken = RESERVED_NAMES.includes(tool.name);
  if (isTaken || VAGUE_NAME.test(tool.name)) {
    const message = `The name "${tool.name}" ${
      isTaken ? "is a built-in tool's" : "does not say what the tool does"
    }.`;
    yield { rule: name, message, hint: "Use a verb and a noun of its own, as in convert_time." };
  }
  if (tool.description.trim().length < 10) {
    yield {
      rule: description,
      message: `${tool.name} is hardly described.`,
      hint: "Say what it does and when to use it.",
    };
  }
  const parameters = Object.entries(
    (tool.parameters.properties ?? {}) as Record<string, Record<string, unknown> | null>,
  );
  const bare = parameters.filter(([, value]) => !value?.description && !value?.enum).map(([key]) => key);
  if (bare.length > 0) {
    const message = `${tool.name} has parameters with no description: ${bare.join(", ")}.`;
    yield { rule: description, message, hint: "Give each a `description` with its meaning and format." };
  }
  if (parameters.length > MOST_PARAMETERS) {
    const message =
      `${tool.name} has ${parameters.length} parameters; ${MOST_PARAMETERS} are advised at most.`;
    yield {
      rule: parameterCount,
      message,
      hint: "Split the tool, or drop the options that have a good default.",
    };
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
      return [...checkDesign(tool)].map((problem) => ({ ...problem, at }));
    });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error instanceof ToolSyntaxError) {
      const at = { file: join(folder, error.path), ...locator(error.source)(error.offset) };
      return [{
        rule: load,
        at,
        message: error.message,
        hint: "Correct the syntax at or just before this place.",
      }];
    }
    const hint = "Fix it as the message says. `agent skills new NAME --tools` writes one that loads.";
    return [{ rule: load, at: { file, ...START }, message: error.message, hint }];
  }
}

export const tools: RuleGroup = {
  title: "Tools",
  rules: [unknownTool, load, schema, name, description, parameterCount],
  *checkDocument({ fields }) {
    const field = findField(childrenOf(findField(fields, "metadata")), "tools");
    for (const name of listItems(field?.value)) {
      if (BUILT_IN_TOOLS.includes(ownName(name))) continue;
      const hint = didYouMean(name, BUILT_IN_TOOLS).trim();
      if (hint) {
        yield {
          rule: unknownTool,
          at: field!.valueStart,
          end: field!.valueEnd,
          message: `"${name}" is not a built-in tool.`,
          hint,
        };
      }
    }
  },
  async checkCollection({ entries, runTools }) {
    const problems: Problem[] = [];
    for (const { skill } of runTools ? entries : []) problems.push(...await checkToolsFile(skill.folder));
    return problems;
  },
};

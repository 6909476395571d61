import { dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { loadRegistry } from "../skill/load.ts";
import { lookupKey } from "../skill/registry.ts";
import { defaultRoots } from "../skill/roots.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { isInside, writeAtomically } from "../support/files.ts";
import { oneLine } from "../support/terminal_text.ts";

const NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/;
const MAX_DESCRIPTION_LENGTH = 1024;

const TOOLS =
  `// This runs isolated from files and the network. The second argument of \`run\`, ctx, is the only way out:
// fetch (declared hosts), env (declared variables), readFile, writeFile, complete and call.
export default [{
  name: "count_words",
  description: "Count the words in a text. Use for any question about a text's length.",
  parameters: {
    type: "object",
    properties: { text: { type: "string", description: "The text to count" } },
    required: ["text"],
  },
  run: ({ text }: { text: string }) => ({ words: text.match(/\\S+/g)?.length ?? 0 }),
}];
`;

export interface NewSkillOptions {
  /** The folder to create the skill in. By default, `skills`. */
  dir?: string;
  description?: string;
  /** Adds a `tools.ts`. */
  tools?: boolean;
  /** Where the user's own skills are, to warn of one with the same name. */
  homeFolder?: string;
}

export interface NewSkill {
  folder: string;
  files: string[];
  /** An existing skill whose name conflicts with the new one. Bundled skills do not count, as they are overridden. */
  namesake?: Skill;
}

/** Writes a skill and a dataset for the author to fill in. It never overwrites anything. */
export function newSkill(name: string, options: NewSkillOptions = {}): NewSkill {
  checkName(name);
  const description = oneLine(options.description ?? "");
  if ([...description].length > MAX_DESCRIPTION_LENGTH) {
    throw new InputError(`The description is over ${MAX_DESCRIPTION_LENGTH} characters. Shorten it.`);
  }
  const folder = join(options.dir ?? "skills", name);
  const files = {
    [join(folder, "SKILL.md")]: instructions(name, description, options.tools),
    ...options.tools && { [join(folder, "tools.ts")]: TOOLS },
    [join(folder, "evals", `${name}.yaml`)]: dataset(name),
  };
  const namesake = findSameName(name, folder, options.homeFolder);
  createFolder(folder);
  try {
    for (const [path, content] of Object.entries(files)) writeAtomically(path, content);
  } catch (error) {
    // A partly written folder would make a retry fail.
    Deno.removeSync(folder, { recursive: true });
    throw error;
  }
  return { folder, files: Object.keys(files), namesake };
}

function checkName(name: string): void {
  if (NAME.test(name)) return;
  const suggestion = name.toLowerCase().replace(/[^a-z\d]+/g, "-").slice(0, 64).replace(/^-|-$/g, "") ||
    "my-skill";
  throw new InputError(
    `A skill's name is up to 64 lower-case letters and digits, joined by single hyphens. Try "${suggestion}".`,
  );
}

function findSameName(name: string, folder: string, homeFolder?: string): Skill | undefined {
  const roots = defaultRoots({ workingFolder: Deno.cwd(), homeFolder });
  if (!roots.some(({ path }) => isInside(path, resolve(folder)))) return undefined;
  // The registry's `find` is not used, because it also matches folder names.
  return loadRegistry(roots).skills.find((skill) => lookupKey(skill.name) === name);
}

function createFolder(folder: string): void {
  try {
    Deno.mkdirSync(dirname(folder), { recursive: true });
    Deno.mkdirSync(folder);
  } catch (error) {
    throw new InputError(
      error instanceof Deno.errors.AlreadyExists
        ? `${folder} already exists, or a file is in its way. Choose another name or folder.`
        : `Cannot create ${folder}: ${messageOf(error)}`,
    );
  }
}

/** Quoted wherever a YAML 1.1 reader would see a number, a date or "no". */
function scalar(text: string): string {
  return stringify(text, { lineWidth: 0, version: "1.1", blockQuote: false }).trimEnd();
}

function instructions(name: string, description: string, withTools?: boolean): string {
  const topic = name.replaceAll("-", " ");
  return `---
name: ${scalar(name)}
description: ${scalar(description || `Helps with ${topic}. Use when the user asks about ${topic}.`)}
---

# ${topic[0]!.toUpperCase()}${topic.slice(1)}

1. Work out what the user needs. Ask only for what you cannot do without.
2. ${withTools ? "Call `count_words` when the length of a text matters." : "Do the task, one step at a time."}
3. Answer briefly, with the result first.
`;
}

function dataset(name: string): string {
  return `name: ${scalar(name)}
cases:
  # Write several requests as people would really type them, without the skill's name.
  - name: does_its_job
    inputs: "<fill in: a request that this skill is for>"
    evaluators:
      - SkillWasLoaded: ${scalar(name)}
      - ResponseContains: "<fill in: something that only a right answer says>"
  - name: stays_out_of_a_near_miss
    inputs: "<fill in: a request that sounds similar, but needs another skill or none>"
    evaluators:
      - SkillNotLoaded: ${scalar(name)}
`;
}

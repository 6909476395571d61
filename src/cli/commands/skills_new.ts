import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { loadRegistry } from "../../skill/load.ts";
import { lookupKey } from "../../skill/registry.ts";
import { defaultRoots } from "../../skill/roots.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, isInside, writeAtomically } from "../../support/files.ts";
import { plain } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { print, remark, warn } from "../output.ts";
import { scaffold } from "./skills_scaffold.ts";

const NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/;
const MAX_DESCRIPTION_LENGTH = 1024;

export function skillsNewCommand(
  name: string,
  flags: { dir?: string; tools?: boolean; description?: string },
): number {
  checkName(name);
  const description = plain(flags.description ?? "").replace(/\s+/g, " ").trim() || undefined;
  if ([...description ?? ""].length > MAX_DESCRIPTION_LENGTH) {
    throw new InputError(`The description is over ${MAX_DESCRIPTION_LENGTH} characters. Shorten it.`);
  }
  const folder = join(flags.dir ?? "skills", name);
  const namesake = rivalOf(name, resolve(folder));
  createFolder(folder);
  const files = scaffold(name, description, flags.tools ?? false);
  try {
    for (const [path, content] of Object.entries(files)) writeAtomically(join(folder, path), content);
  } catch (error) {
    // Half a skill would stand in the way of the next try.
    Deno.removeSync(folder, { recursive: true });
    throw error;
  }
  for (const path of Object.keys(files)) print(plain(join(folder, path)));
  if (namesake) warn(`${displayPath(namesake.file)} has this name too, and only one of the two will load.`);

  const quoted = /^[\w./\\:-]+$/.test(folder) ? folder : `"${plain(folder)}"`;
  const from = flags.dir === undefined ? "" : ` --skills-dir ${quoted}`;
  remark(`\nWrite the instructions and the cases, then:\n  agent validate --strict ${quoted}`);
  if (flags.tools) remark(`  agent skills call ${name} count_words text="one two"${from}`);
  remark(`  agent eval --dataset ${name}${from}`);
  return EXIT.ok;
}

/** A skill of the same name that would be loaded together with one in `folder`. A bundled one just gives way. */
function rivalOf(name: string, folder: string): Skill | undefined {
  const roots = defaultRoots({ workingFolder: Deno.cwd(), homeFolder: homedir() });
  if (!roots.some(({ path }) => isInside(path, folder))) return undefined;
  // `find` would also take a skill of another name in a folder of this one.
  return loadRegistry(roots).skills.find((skill) => lookupKey(skill.name) === name);
}

function checkName(name: string): void {
  if (NAME.test(name)) return;
  const suggestion = name.toLowerCase().replace(/[^a-z\d]+/g, "-").slice(0, 64).replace(/^-|-$/g, "") ||
    "my-skill";
  throw new InputError(
    `A skill's name is up to 64 lower-case letters and digits, joined by single hyphens. Try "${suggestion}".`,
  );
}

/** Fails if anything is there already, so nothing is ever overwritten. */
function createFolder(folder: string): void {
  try {
    Deno.mkdirSync(dirname(folder), { recursive: true });
    Deno.mkdirSync(folder);
  } catch (error) {
    throw new InputError(
      error instanceof Deno.errors.AlreadyExists
        ? `${folder} already exists, or a file is in its way. Choose another name or --dir.`
        : `Cannot create ${folder}: ${messageOf(error)}`,
    );
  }
}

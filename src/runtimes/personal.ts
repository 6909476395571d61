/** The user's own set-up of a runtime. It is only ever read. */
import { basename, relative } from "node:path";
import { loadRegistry } from "../skill/load.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { isInside, readText, statOrNothing } from "../support/files.ts";

const MAX_SETTINGS_BYTES = 5 * 2 ** 20;

export interface PersonalSkill {
  name: string;
  file: string;
}

const skillsByFolders = new Map<string, PersonalSkill[]>();

/** Those that do not load here are included, since another runtime may take them. */
export function personalSkills(folders: string[]): PersonalSkill[] {
  const key = folders.join("\n");
  if (!skillsByFolders.has(key)) {
    const { skills, problems } = loadRegistry(folders.map((path) => ({ path, source: "home" })));
    const others = problems.map(({ file }) => ({ name: basename(file.replace(/[\\/][^\\/]*$/, "")), file }));
    skillsByFolders.set(key, [...skills.map(({ name, file }) => ({ name, file })), ...others]);
  }
  return skillsByFolders.get(key)!;
}

/** Empty if there is no such file. */
export function readSettings(file: string, parse: (text: string) => unknown): Record<string, unknown> {
  try {
    const text = statOrNothing(file) ? readText(file, MAX_SETTINGS_BYTES) : "";
    return text.trim() === "" ? {} : { ...parse(text) as object };
  } catch (error) {
    // A parser may quote the file, which can hold a key.
    throw new InputError(`${file} cannot be read: ${messageOf(error).split(/["\n]/)[0]} Repair it.`);
  }
}

/** One caveat for each of these files that has any text. */
export function unavoidable(runtime: string, home: string, files: string[]): string[] {
  return files.filter((file) => statOrNothing(file)?.size).map((file) =>
    `${runtime} also read your ${
      isInside(home, file) ? `~/${relative(home, file)}` : basename(file)
    }, which it cannot be told to leave out.`
  );
}

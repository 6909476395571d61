/** Works out which of the skills' files an agent has read, from the paths and the output of its calls. */
import { basename, join, relative, resolve } from "node:path";
import { isInside, textOrNothing } from "../../../support/files.ts";
import { realPath } from "../../../support/paths.ts";
import type { Installed } from "./install.ts";

const MAX_FILE_BYTES = 2 * 2 ** 20;
/** Only the top of a file is compared, since a long file is often read in parts. */
const LINES_COMPARED = 20;
/** Shorter lines, such as a fence or a rule, are in any file. */
const SHORTEST_LINE = 8;

/** A search or a glob may print any skill without naming it. */
const SEARCHES = /\b(search_files|e?grep|rg|ag|find|Select-String)\b|[*?]/;

/** A file of a skill, by its path from the skill's folder. */
export type Read = { of: Installed; file: string };

export const isSkillFile = ({ of, file }: Read): boolean => file === basename(of.skill.file);

function linesOf(text: string): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim()).filter(Boolean);
  const long = lines.filter(({ length }) => length >= SHORTEST_LINE);
  return long.length > 0 ? long : lines;
}

function textOf(read: Read): string {
  // The front matter is no sign of loading, because the model was shown most of it anyway.
  if (isSkillFile(read)) return read.of.skill.body;
  return textOrNothing(join(read.of.skill.folder, read.file), MAX_FILE_BYTES) ?? "";
}

export class SkillReads {
  readonly #lines = new Map<string, string[]>();

  /** `root` is the folder that holds the skills. */
  constructor(private readonly root: string, private readonly skills: Installed[]) {}

  /** A runtime may call a skill by its own name, or by the name of its folder. */
  named(name: unknown): Installed | undefined {
    const bare = String(name).replace(/^\//, "");
    return this.skills.find(({ skill }) => skill.name === bare) ??
      this.skills.find(({ folder }) => folder === bare);
  }

  at(workingFolder: string, path: string): Read | undefined {
    const real = realPath(resolve(workingFolder, path));
    if (!isInside(this.root, real)) return undefined;
    const [folder, ...rest] = relative(this.root, real).split(/[\\/]/);
    const of = this.skills.find((installed) => installed.folder === folder);
    return of && { of, file: rest.join("/") };
  }

  /**
   * The files whose text a command printed. Its output is better evidence than the command itself, which may hold
   * a glob, depend on a working folder, or only list the file.
   */
  printedBy(command: string, output: string, loaded: string[]): { read: Read[]; partlyRead: Read[] } {
    const said = `${command}\n${output}`;
    const mayReachAll = SEARCHES.test(command);
    const shownOf = (lines: string[]): string[] => lines.filter((line) => output.includes(line));
    const isInReach = ({ skill: { name }, folder }: Installed): boolean =>
      mayReachAll || loaded.includes(name) || mentions(said, folder) || mentions(output, name);
    const shown = this.skills.filter(isInReach).flatMap((of) => of.files.map((file) => ({ of, file })))
      .filter((file) => shownOf(this.#linesIn(file)).length > 0);
    const read = shown.filter((file) => {
      const top = this.#linesIn(file).slice(0, LINES_COMPARED);
      const isMostlyShown = shownOf(top).length * 2 > top.length;
      if (isSkillFile(file)) return isMostlyShown && pointsTo(file, command, output);
      return mentions(said, basename(file.file)) || (isMostlyShown && /[*?]/.test(command));
    });
    // Skills often share lines from one template, so a line of a file that was read says nothing about other files.
    const explained = new Set(read.flatMap((file) => this.#linesIn(file)));
    const partlyRead = shown.filter((file) => mayReachAll || pointsTo(file, command, output))
      .filter((file) => shownOf(this.#linesIn(file)).some((line) => !explained.has(line)));
    return { read, partlyRead };
  }

  #linesIn(read: Read): string[] {
    return this.#lines.getOrInsertComputed(`${read.of.folder}/${read.file}`, () => linesOf(textOf(read)));
  }
}

/** Whether the command or its output points to this skill. */
function pointsTo({ of, file }: Read, command: string, output: string): boolean {
  return mentions(command, of.folder) || output.includes(`${of.folder}/${file}`) ||
    linesOf(output).some((line) => /^name:/.test(line) && mentions(line, of.skill.name));
}

/** Matches only the whole name, so that `pdf` is not found in `pdf-forms`. */
function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!/[\w-]/.test((text[at - 1] ?? "") + (text[at + name.length] ?? ""))) return true;
  }
  return false;
}

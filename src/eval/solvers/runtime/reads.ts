/** Works out which of the skills' files an agent has read, from the paths and the output of its calls. */
import { basename, join, relative, resolve } from "node:path";
import { isInside, readText } from "../../../support/files.ts";
import { realPath } from "../../../support/paths.ts";
import type { Installed } from "./install.ts";

const MAX_FILE_BYTES = 2 * 2 ** 20;
/** Only the top of a file is compared, since a long file is often read in parts. */
const LINES_COMPARED = 20;
/** Shorter lines, such as a fence or a rule, are in any file. */
const SHORTEST_LINE = 8;

/** A search or a glob may print any skill without naming it. */
const SEARCHES = /\b(search_files|e?grep|rg|ag|find|Select-String)\b|[*?]/;

export interface Read {
  of: Installed;
  file: string;
}

export function isSkillFile({ of, file }: Read): boolean {
  return file === basename(of.skill.file);
}

function linesOf(text: string): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim()).filter(Boolean);
  const long = lines.filter(({ length }) => length >= SHORTEST_LINE);
  return long.length > 0 ? long : lines;
}

function textOf(read: Read): string {
  try {
    // The front matter is no sign of loading: the model was shown most of it anyway.
    return isSkillFile(read)
      ? read.of.skill.body
      : readText(join(read.of.skill.folder, read.file), MAX_FILE_BYTES);
  } catch {
    return ""; // It is no text that a command would print.
  }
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
    const shownFiles = this.skills
      .filter(({ skill, folder }) =>
        mayReachAll || loaded.includes(skill.name) || mentions(said, folder) || mentions(output, skill.name)
      )
      .flatMap((of) => of.files.map((file) => ({ of, file })))
      .map((file) => ({ file, shown: this.#linesIn(file).filter((line) => output.includes(line)) }))
      .filter(({ shown }) => shown.length > 0);

    const read = shownFiles.map(({ file }) => file).filter((file) => {
      const top = this.#linesIn(file).slice(0, LINES_COMPARED);
      const isMostlyShown = top.filter((line) => output.includes(line)).length * 2 > top.length;
      return isSkillFile(file)
        ? isMostlyShown && pointsTo(file, command, output)
        : mentions(said, basename(file.file)) || (isMostlyShown && /[*?]/.test(command));
    });
    // Skills often share lines from one template, so a line of a file that was read says nothing about other files.
    const explained = new Set(read.flatMap((file) => this.#linesIn(file)));
    const partlyRead = shownFiles.filter(({ file, shown }) =>
      shown.some((line) => !explained.has(line)) && (mayReachAll || pointsTo(file, command, output))
    );
    return { read, partlyRead: partlyRead.map(({ file }) => file) };
  }

  #linesIn(read: Read): string[] {
    const key = `${read.of.folder}/${read.file}`;
    return this.#lines.get(key) ?? this.#lines.set(key, linesOf(textOf(read))).get(key)!;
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

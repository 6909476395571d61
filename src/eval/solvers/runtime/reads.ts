/** Which files of the skills a runtime has read, where it has no tool that says so. */
import { basename, join, relative, resolve } from "node:path";
import { isInside, readText } from "../../../support/files.ts";
import { realPath } from "../../../support/paths.ts";
import type { Installed } from "./install.ts";

const MAX_FILE_BYTES = 2 * 2 ** 20;
/** A long file is often read in parts, from the top. */
const LINES_COMPARED = 20;
/** Shorter lines, such as a fence or a rule, are in any file. */
const SHORTEST_LINE = 8;

/** A search or a glob may print any skill without naming it. */
const SWEEPS = /\b(search_files|e?grep|rg|ag|find|Select-String)\b|[*?]/;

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

  /** A runtime may go by a skill's name, or by its folder's. */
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
   * The files whose text a command printed. That is surer than its words, which may hold a glob, depend on a
   * working folder, or only list the file. `glimpsed` are those of which it printed a little.
   */
  printedBy(command: string, output: string, loaded: string[]): { read: Read[]; glimpsed: Read[] } {
    const said = `${command}\n${output}`;
    const mayReachAll = SWEEPS.test(command);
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
        ? isMostlyShown && isMeant(file, command, output)
        : mentions(said, basename(file.file)) || (isMostlyShown && /[*?]/.test(command));
    });
    // Skills are often made from one template, and a file may be a few common words.
    const explained = new Set(read.flatMap((file) => this.#linesIn(file)));
    const glimpsed = shownFiles.filter(({ file, shown }) =>
      shown.some((line) => !explained.has(line)) && (mayReachAll || isMeant(file, command, output))
    );
    return { read, glimpsed: glimpsed.map(({ file }) => file) };
  }

  #linesIn(read: Read): string[] {
    const key = `${read.of.folder}/${read.file}`;
    return this.#lines.get(key) ?? this.#lines.set(key, linesOf(textOf(read))).get(key)!;
  }
}

/** Whether the command or its output points to this skill. */
function isMeant({ of, file }: Read, command: string, output: string): boolean {
  return mentions(command, of.folder) || output.includes(`${of.folder}/${file}`) ||
    linesOf(output).some((line) => /^name:/.test(line) && mentions(line, of.skill.name));
}

/** As a whole name, so that `pdf` is not found in `pdf-forms`. */
function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!/[\w-]/.test((text[at - 1] ?? "") + (text[at + name.length] ?? ""))) return true;
  }
  return false;
}

import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { findQuirks } from "../../../runtimes/find_quirks.ts";
import type { RuntimeName } from "../../../runtimes/names.ts";
import type { Quirk } from "../../../runtimes/quirks.ts";
import { CODEX_SETTINGS, TABLE } from "../../../runtimes/table.ts";
import { readDocument } from "../../../skill/document.ts";
import { filesBelow } from "../../../skill/files.ts";
import type { Field } from "../../../skill/front_matter.ts";
import type { Skill, SkillRegistry } from "../../../skill/skill.ts";
import { InputError } from "../../../support/errors.ts";
import { isInside, removeFolder } from "../../../support/files.ts";
import { realPath } from "../../../support/paths.ts";
import type { Withheld } from "../../../tools/tool.ts";
import { safeName } from "../../identity.ts";
import { copyFile } from "../../workspace.ts";

/** A skill as a runtime gets it. */
export interface Installed {
  skill: Skill;
  /** The name of its folder there. */
  folder: string;
  /** Relative, with forward slashes, its SKILL.md included. */
  files: string[];
  /** What a runtime reads to list it: its front matter as written, and `agents/openai.yaml`. */
  listing: string[];
  /** As `listing`, but only what a runtime can act on: no comments or paperwork. */
  heeded: unknown;
  quirks: Quirk[];
}

/** Why the tested version of a runtime does not list the skill, if it does not. */
export function whyDropped(runtime: string, { quirks }: Installed): Quirk | undefined {
  return quirks.find((quirk) => TABLE[runtime as RuntimeName]?.drops.includes(quirk));
}

/** Keys, history and dependencies are no part of a skill, and the agent could read them. */
const LEFT_OUT = /(^|\/)(\.env(rc|\.(?!example$)[^/]*)$|[^/]*\.env$|\.git\/|node_modules\/|__pycache__\/)/;

/** No runtime shows these to a model that has not opened the skill. Any other key may have an effect. */
const PAPERWORK_KEYS = ["license", "compatibility", "metadata", "version", "author"];

const plans = new WeakMap<SkillRegistry, Installed[]>();

export function planInstall(registry: SkillRegistry, answerKeys: Withheld): Installed[] {
  return plans.get(registry) ?? plans.set(registry, plan(registry, answerKeys)).get(registry)!;
}

/** Each keeps its folder's name where it can, since some runtimes go by that. */
function plan({ skills }: SkillRegistry, answerKeys: Withheld): Installed[] {
  const sharing = Map.groupBy(skills, ({ folder }) => basename(folder).toLowerCase());
  return skills.map((skill) => {
    const own = basename(skill.folder);
    const inner = skills.filter(({ folder }) => folder !== skill.folder && isInside(skill.folder, folder));
    const files = filesBelow(skill.folder).filter((file) => {
      const path = join(skill.folder, file);
      return !LEFT_OUT.test(file) && !inner.some(({ folder }) => isInside(folder, path)) &&
        !answerKeys.coversPath(realPath(path));
    });
    const textOf = (file: string): string =>
      readFileSync(join(skill.folder, file), "utf8").replaceAll("\r\n", "\n");
    const listing = [
      textOf(basename(skill.file)).split(/\n---\s*$/m)[0]!,
      ...files.filter((file) => file === CODEX_SETTINGS).map(textOf),
    ];
    const folder = sharing.get(own.toLowerCase())!.length === 1 ? own : safeName(skill.name);
    const document = readDocument(skill.file);
    const quirks = [...findQuirks(skill.file, document).keys()];
    const fields = document.fields?.filter(({ key }) => !PAPERWORK_KEYS.includes(key))
      .map(({ start, valueEnd }) => document.text.slice(start, valueEnd).replaceAll("\r\n", "\n").trim());
    return { skill, folder, files, listing, heeded: [fields, quirks, listing.slice(1)], quirks };
  });
}

/** What a runtime needs in a scratch folder. It is taken out again, so that no check takes it for the agent's work. */
export class Installation implements Disposable {
  readonly #placed: string[] = [];
  readonly #madeFolders: string[] = [];

  constructor(private readonly root: string) {}

  /** `withoutKey` is taken out of their front matter. */
  addSkills(skillsFolder: string, skills: Installed[], withoutKey?: string): this {
    this.#makeFolder(join(this.root, skillsFolder));
    for (const { skill, folder, files } of skills) {
      const target = this.#claim(join(skillsFolder, folder));
      for (const file of files) {
        Deno.mkdirSync(dirname(join(target, file)), { recursive: true });
        copyFile(join(skill.folder, file), join(target, file));
      }
      if (withoutKey) removeKey(join(target, basename(skill.file)), withoutKey);
    }
    return this;
  }

  addFiles(files: Record<string, string> = {}): this {
    for (const [path, text] of Object.entries(files)) Deno.writeTextFileSync(this.#claim(path), text);
    return this;
  }

  [Symbol.dispose](): void {
    // The agent may have put a link in place of a folder.
    const isOurs = (path: string): boolean => isInside(this.root, realPath(dirname(path)));
    for (const path of this.#placed.filter(isOurs)) removeFolder(path);
    for (const folder of this.#madeFolders.toReversed().filter(isOurs)) {
      if (holdsNoFile(folder)) removeFolder(folder);
    }
  }

  #claim(name: string): string {
    const path = join(this.root, name);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      throw new InputError(`The case's files have ${name}, which the runtime needs for itself. Rename it.`);
    }
    this.#makeFolder(dirname(path));
    this.#placed.push(path);
    return path;
  }

  #makeFolder(folder: string): void {
    if (!isInside(this.root, realPath(folder))) {
      throw new InputError(`${relative(this.root, folder)} in the case's files leads out of its folder.`);
    }
    if (existsSync(folder)) return;
    this.#makeFolder(dirname(folder));
    Deno.mkdirSync(folder);
    this.#madeFolders.push(folder);
  }
}

function removeKey(file: string, key: string): void {
  const { text, fields = [] } = readDocument(file);
  const found = fields.filter((field) => field.key === key);
  const without = (rest: string, { start, valueEnd }: Field): string =>
    rest.slice(0, start) + (/\r?\n$/.exec(rest.slice(start, valueEnd))?.[0] ?? "") + rest.slice(valueEnd);
  if (found.length > 0) Deno.writeTextFileSync(file, found.reduceRight(without, text));
}

/** A runtime may leave empty folders of its own there. */
function holdsNoFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true &&
    [...Deno.readDirSync(path)].every(({ name }) => holdsNoFile(join(path, name)));
}

/** Copies the skills under test into a scratch folder, and checks that folder before a runtime starts in it. */
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { findQuirks, type Quirk } from "../../../runtimes/quirks.ts";
import type { Runtime } from "../../../runtimes/runtime.ts";
import { CODEX_SETTINGS } from "../../../runtimes/table.ts";
import { readDocument } from "../../../skill/document.ts";
import { filesBelow } from "../../../skill/files.ts";
import type { Field } from "../../../skill/front_matter.ts";
import type { Skill, SkillRegistry } from "../../../skill/skill.ts";
import { InputError } from "../../../support/errors.ts";
import { isInside, readText, removeFolder, statOrNothing } from "../../../support/files.ts";
import { realPath } from "../../../support/paths.ts";
import { sortedEntries, walk } from "../../../support/walk.ts";
import type { Withheld } from "../../../tools/tool.ts";
import { safeName } from "../../trial/identity.ts";
import { copyFile } from "../../workspace/workspace.ts";

/** A skill as a runtime gets it. */
export interface Installed {
  skill: Skill;
  /** The name of its folder there. */
  folder: string;
  /** The paths of its files from that folder, with forward slashes. */
  files: string[];
  /** What a runtime can act on before it opens the skill. A recording is stale when the hash of this changes. */
  listing: unknown;
  quirks: Quirk[];
}

/** Keys, history and dependencies are no part of a skill, and the agent could read them. */
const LEFT_OUT = /(^|\/)(\.env(rc|\.(?!example$)[^/]*)$|[^/]*\.env$|\.git\/|node_modules\/|__pycache__\/)/;

/** No runtime shows these to a model that has not opened the skill. Any other key may have an effect. */
const INERT_KEYS = ["license", "compatibility", "metadata", "version", "author"];

/** Every trial needs the plan, which reads every skill. Each run has its own `answerKeys`, and so its own plans. */
const plans = new WeakMap<Withheld, Map<SkillRegistry, Installed[]>>();

export function planInstall(registry: SkillRegistry, answerKeys: Withheld): Installed[] {
  const known = plans.getOrInsertComputed(answerKeys, () => new Map());
  return known.getOrInsertComputed(registry, () => plan(registry, answerKeys));
}

/** Each skill keeps its folder's name where it can, since some runtimes name a skill after its folder. */
function plan({ skills }: SkillRegistry, answerKeys: Withheld): Installed[] {
  const folders = new Set(skills.map(({ folder }) => folder));
  const sharing = Map.groupBy(skills, ({ folder }) => basename(folder).toLowerCase());
  return skills.map((skill) => {
    const own = basename(skill.folder);
    const isInInnerSkill = (file: string): boolean =>
      file.includes("/") && (folders.has(join(skill.folder, dirname(file))) || isInInnerSkill(dirname(file)));
    const files = filesBelow(skill.folder).filter((file) =>
      !LEFT_OUT.test(file) && !isInInnerSkill(file) &&
      !answerKeys.coversPath(realPath(join(skill.folder, file)))
    );
    const codexSettings = files.filter((file) => file === CODEX_SETTINGS)
      .map((file) => readFileSync(join(skill.folder, file), "utf8").replaceAll("\r\n", "\n"));
    const folder = sharing.get(own.toLowerCase())!.length === 1 ? own : safeName(skill.name);
    const document = readDocument(skill.file);
    const quirks = [...findQuirks(skill.file, document).keys()];
    const fields = document.fields?.filter(({ key }) => !INERT_KEYS.includes(key))
      .map(({ start, valueEnd }) => document.text.slice(start, valueEnd).replaceAll("\r\n", "\n").trim());
    return { skill, folder, files, listing: [fields, quirks, codexSettings], quirks };
  });
}

/** The files that a runtime needs in a scratch folder. Disposing of it removes them, so that no check grades them. */
export class Installation extends DisposableStack {
  constructor(private readonly root: string) {
    super();
  }

  /** The key `withoutKey` is removed from the front matter of each copy. */
  addSkills(skillsFolder: string, skills: Installed[], withoutKey?: string): void {
    this.#makeFolder(join(this.root, skillsFolder));
    for (const { skill, folder, files } of skills) {
      const target = this.claim(join(skillsFolder, folder));
      for (const file of files) {
        Deno.mkdirSync(dirname(join(target, file)), { recursive: true });
        copyFile(join(skill.folder, file), join(target, file));
      }
      if (withoutKey) removeKey(join(target, basename(skill.file)), withoutKey);
    }
  }

  /** Gives the full path for a new file or folder, and makes the folders above it. */
  claim(name: string): string {
    const path = join(this.root, name);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      throw new InputError(`The case's files have ${name}, which the runtime needs for itself. Rename it.`);
    }
    this.#makeFolder(dirname(path));
    // The agent may replace a folder with a link, and nothing behind that link may be removed.
    this.defer(() => this.#holds(dirname(path)) && removeFolder(path));
    return path;
  }

  #makeFolder(folder: string): void {
    if (!this.#holds(folder)) {
      throw new InputError(`${relative(this.root, folder)} in the case's files leads out of its folder.`);
    }
    if (existsSync(folder)) return;
    this.#makeFolder(dirname(folder));
    Deno.mkdirSync(folder);
    this.defer(() => this.#holds(dirname(folder)) && holdsNoFile(folder) && removeFolder(folder));
  }

  #holds = (folder: string): boolean => isInside(this.root, realPath(folder));
}

function removeKey(file: string, key: string): void {
  const { text, fields = [] } = readDocument(file);
  const found = fields.filter((field) => field.key === key);
  const without = (rest: string, { start, valueEnd }: Field): string =>
    rest.slice(0, start) + (/\r?\n$/.exec(rest.slice(start, valueEnd))?.[0] ?? "") + rest.slice(valueEnd);
  if (found.length > 0) Deno.writeTextFileSync(file, found.reduceRight(without, text));
}

/** Empty folders do not count, because a runtime may leave some of its own behind. */
function holdsNoFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true &&
    walk(path).every(({ isDirectory }) => isDirectory);
}

const MAX_CONFIG_BYTES = 2 ** 20;
/** The lines of a git config that `git init` and a first commit need. Many other keys name a program to run. */
const HARMLESS_GIT_LINE = new RegExp(
  '^\\s*([#;].*|\\[\\w+( "[^"]*")?\\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|' +
    "precomposeunicode|symlinks|autocrlf|name|email|defaultbranch|gpgsign|url|fetch|remote|merge)\\s*=.*)?\\s*$",
  "i",
);

/**
 * Finds a file in the scratch folder through which the runtime, or the git that it starts, would run a command.
 * This matters because a runtime itself is never confined, and a dataset may come with somebody else's skill.
 */
export function findUnsafeConfig(runtime: Runtime, folder: string, skills: Installed[]): string | undefined {
  const { configFiles, grantingKey, skillsFolder } = runtime;
  const infoOf = (name: string) => lstatSync(join(folder, name), { throwIfNoEntry: false });
  const present = grantingKey && infoOf(skillsFolder) ? sortedEntries(join(folder, skillsFolder)) : [];
  const otherSkills = present.filter(({ name }) => !skills.some((skill) => skill.folder === name));
  const own = [...configFiles, ...otherSkills.map(({ name }) => `${skillsFolder}/${name}`)].find(infoOf);
  if (own || configFiles.length === 0 || !infoOf(".git")) return own;
  if (!infoOf(".git")!.isDirectory() || infoOf(".git/commondir")) return ".git";
  const [config, hooks] = [join(folder, ".git", "config"), join(folder, ".git", "hooks")];
  const lines = statOrNothing(config) ? readText(config, MAX_CONFIG_BYTES).split(/[\r\n]/) : [];
  if (!lines.every((line) => HARMLESS_GIT_LINE.test(line))) return ".git/config";
  const hook = statOrNothing(hooks) && sortedEntries(hooks).find(({ name }) => !name.endsWith(".sample"));
  return hook && `.git/hooks/${hook.name}`;
}

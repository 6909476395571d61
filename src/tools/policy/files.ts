/** The policy for reads and writes. Each check gives the real path, and the caller must use that one. */
import { basename, dirname, join, relative, resolve } from "node:path";
import { listSkillFiles } from "../../skill/files.ts";
import { PLUGIN_ROOT, pluginRootOf } from "../../skill/roots.ts";
import type { Skill } from "../../skill/skill.ts";
import { isInside, statOrNothing, textOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { option } from "../../support/options.ts";
import { foldersUpToRepository, holdsHooks, holdsSecrets, realPathOrNothing } from "../../support/paths.ts";
import { realPath } from "../../support/symlinks.ts";
import type { ToolboxOptions } from "../tool.ts";
import { allowWith, type Approvals, Refusal, withDiff, withPreview } from "./approvals.ts";

const NO_FLAG = "No flag allows that: the user can approve it in a terminal";

export class FilePolicy {
  /** Caches the `.env` paths until the next `#locate`, because a search checks thousands of files against them. */
  #settings?: string[];

  constructor(private readonly options: ToolboxOptions, private readonly approvals: Approvals) {}

  async readable(path: string, signal: AbortSignal): Promise<string> {
    const { real, secret, inside } = this.#locate(path);
    this.#refuseWithheld(real, path);
    if (!secret && (inside || this.#isOfSkill(real))) return real;
    const action = secret ? "read a file that may hold secrets" : "read outside the working folder";
    const remedy = secret ? `${NO_FLAG}.` : `${NO_FLAG}, or copy it into the working folder.`;
    await this.approvals.require({ action, detail: real, scope: `reading ${real}` }, remedy, signal);
    return real;
  }

  /** `before` is the file's text, if the caller has it. */
  async writable(path: string, content: string, signal: AbortSignal, before?: string): Promise<string> {
    const { given, real, secret, inside } = this.#locate(path);
    const { grants, ask, showWrite } = this.options;
    const guarded = secret || holdsHooks(given) || holdsHooks(real) || this.#holdsApprovals(real);
    const isOrdinary = inside !== undefined && !guarded;
    const isGranted = grants.write && isOrdinary;
    if (isGranted && !showWrite) return real;
    const showsDiff = (ask || showWrite) && !secret;
    const old = showsDiff ? before ?? textOrNothing(real, LIMITS.sourceBytes) : undefined;
    const detail = old === undefined ? withPreview(real, content) : await withDiff(real, old, content);
    let action = guarded ? "write a protected file" : "write outside the working folder";
    let remedy = `${option("grants.write")} covers only ordinary files in the working folder.`;
    if (isOrdinary) {
      const writing = statOrNothing(real) ? "replace a file" : "create a file";
      action = before === undefined ? writing : "edit a file";
      remedy = allowWith(option("grants.write"));
    }
    const place = inside === this.options.workingFolder ? "the working folder" : inside;
    const request = { action, detail, scope: isOrdinary ? `writing in ${place}` : `writing ${real}` };
    if (isGranted || this.approvals.covers(request)) showWrite?.(detail);
    else await this.approvals.require(request, remedy, signal);
    return real;
  }

  /** Resolves a path within a skill. No grant or approval lets it lead out of the skill. */
  inSkill(skill: Skill, path: string): string {
    const given = resolve(skill.folder, path.replaceAll("\\", "/"));
    const real = realPath(given);
    const [folder] = this.foldersOf(skill);
    if (!folder || !isInside(folder, real)) {
      throw new Refusal(`${path} is outside the skill ${skill.name}. Give a path within its folder.`);
    }
    this.#refuseWithheld(real, path);
    if ([given, real].some(holdsSecrets)) throw new Refusal(`${path} may hold secrets, so it stays closed.`);
    return real;
  }

  /** The real path of a file that a search of `root` found, unless it is closed or is a link that leads out of `root`. */
  openWithin(root: string, name: string, isLink: boolean): string | undefined {
    const given = join(root, name);
    const real = isLink ? realPathOrNothing(given) : given;
    if (!real) return undefined;
    const isBadLink = isLink && (!isInside(root, real) || !statOrNothing(real)?.isFile || holdsSecrets(real));
    const isClosed = isBadLink || holdsSecrets(given) || this.#settingsFiles().includes(real) ||
      this.options.withheld?.coversPath(real);
    return isClosed ? undefined : real;
  }

  /** The real folders that a skill may read: its own, then that of the plugin which it refers to. */
  foldersOf(skill: Skill): string[] {
    const folder = realPath(skill.folder);
    // A command may have replaced the folder with a symlink, so the skill's file must still be in it.
    if (!statOrNothing(join(folder, basename(skill.file)))) return [];
    const plugin = pluginRootOf({ folder });
    const isShared = statOrNothing(join(plugin, ".claude-plugin")) && skill.body.includes(PLUGIN_ROOT);
    return isShared ? [folder, plugin] : [folder];
  }

  /** Whether an eval keeps this path from the agent. Listings leave such a path out. */
  isWithheld(path: string): boolean {
    return this.options.withheld?.coversPath(realPathOrNothing(path) ?? path) ?? false;
  }

  filesOf(skill: Skill, directory?: string): string[] {
    return listSkillFiles(skill, directory).filter((file) => !this.isWithheld(join(skill.folder, file)));
  }

  /** The innermost skill that holds this path, since a skill may lie within another. */
  skillHolding(real: string): Skill | undefined {
    return this.options.registry().skills
      .map((skill) => ({ skill, folder: realPath(skill.folder) }))
      .filter(({ folder }) => isInside(folder, real))
      .sort((a, b) => b.folder.length - a.folder.length)[0]?.skill;
  }

  #isOfSkill(real: string): boolean {
    const { skills } = this.options.registry();
    return skills.some((skill) => this.foldersOf(skill).some((folder) => isInside(folder, real)));
  }

  /** The real paths of the project's `.env` files, since one may be a link to a file with any name. */
  #settingsFiles(): string[] {
    const { workingFolder, addedFolders = [] } = this.options;
    return this.#settings ??= [workingFolder, ...addedFolders].flatMap((folder) =>
      foldersUpToRepository(folder)
    )
      .map((folder) => realPath(join(folder, ".env")));
  }

  /** A write there would let the agent approve its own actions. */
  #holdsApprovals(real: string): boolean {
    const { trustFile } = this.options;
    if (!trustFile) return false;
    const inState = relative(realPath(dirname(resolve(trustFile))), real);
    return real === realPath(resolve(trustFile)) || inState.startsWith("approved-");
  }

  #refuseWithheld(real: string, path: string): void {
    if (this.isWithheld(real)) throw new Refusal(`${path} belongs to the tests, so it stays closed.`);
  }

  /** `inside` is the working folder or the added one that holds the path. */
  #locate(path: string): { given: string; real: string; secret: boolean; inside?: string } {
    const { workingFolder, addedFolders = [], env } = this.options;
    // A user writes "@path" to mention a file, and models copy that.
    if (path.startsWith("@") && !statOrNothing(resolve(workingFolder, path))) {
      if (statOrNothing(resolve(workingFolder, path.slice(1)))) path = path.slice(1);
    }
    const home = env.HOME ?? env.USERPROFILE;
    const given = resolve(workingFolder, home ? path.replace(/^~(?=$|[\\/])/, () => home) : path);
    const real = realPath(given);
    this.#settings = undefined;
    const secret = holdsSecrets(given) || holdsSecrets(real) || this.#settingsFiles().includes(real);
    const inside = [workingFolder, ...addedFolders].find((folder) =>
      isInside(realPath(resolve(folder)), real)
    );
    return { given, real, secret, inside };
  }
}

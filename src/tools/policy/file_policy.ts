import { join, resolve } from "node:path";
import { listSkillFiles } from "../../skill/files.ts";
import { realPathOrNothing } from "../../skill/folders.ts";
import type { Skill } from "../../skill/skill.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import type { ToolboxOptions } from "../tool.ts";
import { type Approvals, Refusal, withPreview } from "./approvals.ts";
import { holdsHooks, holdsSecrets, realPath } from "./paths.ts";

const NO_FLAG = "No flag allows that: the user can approve it in a terminal";

/** Decides on reads and writes. Each check gives the real path, and callers must use that one. */
export class FilePolicy {
  constructor(private readonly options: ToolboxOptions, private readonly approvals: Approvals) {}

  async readable(path: string, signal: AbortSignal): Promise<string> {
    const { real, secret, inside } = this.#locate(path);
    this.#refuseWithheld(real, path);
    if (secret) {
      const request = { action: "read a file that may hold secrets", detail: real, scope: `reading ${real}` };
      await this.approvals.require(request, `${NO_FLAG}.`, signal);
    } else if (!inside && !this.skillHolding(real)) {
      const request = { action: "read outside the working folder", detail: real, scope: `reading ${real}` };
      await this.approvals.require(request, `${NO_FLAG}, or copy it into the working folder.`, signal);
    }
    return real;
  }

  async writable(path: string, content: string, signal: AbortSignal): Promise<string> {
    const { given, real, secret, inside } = this.#locate(path);
    const { grants, trustFile } = this.options;
    const guarded = secret || holdsHooks(given) || holdsHooks(real) ||
      (trustFile !== undefined && real === realPath(resolve(trustFile)));
    const detail = withPreview(real, content);
    if (guarded || !inside) {
      const action = guarded ? "write a protected file" : "write outside the working folder";
      const remedy = `${option("grants.write")} covers only ordinary files in the working folder.`;
      await this.approvals.require({ action, detail, scope: `writing ${real}` }, remedy, signal);
    } else if (!grants.write) {
      const action = statOrNothing(real) ? "replace a file" : "create a file";
      const request = { action, detail, scope: "writing in the working folder" };
      await this.approvals.require(request, `The user can allow it with ${option("grants.write")}.`, signal);
    }
    return real;
  }

  /** A path within a skill. Nothing lets it lead elsewhere. */
  inSkill(skill: Skill, path: string): string {
    const given = resolve(skill.folder, path.replaceAll("\\", "/"));
    const real = realPath(given);
    if (!isInside(realPath(skill.folder), real)) {
      throw new Refusal(`${path} is outside the skill ${skill.name}. Give a path within its folder.`);
    }
    this.#refuseWithheld(real, path);
    if (holdsSecrets(given) || holdsSecrets(real)) {
      throw new Refusal(`${path} may hold secrets, so it stays closed.`);
    }
    return real;
  }

  /** For listings, which leave such a path out. */
  isWithheld(path: string): boolean {
    return this.options.withheld?.coversPath(realPathOrNothing(path) ?? path) ?? false;
  }

  filesOf(skill: Skill, directory?: string): string[] {
    return listSkillFiles(skill, directory).filter((file) => !this.isWithheld(join(skill.folder, file)));
  }

  /** The innermost one, since a skill may lie within another. */
  skillHolding(real: string): Skill | undefined {
    return this.options.registry().skills
      .map((skill) => ({ skill, folder: realPath(skill.folder) }))
      .filter(({ folder }) => isInside(folder, real))
      .sort((a, b) => b.folder.length - a.folder.length)[0]?.skill;
  }

  #refuseWithheld(real: string, path: string): void {
    if (this.isWithheld(real)) throw new Refusal(`${path} belongs to the tests, so it stays closed.`);
  }

  #locate(path: string): { given: string; real: string; secret: boolean; inside: boolean } {
    const { workingFolder, env } = this.options;
    const home = env.HOME ?? env.USERPROFILE;
    const given = resolve(workingFolder, home ? path.replace(/^~(?=$|[\\/])/, () => home) : path);
    const real = realPath(given);
    // The settings file may be a link to a file with any name.
    const secret = holdsSecrets(given) || holdsSecrets(real) ||
      real === realPath(resolve(workingFolder, ".env"));
    return { given, real, secret, inside: isInside(realPath(resolve(workingFolder)), real) };
  }
}

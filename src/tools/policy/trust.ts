/** Decides whether a skill gets the hosts and variables that it declares. A change to its files needs a new approval. */
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { Type } from "@sinclair/typebox";
import type { SkillVariables } from "../../process/isolate/worker.ts";
import { asArchived } from "../../skill/archive.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { readText, statOrNothing, whileLocked, writeAtomically } from "../../support/files.ts";
import { schemaProblems } from "../../support/json_schema.ts";
import { LIMITS } from "../../support/limits.ts";
import { option } from "../../support/options.ts";
import { realPath } from "../../support/paths.ts";
import { filesIn } from "../files/access.ts";
import type { ToolboxOptions } from "../tool.ts";
import { allowWith, type Approvals, Refusal } from "./approvals.ts";
import { pickVariables } from "./environment.ts";
import { hostsOfSkill } from "./hosts.ts";

/** `skills` maps a skill's folder to the digest of its approved version. */
const TRUST_FILE = Type.Object({
  version: Type.Literal(1),
  skills: Type.Record(Type.String(), Type.String()),
});

export class Trust {
  #answers = new Map<string, Promise<void>>();

  constructor(private readonly options: ToolboxOptions, private readonly approvals: Approvals) {}

  needsNoApproval(skill: Skill): boolean {
    return skill.source === "bundled" || this.options.grants.trust;
  }

  /** Throws a `Refusal` unless the user trusts the skill. Its message also suggests `otherOptions`. */
  async require(skill: Skill, signal: AbortSignal, ...otherOptions: string[]): Promise<void> {
    if (this.needsNoApproval(skill)) return;
    const real = realPath(skill.folder);
    const folder = asArchived(real, skill.archive);
    const digest = digestOf(real, skill.archive);
    if (trustedSkills(this.options.trustFile)[folder] === digest) return;
    const wants = Object.entries({ hosts: hostsOfSkill(skill), variables: skill.env, folder: [folder] })
      .flatMap(([kind, items]) => items.length > 0 ? `${kind}: ${items.join(", ")}` : []);
    const scope = `this version of the skill (${digest.slice(0, 12)}), in later conversations too`;
    const request = {
      action: `trust the skill ${skill.name}`,
      detail: wants.join("\n"),
      scope,
      isKept: true,
    };
    const remedy = allowWith(option("grants.trust"), ...otherOptions);
    const answer = this.#answers.get(digest) ?? this.approvals.require(request, remedy, signal)
      .then((approval) => approval === "always" ? this.#store(folder, digest) : undefined);
    this.#answers.set(digest, answer);
    await answer.catch((error) => {
      if (!(error instanceof Refusal)) this.#answers.delete(digest);
      throw error;
    });
  }

  async variables(skill: Skill, signal: AbortSignal): Promise<SkillVariables> {
    const granted = pickVariables(this.options.env, skill.env);
    const names = Object.keys(granted);
    try {
      if (names.length > 0) await this.require(skill, signal);
      return { granted };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { granted: {}, withheld: { names, reason: error.message } };
    }
  }

  #store(folder: string, digest: string): void {
    const { trustFile } = this.options;
    if (!trustFile) return;
    Deno.mkdirSync(dirname(trustFile), { recursive: true, mode: 0o700 });
    whileLocked(trustFile, () => {
      const stored = { version: 1, skills: { ...trustedSkills(trustFile), [folder]: digest } };
      writeAtomically(trustFile, `${JSON.stringify(stored, null, 2)}\n`, 0o600);
    });
  }
}

/** The digest of each trusted skill, by its folder. */
export function trustedSkills(trustFile?: string): Record<string, string> {
  if (!trustFile || !statOrNothing(trustFile)) return {};
  try {
    const stored = JSON.parse(readText(trustFile, LIMITS.sourceBytes));
    if (stored?.version > 1) throw new Error("A newer version of agent wrote it.");
    const [problem] = schemaProblems(TRUST_FILE, stored);
    if (problem) throw new Error(problem);
    return stored.skills;
  } catch (error) {
    const remedy = "Remove it to approve skills afresh.";
    throw new InputError(`Cannot use ${trustFile}: ${messageOf(error)} ${remedy}`);
  }
}

/** A hash that changes when any file in the folder does. */
export function digestOf(folder: string, archive: Skill["archive"]): string {
  const hash = createHash("sha256").update(asArchived(folder, archive));
  for (const name of filesIn(folder)) {
    const path = join(folder, name);
    const info = statOrNothing(path);
    hash.update(`\0${name}\0${info?.size}\0`);
    // A large file is hashed by size and mtime for speed, except in an archive, where unpacking resets the mtime.
    const goesByDate = info && info.size > LIMITS.sourceBytes && !archive;
    if (info?.isFile) hash.update(goesByDate ? `${info.mtime?.getTime()}` : Deno.readFileSync(path));
  }
  return hash.digest("hex");
}

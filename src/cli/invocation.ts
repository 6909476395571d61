import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";

/** The parts of "/name arguments". A second slash makes it a path, as in "/etc/hosts: what is this file?". */
export function slashed(line: string): { name: string; args: string } | undefined {
  const [, name, args = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(line) ?? [];
  return name === undefined ? undefined : { name, args };
}

export function byUser(skill: Skill): Skill {
  if (!skill.userInvocable) throw new InputError(`Only the model can invoke the skill ${skill.name}.`);
  return skill;
}

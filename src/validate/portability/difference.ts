/** The types that the checks of `--target` share. */
import { type Quirk, QUIRKS } from "../../runtimes/quirks.ts";
import type { Problem, SkillFile } from "../rule.ts";
import { dropped, ignored } from "../rules/targets.ts";

/** A skill, with the facts that are computed once and shared by all targets. */
export interface ExaminedSkill extends SkillFile {
  quirks: Map<Quirk, number>;
  /** What its `agents/openai.yaml` says. */
  codex: { differences: Difference[]; hidesSkill: boolean };
}

/** Something that one target would do with one skill, and that its author may not expect. */
export interface Difference extends Pick<Problem, "rule" | "at" | "end" | "hint"> {
  /** Follows the names of the targets in the message, as in "would leave this skill out." */
  effect: string;
  /** The quirk, key or folder that it is about. A baseline stores this, so it must not depend on wording. */
  subject?: string;
  /** A few words for the table of skills by targets. It is omitted if it would appear in every row. */
  brief?: string;
  /** It is reported once for all skills that have the same value here: a folder, or "run". */
  oncePer?: string;
}

export function leftOut(quirk: Quirk, at: number): Difference {
  const [has, hint] = QUIRKS[quirk];
  const effect = `would leave out a skill with ${has}.`;
  return { rule: dropped, at, subject: quirk, effect, hint, brief: "left out" };
}

export function ignoring(subject: string, at: Difference["at"], hint: string): Difference {
  const effect = `would ignore "${subject}".`;
  return { rule: ignored, at, subject, effect, hint, brief: `ignores ${subject}` };
}

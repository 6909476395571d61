/** Searches for a better text on the `propose` and `choose` cases, and tests the winner on `heldOut`. */
import { ModelError } from "../../model/model.ts";
import { validate, type ValidateOptions } from "../../validate/validate.ts";
import type { SkillCopy, SkillTester } from "../tester.ts";
import type { Edit } from "./edits.ts";
import type { Query, Splits } from "./queries.ts";
import {
  compare,
  type Comparison,
  type Outcome,
  type Score,
  scoreOf,
  type Tally,
  tallyOf,
} from "./verdict.ts";

export interface SearchConfig {
  /** The most candidates to try. The default is 5. */
  candidates?: number;
  /** How many times each case is run. */
  repeat?: number;
  onCandidate?: (candidate: Candidate, number: number) => void;
}

export interface Candidate {
  description?: string | null;
  /** They apply to the instructions that led at the time. */
  edits?: Edit[];
  /** `leads` means that it was the best so far. */
  fate:
    | ("leads" | "unusable" | "repeated" | "invalid" | "no_better")
    | ("takes_queries" | "copies_checks" | "breaks_cases");
  reason?: string;
  /** Its score on the `choose` cases. The winner's is biased upwards, since it was picked for that score. */
  choice?: Tally;
}

export type Rejection = Pick<Candidate, "fate" | "reason">;

type Suggestion = Pick<Candidate, "description" | "edits"> & ({ text: string } | Rejection);

/** The skill with one description, or one set of instructions. */
export type Version = SkillCopy & { text: string };

/** What differs between tuning a description and tuning the instructions. */
export interface Method {
  splits: Splits;
  original: Version;
  /** How many runs `findHarm` may take, beyond those of the splits. */
  extraRuns?: number;
  /** Whether a shorter text beats another of the same score. */
  prefersShorter?: boolean;
  versionWith(text: string): Version;
  test(version: Version, queries: Query[]): Promise<Outcome[]>;
  /** The writer must never see the `choose` or `heldOut` cases. Undefined if there is no failure to show it. */
  propose(best: Version, earlier: Candidate[]): Promise<Suggestion | undefined>;
  whyInvalid(version: Version): Promise<string | undefined>;
  /** Looks for harm that the score on the `choose` cases does not show. */
  findHarm(version: Version, best: Version): Promise<Rejection | undefined>;
  /** The same, on the held-out cases, for a winner that has gained on them. */
  findLateHarm?(winner: Version): Promise<Rejection | undefined>;
}

export interface Tuning {
  splits: Record<keyof Splits, number>;
  /** The original's score on the `choose` cases. */
  choice: Tally;
  candidates: Candidate[];
  ending: "tried_all" | "no_failures" | "nothing_to_show" | "cost";
  /** The text that won the choice, how it compares on the held-out part, and what it harmed there. */
  best?: Comparison & { text: string; harm?: string };
  /** The original's score on the held-out part. */
  original: Score;
}

export async function search(method: Method, tester: SkillTester, config: SearchConfig): Promise<Tuning> {
  const { splits, original, test, extraRuns = 0 } = method;
  const { candidates: mostCandidates = 5, repeat = 1 } = config;
  const choice = tallyOf(await test(original, splits.choose));
  if (choice.of === 0) {
    const cause = "Every run was cut short or had a skipped check";
    throw new ModelError("bad_reply", `${cause}, so nothing can be concluded.`);
  }
  const candidates: Candidate[] = [];
  const tried = new Set([original.text]);
  let best = original;

  async function attempt(text: string): Promise<Pick<Candidate, "fate" | "reason" | "choice">> {
    if (tried.has(text)) return { fate: "repeated" };
    tried.add(text);
    const version = method.versionWith(text);
    const reason = await method.whyInvalid(version);
    if (reason) return { fate: "invalid", reason };

    const outcomes = await test(version, splits.choose);
    const choice = tallyOf(outcomes);
    const { before, after, isLopsided } = compare(await test(best, splits.choose), outcomes);
    // The original is never cut for its length alone, since what no case tests may still matter.
    const winsTie = method.prefersShorter && best !== original && text.length < best.text.length;
    if (after.right < before.right || (after.right === before.right && !winsTie)) {
      return { choice, fate: "no_better" };
    }
    if (isLopsided) {
      return { choice, fate: "no_better", reason: "It gains on one kind of query by losing the other." };
    }
    const harm = await method.findHarm(version, best);
    if (!harm) best = version;
    return { choice, ...harm ?? { fate: "leads" } };
  }

  // A resumed search ends where it did before, since the held-out cases may decide only once.
  const endingStep = () => ["ending", original.key, splits, candidates.length];

  async function whyEnd(): Promise<Tuning["ending"] | undefined> {
    const earlier = tester.log.get(endingStep());
    if (earlier) return earlier as Tuning["ending"];
    if (candidates.length >= mostCandidates) return "tried_all";
    // No candidate can beat a text that gets every `choose` case right.
    if (!(await test(best, splits.choose)).some(hasFailed)) return "no_failures";
    // There is no verdict without the held-out runs, so the search leaves enough money for them.
    const runs = splits.propose.length + splits.choose.length + extraRuns + 2 * splits.heldOut.length;
    const { budget, trials } = tester;
    return budget.left >= runs * repeat * budget.spent / (trials || 1) ? undefined : "cost";
  }

  let ending = await whyEnd();
  while (!ending) {
    const proposal = await method.propose(best, candidates);
    if (!proposal) {
      ending = "nothing_to_show";
      break;
    }
    const { description, edits } = proposal;
    const candidate = "text" in proposal ? { description, edits, ...await attempt(proposal.text) } : proposal;
    candidates.push(candidate);
    config.onCandidate?.(candidate, candidates.length);
    ending = await whyEnd();
  }

  tester.log.set(endingStep(), ending);
  const before = await test(original, splits.heldOut);
  const comparison = best === original ? undefined : compare(before, await test(best, splits.heldOut));
  const harm = comparison?.isGain ? await method.findLateHarm?.(best) : undefined;
  return {
    splits: { propose: splits.propose.length, choose: splits.choose.length, heldOut: splits.heldOut.length },
    choice,
    candidates,
    ending,
    best: comparison &&
      { ...comparison, isGain: comparison.isGain && !harm, text: best.text, harm: harm?.reason },
    original: scoreOf(before),
  };
}

export function hasFailed({ right = 1 }: Outcome): boolean {
  return right < 1;
}

/** The first thing that `validate` finds with the candidate and not with the original, if there is one. */
export async function newFinding(
  [original, candidate]: [SkillCopy, SkillCopy],
  options: ValidateOptions,
  others: string[] = [],
): Promise<string | undefined> {
  const check = async ({ file }: SkillCopy) => (await validate([...others, file], options)).findings;
  const before = (await check(original)).map(({ rule }) => rule);
  for (const { rule, message } of await check(candidate)) {
    if (!before.includes(rule)) return message;
    before.splice(before.indexOf(rule), 1);
  }
}

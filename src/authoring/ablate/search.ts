/** Finds which parts of a skill change which cases, in far fewer runs than it takes to remove each in turn. */
import { chanceOfGains } from "../../eval/summary/statistics.ts";
import { sum } from "../../support/numbers.ts";

/** The accepted chance that noise passes for an effect, anywhere in the skill. It is shared among the suspects. */
const ALPHA = 0.04;

export type Effect = "needed" | "harmful" | "untested" | "undecided";

export interface Finding<Case> {
  effect: Effect;
  /** The cases that fail without the part. */
  neededBy: Case[];
  /** The cases that pass only without it. */
  harms: Case[];
  /** The cases that changed, but not often enough to rule out noise. */
  unsteady: Case[];
}

export interface Experiment<Part, Case> {
  parts: Part[];
  /** The cases that pass with the whole skill, and those that fail. */
  passing: Case[];
  failing: Case[];
  saw(testCase: Case, part: Part): boolean;
  /** Whether each case passes without these parts, or undefined if a check was skipped. Round 0 is reused. */
  run(removed: Part[], cases: Case[], round: number): Promise<(boolean | undefined)[]>;
}

export async function findEffects<Part, Case>(experiment: Experiment<Part, Case>): Promise<Finding<Case>[]> {
  const { parts, passing, failing, saw, run } = experiment;
  const passes = new Set(passing);
  /** Each part that was removed alone, with the cases that changed. */
  const suspects = new Map<Part, Case[]>();

  async function changedWithout(removed: Part[], cases: Case[], round = 0): Promise<Case[]> {
    const exposed = cases.filter((item) => removed.some((part) => saw(item, part)));
    const results = await run(removed, exposed, round);
    return exposed.filter((item, at) => results[at] !== passes.has(item));
  }

  /** Finds how many parts must go, from the first on. Unlike halving, that also works if two parts repeat a rule. */
  async function bisect(group: Part[], item: Case): Promise<Part> {
    let [unchanged, changed] = [0, group.length];
    while (changed - unchanged > 1) {
      const middle = Math.floor((unchanged + changed) / 2);
      if ((await changedWithout(group.slice(0, middle), [item])).length > 0) changed = middle;
      else unchanged = middle;
    }
    return group[changed - 1]!;
  }

  /** The cases change without the group. While one does, this finds a part to blame, and puts that part back. */
  async function search(group: Part[], cases: Case[]): Promise<void> {
    while (cases.length > 0) {
      const suspect = await bisect(group.filter((part) => saw(cases[0]!, part)), cases[0]!);
      suspects.set(suspect, [...suspects.get(suspect) ?? [], ...await changedWithout([suspect], cases)]);
      group = group.filter((part) => part !== suspect);
      cases = await changedWithout(group, cases);
    }
  }

  /**
   * Repeats the cases with the part and without it. If the part made no difference, each of these runs would go the
   * expected way by chance alone. The runs of the search are not counted, since they were picked for having changed.
   */
  async function confirmed(part: Part, cases: Case[]): Promise<Case[]> {
    let [expected, unexpected] = [0, 0];
    const tests = sum(
      [...suspects.values()].map((changed) => new Set(changed.map((item) => passes.has(item))).size),
    );
    // One more round than it takes makes up for a stray result among several cases.
    for (let round = 1; round <= pairsNeeded(tests) + 1 && cases.length > 0; round++) {
      const batch = round === 1 ? cases : cases.slice(0, 1);
      const [whole, without] = [await run([], batch, round), await run([part], batch, round)];
      for (const [at, item] of batch.entries()) {
        const hits = Number(whole[at] === passes.has(item)) + Number(without[at] === !passes.has(item));
        [expected, unexpected] = [expected + hits, unexpected + 2 - hits];
        if (hits < 2) cases = cases.filter((other) => other !== item);
      }
      if (chanceOfGains(expected, unexpected) < ALPHA / tests) return cases;
    }
    return [];
  }

  const changed = await changedWithout(parts, passing);
  // One lucky pass would hide every part that a case needs, so it has to pass twice.
  const lucky = await changedWithout(parts, passing.filter((item) => !changed.includes(item)), 1);
  await search(parts, [...changed, ...lucky]);
  const others = parts.filter((part) => !suspects.has(part));
  for (const group of [...[...suspects.keys()].map((part) => [part]), ...rowsAndColumns(others)]) {
    const explained = new Set([...suspects.values()].flat());
    await search(group, await changedWithout(group, failing.filter((item) => !explained.has(item))));
  }

  const findings: Finding<Case>[] = [];
  for (const part of parts) {
    const affected = suspects.get(part) ?? [];
    const neededBy = await confirmed(part, affected.filter((item) => passes.has(item)));
    const harms = await confirmed(part, affected.filter((item) => !passes.has(item)));
    const unsteady = affected.filter((item) => !neededBy.includes(item) && !harms.includes(item));
    const found = { needed: neededBy, harmful: harms, undecided: unsteady };
    const effect = Object.entries(found).find(([, cases]) => cases.length > 0)?.[0] as Effect ?? "untested";
    findings.push({ effect, neededBy, harms, unsteady });
  }
  return findings;
}

/**
 * A failing case stays failing if a harmful part is removed along with one that the case needs. So the parts are laid
 * out in a square, in which no two share both a row and a column. That can still miss a part, so it has to save half.
 */
function rowsAndColumns<Part>(parts: Part[]): Part[][] {
  const width = Math.ceil(Math.sqrt(parts.length));
  const rows = Map.groupBy(parts, (_, at) => Math.floor(at / width)).values();
  const columns = Map.groupBy(parts, (_, at) => at % width).values();
  const groups = [...rows, ...columns];
  return groups.length < parts.length / 2 ? groups : parts.map((part) => [part]);
}

/** A pair of runs goes the expected way by chance at most one time in four. */
function pairsNeeded(tests: number): number {
  return Math.ceil(Math.log2(tests / ALPHA) / 2);
}

/** The runs to expect if every case passes, is steady, and rests on one of `mattering` parts. */
export function expectedRuns(parts: number, cases: number, mattering: number): number {
  if (mattering === 0) return 3 * cases;
  const search = cases * (mattering + 3) + mattering * Math.log2(parts);
  const repeatedPairs = Math.max(cases, pairsNeeded(mattering) * mattering);
  return Math.ceil(search + 2 * repeatedPairs);
}

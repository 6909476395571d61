/** Finds the lists of cases in an evals.json or a file of trigger queries, and what stands beside them. */
import { mayGrade } from "../../../project/dataset_files.ts";
import { isRecord } from "../../../support/json.ts";
import type { Path } from "../dataset.ts";
import { Entries, means } from "./synonyms.ts";

/** A case as it was written. The name of its list may say whether it should trigger. */
export interface Written {
  item: unknown;
  path: Path;
  triggers?: boolean;
}

const OUR_KEYS = ["inputs", "evaluators", "http", "env", "selection_only"];

export const hasPrompt = (item: unknown): boolean => new Entries(item).take("prompt").length > 0;
const isOurs = (part: unknown): boolean => isRecord(part) && OUR_KEYS.some((key) => key in part);

/** The cases of each list in `map`, and in the maps within it. A list of any name counts if its items grade. */
function listedIn(map: Record<string, unknown>, above: Path = []): Written[] {
  const namesSkill = Object.keys(map).some((key) => means(key, "skill"));
  return Object.entries(map).flatMap(([key, list]) => {
    if (isRecord(list) && above.length === 0) return listedIn(list, [key]);
    if (!Array.isArray(list) || means(key, "note")) return [];
    const triggers = means(key, "triggering") || (means(key, "not_triggering") ? false : undefined);
    // With `input`, a list named `cases` may be ours with a slip.
    const isNamed = means(key, "cases") ||
      (key === "cases" && (namesSkill || !list.some((item) => item?.input)));
    const isCase = (item: unknown): boolean =>
      hasPrompt(item) && (isNamed || Object.keys(item!).some(mayGrade));
    const holdsCases = key === "evals" || triggers !== undefined || list.some(isCase);
    return holdsCases ? list.map((item, index) => ({ item, path: [...above, key, index], triggers })) : [];
  });
}

/** The cases as they were written, with those of `evals` first. Undefined if `value` is in another format. */
export function foreignCasesIn(value: unknown): Written[] | undefined {
  if (Array.isArray(value)) return value.map((item, index) => ({ item, path: [index] }));
  if (!isRecord(value)) return undefined;
  const mayBeOurs = "cases" in value && !("evals" in value || "skill" in value);
  if (mayBeOurs && [value, value.cases].flat().some(isOurs)) return undefined;
  const cases = listedIn({ evals: undefined, ...value });
  if (cases.length > 0 || Array.isArray(value.evals)) return cases;
  return hasPrompt(value) ? [{ item: value, path: [] }] : undefined;
}

/** The entries of a file other than its lists of cases, with those that share a map with such a list. */
export function besideCases(value: unknown, cases: Written[]): Entries {
  const lists = new Set(cases.map(({ path }) => JSON.stringify(path.slice(0, -1))));
  const holders = new Set(cases.map(({ path }) => path[0]));
  const others = (map: object, above: Path): [string, unknown][] =>
    Object.entries(map).flatMap(([key, inner]): [string, unknown][] => {
      if (lists.has(JSON.stringify([...above, key]))) return [];
      return above.length === 0 && holders.has(key)
        ? others(inner, [key])
        : [[[...above, key].join("."), inner]];
    });
  return new Entries(isRecord(value) && !lists.has("[]") ? Object.fromEntries(others(value, [])) : {});
}

import type { Case } from "../dataset/dataset.ts";
import { hashOf } from "./hash.ts";

/** The names of cases that were given none. They shift when a case is added above. */
const POSITIONAL = /^(query-|case-|Case )\d+$/;

export function isPositional(name: string): boolean {
  return POSITIONAL.test(name);
}

export function promptOf({ turns, asWritten = turns }: Pick<Case, "turns" | "asWritten">): string {
  return asWritten.join("\n\n");
}

/** Identifies each case across runs: by its name or, if it was given none, by its prompt. */
export function identities(cases: { dataset: string; name: string; prompt?: string | null }[]): string[] {
  const seen = new Map<string, number>();
  return cases.map(({ dataset, name, prompt }) => {
    if (!isPositional(name) || typeof prompt !== "string") return name;
    const earlier = seen.get(`${dataset}\n${prompt}`) ?? 0;
    seen.set(`${dataset}\n${prompt}`, earlier + 1);
    return `prompt-${hashOf([prompt, earlier])}`;
  });
}

/** A file name that is valid and unique on every file system, even a case-insensitive one. */
export function safeName(name: string): string {
  const safe = name.toLowerCase().replace(/[^a-z0-9_-]+/g, "-").slice(0, 60);
  return safe === name && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)
    ? name
    : `${safe}+${hashOf(name).slice(0, 8)}`;
}

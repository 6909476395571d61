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

/** What each case goes by from run to run: its name or, if it has none of its own, its prompt. */
export function identities(cases: { dataset: string; name: string; prompt?: string | null }[]): string[] {
  const seen = new Map<string, number>();
  return cases.map(({ dataset, name, prompt }) => {
    if (!isPositional(name) || typeof prompt !== "string") return name;
    const earlier = seen.get(`${dataset}\n${prompt}`) ?? 0;
    seen.set(`${dataset}\n${prompt}`, earlier + 1);
    return `prompt-${hashOf([prompt, earlier])}`;
  });
}

/** A name that every file system takes and keeps apart from others, even one that ignores letter case. */
export function safeName(name: string): string {
  const safe = name.toLowerCase().replace(/[^a-z0-9_-]+/g, "-").slice(0, 60);
  return safe === name && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)
    ? name
    : `${safe}+${hashOf(name).slice(0, 8)}`;
}

import type { SkillRegistry } from "../skill/skill.ts";
import { isRecord } from "../support/json.ts";

/** Hiding a value such as "1" or "true" would garble everything else. */
const SHORTEST_SECRET = 6;
const SCRATCH = "{scratch}";

type Swaps = [from: string, to: string][];

export interface Scrubber {
  /** The variables that skills declare and the environment sets. */
  secretNames: string[];
  /** Puts stand-ins for secrets and for the paths of this machine, in every string of `value`. */
  hide<T>(value: T): T;
  /** Puts this machine's paths for their stand-ins. */
  restore<T>(value: T): T;
}

/** Safe in a URL, so a replayed tool that is given it asks for exactly what was recorded. */
export function standIn(variable: string): string {
  return `REDACTED_${variable}`;
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

function swapper(swaps: Swaps): (text: string) => string {
  if (swaps.length === 0) return (text) => text;
  // Longest first, since one folder's path may begin another's.
  const table = new Map(swaps.toSorted(([a], [b]) => b.length - a.length));
  const pattern = new RegExp([...table.keys()].map((from) => from.replace(/[^\w]/g, "\\$&")).join("|"), "g");
  return (text) => text.replace(pattern, (found) => table.get(found)!);
}

/** Forward slashes suit Windows too, and need no escaping in the JSON text of a tool call. */
function portable(path: string): string {
  return Deno.build.os === "windows" ? path.replaceAll("\\", "/") : path;
}

function spellings(text: string): string[] {
  return [...new Set([text, portable(text), JSON.stringify(text).slice(1, -1)])];
}

/** Gives the scrubber for a scratch folder. What all cases share is prepared once. */
export function scrubbers(
  registry: SkillRegistry,
  env: Record<string, string | undefined>,
): (scratch: string) => Scrubber {
  const secretNames = [...new Set(registry.skills.flatMap((skill) => skill.env))].filter((name) => env[name])
    .sort();
  const secrets = secretNames.filter((name) => env[name]!.length >= SHORTEST_SECRET).flatMap(
    (name): Swaps => {
      const value = env[name]!;
      const encoded = [encodeURIComponent(value), new URLSearchParams({ "": value }).toString().slice(1)];
      return [...spellings(value), ...encoded].map((form) => [form, standIn(name)]);
    },
  );
  const folders = registry.skills.map(({ name, folder }) => ({ folder, mark: `{skill:${name}}` }));
  const hideShared = swapper([
    ...secrets,
    ...folders.flatMap(({ folder, mark }): Swaps => spellings(folder).map((form) => [form, mark])),
  ]);
  const restoreShared = swapper(folders.map(({ folder, mark }) => [mark, portable(folder)]));

  return (scratch) => {
    const forms = spellings(scratch);
    const hide = (text: string): string =>
      hideShared(forms.reduce((all, form) => all.replaceAll(form, SCRATCH), text));
    const restore = (text: string): string =>
      restoreShared(text.replaceAll(SCRATCH, () => portable(scratch)));
    return {
      secretNames,
      hide: <T>(value: T) => mapStrings(value, hide) as T,
      restore: <T>(value: T) => mapStrings(value, restore) as T,
    };
  };
}

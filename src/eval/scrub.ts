import type { SkillRegistry } from "../skill/skill.ts";
import { isRecord } from "../support/json.ts";
import { isNamedLikeKey } from "../tools/policy/environment.ts";
import type { Evidence, Trace } from "./trace.ts";

/** Hiding a value such as "1" or "metric" would garble everything else, and it is no secret. */
const HARMLESS_VALUE = /^(.{0,5}|[a-z]{0,9})$/;
const SECRET_PARAMETER =
  /([?&][\w.-]*(?:key|token|secret|password|signature|credential|auth|appid|sig)=)[\w%.~+/=-]+/gi;
export const MASK = "REDACTED";
const SCRATCH = "{scratch}";

type Swaps = [from: string, to: string][];

export interface Scrubber {
  /** The variables that the environment sets, and that skills declare or the user passes on as keys. */
  secretNames: string[];
  /** Puts stand-ins for secrets and for the paths of this machine, in every string of `value`. */
  hide<T>(value: T): T;
  /** Puts this machine's paths for their stand-ins. */
  restore<T>(value: T): T;
  /** Puts the secrets back too, where they are set. What this gives must not be stored. */
  reveal(text: string): string;
  /** Whether `text` holds a stand-in that cannot be revealed. */
  isMasked(text: string): boolean;
}

/** Files are left as they are: a check of one must see what was written, not a stand-in. */
export function scrubbed(trace: Trace, scrubber: Scrubber): Trace {
  const { answer, fault, calls, transcript, commands } = trace;
  return {
    ...trace,
    ...scrubber.hide({ answer, fault, calls, transcript }),
    commands: commands?.map((run) => ({ ...run, output: scrubber.hide(run.output) })),
  };
}

/** Notes that a secret is masked in these parts, where a ban on it could then not fail. */
export function withMasked(trace: Trace, about: Evidence[]): Trace {
  if (about.length === 0) return trace;
  const spot = { about, hides: "secret" as const, reason: "a secret was masked there when it was stored" };
  return { ...trace, blind_spots: [...trace.blind_spots ?? [], spot] };
}

/** The trace of our own loop, as it is both recorded and replayed. */
export function taped(live: Trace, scrubber: Scrubber, { mcp }: { mcp?: unknown }): Trace {
  const trace = scrubbed(live, scrubber);
  const answer = trace.answer ?? "";
  // An MCP server's secrets get the bare mask, and a replay does not know them: any mask may be one.
  const isMasked = mcp ? scrubber.reveal(answer).includes(MASK) : scrubber.isMasked(answer);
  return withMasked(trace, isMasked ? ["answer"] : []);
}

/** Safe in a URL, so a replayed tool that is given it asks for exactly what was recorded. */
export function standIn(variable: string): string {
  return `${MASK}_${variable}`;
}

/** Whether hiding `plain` masked a secret, and not just a path. */
export function hasMoreMasks(hidden: unknown, plain: unknown): boolean {
  const count = (value: unknown): number => JSON.stringify(value ?? "").split(MASK).length;
  return count(hidden) > count(plain);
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
  { passed = [], otherSecrets = [] }: { passed?: string[]; otherSecrets?: string[] } = {},
): (scratch: string) => Scrubber {
  const names = [...registry.skills.flatMap((skill) => skill.env), ...passed.filter(isNamedLikeKey)];
  const secretNames = [...new Set(names)].filter((name) => env[name]).sort();
  const secrets = secretNames.filter((name) => !HARMLESS_VALUE.test(env[name]!)).flatMap(
    (name): Swaps => {
      const value = env[name]!;
      const encoded = [encodeURIComponent(value), new URLSearchParams({ "": value }).toString().slice(1)];
      return [...spellings(value), ...encoded].map((form) => [form, standIn(name)]);
    },
  );
  const folders = registry.skills.map(({ name, folder }) => ({ folder, mark: `{skill:${name}}` }));
  const hideShared = swapper([
    ...otherSecrets.flatMap((secret): Swaps => spellings(secret).map((form) => [form, MASK])),
    ...secrets,
    ...folders.flatMap(({ folder, mark }): Swaps => spellings(folder).map((form) => [form, mark])),
  ]);
  const revealSecrets = swapper(secretNames.map((name) => [standIn(name), env[name]!]));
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
      reveal: (text) => revealSecrets(restore(text)),
      isMasked: (text) => names.some((name) => !env[name] && text.includes(standIn(name))),
    };
  };
}

/** Recordings get committed, so there a key in a URL is hidden too, though no skill declared it. */
export function forRecording(scrubber: Scrubber): Scrubber {
  const mask = (text: string): string => scrubber.hide(text).replace(SECRET_PARAMETER, `$1${MASK}`);
  return {
    ...scrubber,
    hide: <T>(value: T) => mapStrings(value, mask) as T,
    isMasked: (text) =>
      scrubber.isMasked(text) || [...text.matchAll(SECRET_PARAMETER)].some(([found]) => found.endsWith(MASK)),
  };
}

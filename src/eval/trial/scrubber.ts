/** Keeps secrets and this machine's paths out of what is stored of a trial. */
import { Buffer, isUtf8 } from "node:buffer";
import { dirname } from "node:path";
import type { SkillRegistry } from "../../skill/skill.ts";
import { mapStrings } from "../../support/json.ts";
import { countMasks, Masker } from "../../support/masker.ts";
import { secretsIn } from "../../support/secrets.ts";
import { replacer } from "../../support/text.ts";
import { type BlindSpot, type Evidence, saidIn, type Trace } from "./trace.ts";

const SCRATCH = "{scratch}";
/** A script may run from a temporary copy of its skill, which its error messages then name. */
const SKILL_COPY = /(?:\b[A-Z]:)?(?:[/\\][\w.~-]{1,64}){0,12}[/\\]agent-skill-[0-9a-f]+/g;

export interface Scrubber {
  /** The variables that are set, and that skills declare or the user passes on. */
  secretNames: string[];
  masker: Masker;
  /** Puts placeholders for this machine's paths, in every string of `value`. */
  hidePaths<T>(value: T): T;
  /** Puts placeholders for secrets too. */
  hide<T>(value: T): T;
  /** Undoes `hide` for a replay, as far as its tools may know the secrets. */
  restore<T>(value: T): T;
  /** Turns path placeholders into relative paths, so that a check cannot match a word such as "scratch". */
  relative<T>(value: T): T;
  /** Returns text if the bytes are UTF-8. In binary data only secrets are masked, since any change may corrupt it. */
  hideInBytes(bytes: Buffer): string | Buffer;
}

/** Forward slashes suit Windows too, and need no escaping in the JSON text of a tool call. */
function portable(path: string): string {
  return Deno.build.os === "windows" ? path.replaceAll("\\", "/") : path;
}

function spellings(path: string, mark: string): [form: string, mark: string][] {
  return [...new Set([path, portable(path), JSON.stringify(path).slice(1, -1)])].map((form) => [form, mark]);
}

/** Gives the scrubber for a scratch folder. What all cases share is prepared once. */
export function scrubbers(
  { skills }: SkillRegistry,
  env: Record<string, string | undefined>,
  passed: string[] = [],
  otherSecrets: string[] = [],
): (scratch: string) => Scrubber {
  const names = [...skills.flatMap((skill) => skill.env), ...passed];
  const secretNames = [...new Set(names)].filter((name) => env[name]).sort();
  const variables = Object.fromEntries(secretNames.map((name) => [name, env[name]!]));
  const others = [...otherSecrets, ...secretsIn(env)];
  const notPassed = secretNames.filter((name) => !passed.includes(name));
  const hideSkills = replacer(skills.flatMap(({ name, folder }) => spellings(folder, `{skill:${name}}`)));
  const restoreSkills = replacer(skills.map(({ name, folder }) => [`{skill:${name}}`, portable(folder)]));
  const nameSkills = replacer(skills.map(({ name }) => [`{skill:${name}}`, name]));

  return (scratch) => {
    const masker = new Masker(variables, others);
    const forms = [...spellings(scratch, SCRATCH), ...spellings(dirname(scratch), `${SCRATCH}/..`)];
    function hidePathsIn(text: string): string {
      const hidden = hideSkills(forms.reduce((all, [form, mark]) => all.replaceAll(form, mark), text));
      return hidden.includes("agent-skill-") ? hidden.replace(SKILL_COPY, "{copy}") : hidden;
    }
    const restorePaths = (text: string): string =>
      restoreSkills(text.replaceAll(SCRATCH, () => portable(scratch)));
    const hide = <T>(value: T): T => masker.hide(mapStrings(value, hidePathsIn));
    return {
      secretNames,
      masker,
      hidePaths: (value) => mapStrings(value, hidePathsIn),
      hide,
      restore: (value) => mapStrings(masker.reveal(value, notPassed), restorePaths),
      relative: (value) => mapStrings(value, (text) => nameSkills(text.replaceAll(SCRATCH, "."))),
      hideInBytes(bytes) {
        if (isUtf8(bytes)) return hide(masker.learn(bytes.toString()));
        return Buffer.from(masker.hide(masker.learn(bytes.toString("latin1"))), "latin1");
      },
    };
  };
}

/** Goes through the trial in its order, since a secret comes from outside before the model can repeat it. */
export function learnSecrets(trace: Trace, masker: Masker): void {
  const { observed, answer, transcript, calls, commands, files } = trace;
  masker.learn(transcript.filter(({ kind }) => kind === "user"));
  for (const call of calls) {
    masker.noteOwnText(JSON.stringify(call.arguments ?? ""));
    masker.learn(call.result);
  }
  masker.learn([commands, files, !observed.includes("tool_calls") && answer]);
}

/** Changes the parts of a trace that may hold any text. */
export function mapText(trace: Trace, change: <T>(value: T) => T): Trace {
  const { answer, fault, calls, transcript, files, paths, turn_ends, mocked } = trace;
  const commands = trace.commands?.map((run) => ({ ...run, output: change(run.output) }));
  return {
    ...trace,
    ...change({ answer, fault, calls, transcript, files, paths, turn_ends, mocked }),
    commands,
  };
}

/** The kinds of evidence that a negative check searches, and that hold more masks in `trace` than in `before`. */
function kindsWithMasks(trace: Trace, before?: Trace): Evidence[] {
  const readers = {
    answer: saidIn,
    tool_calls: ({ calls, mocked }: Trace) => [calls.map((call) => call.arguments), mocked],
  };
  return (["answer", "tool_calls"] as const)
    .filter((kind) => countMasks(readers[kind](trace)) > countMasks(before && readers[kind](before)));
}

/** Notes that a secret is masked in these kinds of evidence, where a negative check could then not fail. */
export function withMasked(trace: Trace, about: Evidence[]): Trace {
  if (about.length === 0) return trace;
  const spot = { about, hides: "secret" as const, reason: "a secret was masked there when it was stored" };
  return { ...trace, blind_spots: [...trace.blind_spots ?? [], spot] };
}

/** The trace as it may be stored. */
export function masked(live: Trace, scrubber: Scrubber): Trace {
  const trace = mapText(live, scrubber.hide);
  return withMasked(trace, kindsWithMasks(trace, live));
}

/** The trace as it is graded: with its secrets, where they are known, and with placeholders for paths. */
export function unmasked(solved: Trace, { masker, hidePaths }: Scrubber): Trace {
  const trace = mapText(solved, (value) => hidePaths(masker.reveal(value)));
  const isStillMasked = ({ about }: BlindSpot): boolean =>
    kindsWithMasks(trace).some((kind) => about.includes(kind));
  return {
    ...trace,
    blind_spots: trace.blind_spots?.filter((spot) => spot.hides !== "secret" || isStillMasked(spot)),
  };
}

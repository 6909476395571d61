/** What is stored of a trial holds no secret, and no path of this machine. */
import { Buffer, isUtf8 } from "node:buffer";
import type { SkillRegistry } from "../../skill/skill.ts";
import { mapStrings } from "../../support/json.ts";
import { countMasks, Masker } from "../../support/masker.ts";
import { secretsIn } from "../../support/secrets.ts";
import { replacer } from "../../support/text.ts";
import type { Question } from "../evaluators/ask_judge.ts";
import { type Evidence, saidIn, type Trace } from "./trace.ts";

const SCRATCH = "{scratch}";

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
  /** Makes the placeholders of paths relative paths, so that no name of ours can decide a check. */
  relative<T>(value: T): T;
}

/** Forward slashes suit Windows too, and need no escaping in the JSON text of a tool call. */
function portable(path: string): string {
  return Deno.build.os === "windows" ? path.replaceAll("\\", "/") : path;
}

function spellings(path: string): string[] {
  return [...new Set([path, portable(path), JSON.stringify(path).slice(1, -1)])];
}

/** Gives the scrubber for a scratch folder. What all cases share is prepared once. */
export function scrubbers(
  registry: SkillRegistry,
  env: Record<string, string | undefined>,
  { passed = [], otherSecrets = [] }: { passed?: string[]; otherSecrets?: string[] } = {},
): (scratch: string) => Scrubber {
  const names = [...registry.skills.flatMap((skill) => skill.env), ...passed];
  const secretNames = [...new Set(names)].filter((name) => env[name]).sort();
  const variables = Object.fromEntries(secretNames.map((name) => [name, env[name]!]));
  const others = [...otherSecrets, ...secretsIn(env)];
  const notPassed = secretNames.filter((name) => !passed.includes(name));
  const skills = registry.skills.map(({ name, folder }) => ({ name, folder, mark: `{skill:${name}}` }));
  const hideSkills = replacer(
    skills.flatMap(({ folder, mark }) => spellings(folder).map((form): [string, string] => [form, mark])),
  );
  const restoreSkills = replacer(skills.map(({ folder, mark }) => [mark, portable(folder)]));
  const relative = replacer([
    [SCRATCH, "."],
    ...skills.map(({ name, mark }): [string, string] => [mark, name]),
  ]);

  return (scratch) => {
    const [masker, forms] = [new Masker(variables, others), spellings(scratch)];
    const hidePaths = <T>(value: T): T =>
      mapStrings(
        value,
        (text) => hideSkills(forms.reduce((all, form) => all.replaceAll(form, SCRATCH), text)),
      );
    return {
      secretNames,
      masker,
      hidePaths,
      hide: (value) => masker.hide(hidePaths(value)),
      restore: (value) =>
        mapStrings(
          masker.reveal(value, notPassed),
          (text) => restoreSkills(text.replaceAll(SCRATCH, () => portable(scratch))),
        ),
      relative: (value) => mapStrings(value, relative),
    };
  };
}

/** Goes through the trial in its order, since a secret comes from outside before the model can repeat it. */
export function learnSecrets(
  { observed, answer, transcript, calls, commands, files }: Trace,
  masker: Masker,
): void {
  masker.learn(transcript.filter(({ kind }) => kind === "user"));
  for (const call of calls) {
    masker.noteOwnText(JSON.stringify(call.arguments ?? ""));
    masker.learn(call.result);
  }
  masker.learn([commands, files, !observed.includes("tool_calls") && answer]);
}

/** Changes the parts of a trace that may hold any text. */
export function mapText(trace: Trace, change: <T>(value: T) => T): Trace {
  const { answer, fault, calls, transcript, files, commands } = trace;
  return {
    ...trace,
    ...change({ answer, fault, calls, transcript, files }),
    commands: commands?.map((run) => ({ ...run, output: change(run.output) })),
  };
}

/** How many masks there are in each kind of evidence that a negative check searches. */
function masksIn(trace: Trace): [Evidence, number][] {
  const calls = trace.calls.map((call) => call.arguments);
  return [["answer", countMasks(saidIn(trace))], ["tool_calls", countMasks(calls)]];
}

/** Notes that a secret is masked in these kinds of evidence, where a negative check could then not fail. */
export function withMasked(trace: Trace, about: Evidence[]): Trace {
  if (about.length === 0) return trace;
  const spot = { about, hides: "secret" as const, reason: "a secret was masked there when it was stored" };
  return { ...trace, blind_spots: [...trace.blind_spots ?? [], spot] };
}

export function maskedEvidence({ blind_spots = [] }: Pick<Trace, "blind_spots">): Evidence[] {
  return blind_spots.flatMap(({ hides, about }) => hides === "secret" ? about as Evidence[] : []);
}

/** The trace as it may be stored. */
export function masked(live: Trace, scrubber: Scrubber): Trace {
  const [trace, before] = [mapText(live, scrubber.hide), new Map(masksIn(live))];
  return withMasked(
    trace,
    masksIn(trace).filter(([kind, count]) => count > before.get(kind)!).map(([kind]) => kind),
  );
}

/** The trace as it is graded: with its secrets, where they are known, and with placeholders for paths. */
export function unmasked(solved: Trace, { masker, hidePaths }: Scrubber): Trace {
  const trace = mapText(solved, (value) => hidePaths(masker.reveal(value)));
  if (!trace.blind_spots) return trace;
  const left = masksIn(trace).filter(([, count]) => count > 0).map(([kind]) => kind);
  const blind_spots = trace.blind_spots.filter(({ hides, about }) =>
    hides !== "secret" || left.some((kind) => about.includes(kind))
  );
  return { ...trace, blind_spots };
}

export function maskedQuestion({ model, ...question }: Question, { hide }: Scrubber): Question {
  return { ...hide(question), model };
}

/** A file or a reply from outside, as text if it is UTF-8. Any change may break other bytes, so only a secret is worth one. */
export function hideInBytes(bytes: Buffer, { masker, hide }: Scrubber): string | Buffer {
  if (isUtf8(bytes)) return hide(masker.learn(bytes.toString()));
  return Buffer.from(masker.hide(masker.learn(bytes.toString("latin1"))), "latin1");
}

import type { RunHeader } from "../../eval/result.ts";
import { COMMAND_RUNTIME, OWN_RUNTIME } from "../../runtimes/names.ts";
import { type EvalFlags, flagOf } from "./flags.ts";
import type { Subject } from "./runtimes.ts";

/** What shapes a case's result. The choice of cases, the log and the outputs are left out. */
const REPEATED = [
  ...["skill", "includeSkills", "skillsDir", "provider", "baseUrl", "judgeModel", "select", "catalogue"],
  ...["maxSteps", "maxTokens", "timeout", "allow", "allowHost", "trust", "toolTimeout"],
  ...["sandbox", "env", "mcpConfig"],
  ...["repeat", "baseline", "selectionOnly", "record", "replay", "regrade"],
] as (keyof EvalFlags)[];

/** The words of a command that runs as this one did, for one of its subjects. */
export function commandOf(flags: EvalFlags, { runtime, model }: Subject): string[] {
  const words = REPEATED.flatMap((key) => {
    const name = flagOf(key).slice(2);
    return [flags[key] ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return `--${value ? "" : "no-"}${name}`;
      // Reports get published, and an address can hold a key.
      return [`--${name}`, key === "baseUrl" && /[@?#]/.test(String(value)) ? "URL" : String(value)];
    });
  });
  const price = flags.price ? ["--price", `${flags.price.input},${flags.price.output}`] : [];
  const choice = typeof runtime !== "string" || runtime === COMMAND_RUNTIME
    // A command can hold a key too.
    ? ["--runtime-command", "COMMAND"]
    : runtime === OWN_RUNTIME
    ? []
    : ["--runtime", runtime];
  return ["agent", "eval", ...choice, ...model === undefined ? [] : ["--model", model], ...words, ...price];
}

/** For a POSIX shell. */
function quoted(word: string): string {
  return /^[\w./:=,@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Spelt in codes where a report, which has only printable text on one line, would change it. */
function exactly(name: string): string {
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `^${
    name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/[\p{Cc}\p{Bidi_C}]|[^\S ]| (?= )/gu, code)
  }$`;
}

/** The command that runs one case of a run again, if the run came from a command. */
export function rerunCommand({ command, files }: RunHeader, dataset: string, name: string): string | null {
  if (!command || !files || !Object.hasOwn(files, dataset)) return null;
  return [...command, "--dataset", files[dataset]!, "--filter", exactly(name)].map(quoted).join(" ");
}

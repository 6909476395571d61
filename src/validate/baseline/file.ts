/** The stored form of a baseline. */
import { type Static, Type } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, readText, writeAtomically } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";

const VERSION = 1;
const MAX_BASELINE_BYTES = 64 * 2 ** 20;

const Entry = Type.Object({
  /** From the baseline's folder, as is `rival`. */
  file: Type.String(),
  rule: Type.String(),
  severity: Type.Union([Type.Literal("error"), Type.Literal("warning"), Type.Literal("note")]),
  message: Type.String(),
  target: Type.Optional(Type.String()),
  rival: Type.Optional(Type.String()),
  /** Of the flagged text, where the message does not tell one case from another. */
  digest: Type.Optional(Type.String()),
});
const Stored = Type.Object({ version: Type.Literal(VERSION), findings: Type.Array(Entry) });

/** One accepted finding. Two that are alike have one each. */
export type Entry = Static<typeof Entry>;

export function readBaseline(file: string): Entry[] {
  const [text, name] = [readText(file, MAX_BASELINE_BYTES), displayPath(file)];
  if (text.trim() === "") return [];
  const value = parseJson(text);
  if (isRecord(value) && Number(value.version) > VERSION) {
    throw new InputError(
      `${name} has version ${value.version}, and this agent reads ${VERSION}. Update the agent.`,
    );
  }
  const error = Errors(Stored, value).First();
  if (!error) return (value as Static<typeof Stored>).findings;
  if (/^<{7} /m.test(text)) {
    throw new InputError(
      `${name} has a merge conflict. Take either side, and then update the baseline.`,
    );
  }
  const cause = value === undefined ? "it is not valid JSON" : `${error.path || "its content"} is not valid`;
  throw new InputError(`${name} is not a baseline: ${cause}. Correct it, or name another file.`);
}

/** A line for each entry, sorted, with no counts or dates: so that branches seldom conflict. */
export function writeBaseline(file: string, entries: Entry[]): void {
  const lines = entries.map((entry) => `\n    ${JSON.stringify(entry, Object.keys(Entry.properties))}`)
    .sort();
  try {
    writeAtomically(file, `{\n  "version": ${VERSION},\n  "findings": [${lines.join(",")}\n  ]\n}\n`);
  } catch (error) {
    throw new InputError(`${messageOf(error)}.`);
  }
}

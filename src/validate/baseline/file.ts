/** The stored form of a baseline. */
import { type Static, Type } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { resolve, sep } from "node:path";
import { InputError, refuseNewer } from "../../support/errors.ts";
import { displayPath, isInside, readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";
import { upwardsFrom } from "../../support/paths.ts";
import { isAboutSafety } from "../rules/all.ts";

const VERSION = 2;
const MAX_BASELINE_BYTES = 64 * 2 ** 20;

const Entry = Type.Object({
  /** This path and `rival` are relative to the baseline's folder. */
  file: Type.String(),
  rule: Type.String(),
  severity: Type.Union([Type.Literal("error"), Type.Literal("warning"), Type.Literal("note")]),
  subject: Type.Optional(Type.String()),
  target: Type.Optional(Type.String()),
  rival: Type.Optional(Type.String()),
  /** A hash of the flagged text or file, for the rules whose findings have no subject that tells them apart. */
  digest: Type.Optional(Type.String()),
  /** Only set in an entry from version 1 whose subject is unknown. It then accepts only a finding with this message. */
  message: Type.Optional(Type.String()),
});
const Stored = Type.Object({ version: Type.Literal(VERSION), findings: Type.Array(Entry) });

/** One accepted finding. Two findings that are alike have an entry each. */
export type Entry = Static<typeof Entry>;

/** Patterns that extract the subject from a version 1 message. Each capture group is one part of the subject. */
const SUBJECTS_IN_VERSION_1: [rules: RegExp, message: RegExp][] = [
  [/-key$|^(name-format|missing-dependency|unknown-tool|tool-name|description-cut)$/, /"(.*)"/],
  [/^(same|similar)-description$/, /"(.*)"/],
  [/^name-folder$/, /^The name "(.*)" differs from its folder, "(.*)"/],
  [/^(duplicate|shadowed)-name$/, /^The name "(.*)" is taken by (.*)\.$/],
  [/-type$/, /^"(.*)" (?:is a (\w+),|has no value)/],
  [/^(dependency-cycle|reference-depth)$/, /: (.*)\.$/],
  [/link/, /^The link (?:leads to|says|to) (.*?)(?:, which does not|, but the file is| leads) /],
  [/^(mentioned-|missing-script$)/, /^The skill has no (.*)\.$/],
  [/^home-path$/, /^(.*) is one person's/],
  [/^tool-(description|parameter-count)$/, /^(\S+)(?: has parameters with no description: (.*)\.$)?/],
];
/** Findings of these rules can be told apart only by their message, so the migration keeps it. */
const KNOWN_BY_MESSAGE =
  /^(dataset|target-|audit-|front-matter|text-above|unreadable|invalid-yaml|tool-(load|schema))|unchecked/;

/** Version 1 told findings apart by their English messages. Where it can, this takes the subject from the message. */
function migrateVersion1(old: unknown): unknown {
  if (!isRecord(old)) return old;
  const { message, ...entry } = old;
  if (typeof entry.rule !== "string" || typeof message !== "string") return undefined;
  if (KNOWN_BY_MESSAGE.test(entry.rule)) return old;
  const pattern = SUBJECTS_IN_VERSION_1.find(([rules]) => rules.test(entry.rule as string))?.[1];
  return { ...entry, subject: pattern?.exec(message)?.slice(1).filter(Boolean).join(", ") };
}

/** Matches line numbers, counts and sizes, which are masked. Quoted text is matched so that numbers in it are kept. */
const QUOTED_OR_FIGURE =
  /"[^"]*"|`[^`]*`|(?<=^|[ (])\d+(?:[,.]\d+)*(?: (?:bytes|[KMG]B)\b)?(?=[%,;:.)]*(?: |$))/g;
/** Matches a count of other skills, a position in a file, and the text that the JSON parser quotes around a mistake. */
const INCIDENTAL =
  / This holds for \d+ more skills?\.$|(?<=\.\w+):\d+:\d+|, (?:\.{3})?".*"(?:\.{3})? is not valid JSON/g;

/** A finding's entry as version 1 would have written it, to compare with the entries that still hold a message. */
export function asInVersion1(entry: Entry, message: string, folder: string): Entry {
  const shared = upwardsFrom(folder).slice(0, -1).find((above) =>
    isInside(above, resolve(folder, entry.file))
  );
  if (shared) {
    const paths = new RegExp(`${RegExp.escape(shared)}(?![\\w-])(\\S*)`, "g");
    message = message.replace(paths, (_, rest) => `.${rest.replaceAll(sep, "/")}`);
  }
  message = message.replace(INCIDENTAL, "")
    .replace(QUOTED_OR_FIGURE, (part) => /^\d/.test(part) ? "N" : part);
  const digest = isAboutSafety(entry.rule) ? entry.digest : undefined;
  return { ...entry, subject: undefined, message, digest };
}

/** A file that is missing or empty has no entries. */
export function readBaseline(file: string): Entry[] {
  const text = statOrNothing(file) ? readText(file, MAX_BASELINE_BYTES) : "";
  const name = displayPath(file);
  if (text.trim() === "") return [];
  let value = parseJson(text);
  if (isRecord(value)) refuseNewer(name, value.version, VERSION);
  if (isRecord(value) && value.version === 1 && Array.isArray(value.findings)) {
    value = { version: VERSION, findings: value.findings.map(migrateVersion1) };
  }
  const error = Errors(Stored, value).First();
  if (!error) return (value as Static<typeof Stored>).findings;
  if (/^<{7} /m.test(text)) {
    throw new InputError(`${name} has a merge conflict. Take either side, and then update the baseline.`);
  }
  const cause = value === undefined ? "it is not valid JSON" : `${error.path || "its content"} is not valid`;
  throw new InputError(`${name} is not a baseline: ${cause}. Correct it, or name another file.`);
}

/** Each entry gets one line, the lines are sorted, and there are no counts or dates, so branches seldom conflict. */
export function writeBaseline(file: string, entries: Entry[]): void {
  const lines = entries.map((entry) => `\n    ${JSON.stringify(entry, Object.keys(Entry.properties))}`)
    .sort();
  writeAtomically(file, `{\n  "version": ${VERSION},\n  "findings": [${lines.join(",")}\n  ]\n}\n`);
}

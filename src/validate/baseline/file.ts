/** The stored form of a baseline. */
import { type Static, Type } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, readText, statOrNothing, writeAtomically } from "../../support/files.ts";
import { isRecord, parseJson } from "../../support/json.ts";

const VERSION = 2;
const MAX_BASELINE_BYTES = 64 * 2 ** 20;

const Entry = Type.Object({
  /** This path and `rival` start from the baseline's folder. */
  file: Type.String(),
  rule: Type.String(),
  severity: Type.Union([Type.Literal("error"), Type.Literal("warning"), Type.Literal("note")]),
  subject: Type.Optional(Type.String()),
  target: Type.Optional(Type.String()),
  rival: Type.Optional(Type.String()),
  /** A hash of the flagged text or file, for the rules whose findings have no subject that tells them apart. */
  digest: Type.Optional(Type.String()),
  /** Only in a migrated entry whose subject is unknown. It accepts a finding that names all of these. */
  quoted: Type.Optional(Type.Array(Type.String())),
});
const Stored = Type.Object({ version: Type.Literal(VERSION), findings: Type.Array(Entry) });

/** One accepted finding. Two findings that are alike have an entry each. */
export type Entry = Static<typeof Entry>;

/** For some rules, where the subject stood in the message that version 1 stored. The groups are its parts. */
const SUBJECTS_IN_VERSION_1: [rules: RegExp, message: RegExp][] = [
  [
    /-key$|^(name-format|missing-dependency|unknown-tool|tool-name|description-cut|s\w+-description)$/,
    /"(.*)"/,
  ],
  [/^name-folder$/, /^The name "(.*)" differs from its folder, "(.*)"/],
  [/^(duplicate|shadowed)-name$/, /^The name "(.*)" is taken by (.*)\.$/],
  [/-type$/, /^"(.*)" (?:is a (\w+),|has no value)/],
  [/^(dependency-cycle|reference-depth)$/, /: (.*)\.$/],
  [
    /^(broken-link|link-.*)$/,
    /^The link (?:leads to|says|to) (.*?)(?:, which does not|, but the file is| leads) /,
  ],
  [/^(mentioned-.*|missing-script|audit-env-file)$/, /^The skill (?:has no|ships) (.*)\.$/],
  [/^home-path$/, /^(.*) is one person's/],
  [/^tool-schema$/, /^In (\S+), (\S+)/],
  [/^tool-(description|parameter-count)$/, /^(\S+)(?: has parameters with no description: (.*)\.$)?/],
  [
    /^(archive-unchecked|audit-unread)$/,
    /not checked: (.*?)(?: and N more)?\.$|^(.*?) (?:is|has|holds|lies|nests|cannot) .*audited\.$/,
  ],
  [/^audit-(unattended|network)$/, /^The (?:MCP server "(.*?)"|(.*?) hook) /],
  [/^audit-(link|mention)$/, /^(.*) is a link to (.*), outside the skill\.$/],
  [/^audit-broad-tools$/, /^With (.*?)(?: and (.*))?, the skill/],
];
/** The messages of these rules came from parsers and from the table of runtimes, in too many forms to list. */
const NO_SUBJECT_IN_VERSION_1 = /^(dataset|target-|tool-load$|invalid-yaml$|front-matter$)/;

/** Version 1 told findings apart by their English messages. This takes from each message what is kept today. */
function migrateVersion1(findings: unknown[]): unknown[] {
  return findings.map((old) => {
    if (!isRecord(old) || typeof old.rule !== "string" || typeof old.message !== "string") return undefined;
    const [rule, { message, ...entry }] = [old.rule, { ...old, message: old.message }];
    if (NO_SUBJECT_IN_VERSION_1.test(rule)) {
      return { ...entry, quoted: [...message.matchAll(/"([^"]*)"/g)].map(([, text]) => text) };
    }
    const parts = SUBJECTS_IN_VERSION_1.find(([rules]) => rules.test(rule))?.[1].exec(message)?.slice(1);
    return { ...entry, subject: parts?.filter(Boolean).join(", ") };
  });
}

/** A file that is missing or empty has no entries. */
export function readBaseline(file: string): Entry[] {
  const [text, name] = [statOrNothing(file) ? readText(file, MAX_BASELINE_BYTES) : "", displayPath(file)];
  if (text.trim() === "") return [];
  let value = parseJson(text);
  if (isRecord(value) && Number(value.version) > VERSION) {
    throw new InputError(
      `${name} has version ${value.version}, and this agent reads ${VERSION}. Update the agent.`,
    );
  }
  if (isRecord(value) && value.version === 1 && Array.isArray(value.findings)) {
    value = { version: VERSION, findings: migrateVersion1(value.findings) };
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
  try {
    writeAtomically(file, `{\n  "version": ${VERSION},\n  "findings": [${lines.join(",")}\n  ]\n}\n`);
  } catch (error) {
    throw new InputError(`${messageOf(error)}.`);
  }
}

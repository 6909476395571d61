/** Pairs findings with a baseline's entries, by what stays the same when lines move or messages are reworded. */
import { createHash } from "node:crypto";
import type { Archives } from "../../skill/archive.ts";
import { readChunks } from "../../support/files.ts";
import { redact } from "../../support/masker.ts";
import type { FullFinding } from "../findings.ts";
import { routeBetween } from "../paths.ts";
import { isLower, isOf } from "../rule.ts";
import { isAboutSafety } from "../rules/all.ts";
import { datasets } from "../rules/collection.ts";
import { credentials } from "../rules/text.ts";
import { sourceLines } from "../text_files.ts";
import { asInVersion1, type Entry } from "./file.ts";

const MOST_KEY_LINES = 200;
const CARRIAGE_RETURN = 13;

export interface Match {
  /** The findings that the baseline holds, at their severity or a higher one. */
  accepted: Set<FullFinding>;
  /** The entries that match no finding. */
  unused: Entry[];
  /** Each finding, with its entries as they would be written now and those in the file that it matched. */
  pairs: { finding: FullFinding; fresh: Entry[]; stored: Entry[] }[];
}

function flaggedText({ rule, line, column, end }: FullFinding, lines: string[]): string {
  if (!isOf(credentials, rule)) return lines.slice(line - 1, end.line).map((text) => text.trim()).join("\n");
  const rest = [...lines[line - 1] ?? ""].slice(column - 1);
  if (rest[0] !== "-") return rest.slice(0, end.column - column).join("");
  // The finding ends with a private key's first line, which is the same for many keys, so the rest is added.
  const key = [rest.join(""), ...lines.slice(line, line + MOST_KEY_LINES)].join("").split("-----END")[0]!;
  return key.replace(/\s/g, "");
}

/** A file's bytes without carriage returns, which git may add. A link or an unreadable file yields none. */
function* contentsOf(file: string): Generator<Uint8Array> {
  try {
    if (!Deno.lstatSync(file).isFile) return;
    for (const chunk of readChunks(file)) yield chunk.filter((byte) => byte !== CARRIAGE_RETURN);
  } catch {
    return;
  }
}

/** Makes a function that turns a finding into its entries: one, or one for each runtime that it applies to. */
function entryMaker(folder: string, { asArchived }: Archives): (finding: FullFinding) => Entry[] {
  const routeTo = (file: string): string => redact(routeBetween(folder, asArchived(file))).normalize();
  // Findings come sorted by file, so it is enough to remember the last file's lines.
  let last = { file: "", lines: [""] };

  function digestOf(finding: FullFinding): string {
    if (last.file !== finding.file) last = { file: finding.file, lines: sourceLines(finding.file) };
    const hash = createHash("sha256");
    if (finding.about === undefined) hash.update(flaggedText(finding, last.lines));
    else for (const chunk of contentsOf(finding.about)) hash.update(chunk);
    return hash.digest("hex").slice(0, 16);
  }

  return (finding) => {
    const { file, rule, severity, subject, targets, rival, about } = finding;
    // These findings have no subject that tells them apart, so another risky command would pass for an accepted one.
    const digest = about || isAboutSafety(rule) || isOf(datasets, rule) ? digestOf(finding) : undefined;
    const entry = { file: routeTo(file), rule, severity, subject, rival: rival && routeTo(rival), digest };
    return targets?.map((target) => ({ ...entry, target })) ?? [entry];
  };
}

function keyOf({ file, rule, target, subject, digest, message }: Entry): string {
  // A message about targets starts with their names, which depend on the targets of the run.
  const words = target ? message?.replace(/^.*? would /, "") : message;
  return [file, rule, target, subject, digest, words].join("\0").normalize();
}

/** The entries' paths start from `folder`. An entry accepts one finding at most. */
export function matchEntries(
  findings: FullFinding[],
  entries: Entry[],
  folder: string,
  archives: Archives,
): Match {
  const waiting = Map.groupBy(entries, keyOf);
  const take = (entry: Entry) => waiting.get(keyOf(entry))?.pop();
  const entriesOf = entryMaker(folder, archives);
  // The last finding of a list that was cut stands for any number of others, so nothing may accept it.
  const pairs = findings.filter(({ isLastListed }) => !isLastListed).map((finding) => {
    const fresh = entriesOf(finding);
    const stored = fresh.flatMap((entry) =>
      take(entry) ?? take(asInVersion1(entry, finding.message, folder)) ?? []
    );
    return { finding, fresh, stored };
  });
  const accepted = pairs.filter(({ finding, fresh, stored }) =>
    stored.length === fresh.length && !stored.some(({ severity }) => isLower(severity, finding.severity))
  );
  const unused = [...waiting.values()].flat();
  return { accepted: new Set(accepted.map(({ finding }) => finding)), unused, pairs };
}

/** Pairs findings with a baseline's entries, by what stays the same when lines move or messages are reworded. */
import { createHash } from "node:crypto";
import type { Archives } from "../../skill/archive.ts";
import { readChunks } from "../../support/files.ts";
import { redact } from "../../support/masker.ts";
import type { FullFinding } from "../findings.ts";
import { relativePosixPath } from "../paths.ts";
import { isInGroup, isLower } from "../rule.ts";
import { isAboutSafety } from "../rules/all.ts";
import { datasets } from "../rules/collection.ts";
import { credentials } from "../rules/text.ts";
import { sourceLines } from "../text_files.ts";
import { asInVersion1, type Entry } from "./file.ts";

const MAX_KEY_LINES = 200;
const CARRIAGE_RETURN = 13;

export interface Match {
  /** The findings that the baseline holds, at their severity or a higher one. */
  accepted: Set<FullFinding>;
  open: FullFinding[];
  unused: Entry[];
  /** Each finding, with its entries as they would be written now and those in the file that it matched. */
  pairs: { finding: FullFinding; fresh: Entry[]; stored: Entry[] }[];
}

function flaggedText({ rule, line, column, end }: FullFinding, lines: string[]): string {
  const flagged = lines.slice(line - 1, end.line);
  if (!isInGroup(credentials, rule)) return flagged.map((text) => text.trim()).join("\n");
  const rest = [...lines[line - 1] ?? ""].slice(column - 1);
  if (rest[0] !== "-") return rest.slice(0, end.column - column).join("");
  // The finding ends with a private key's first line, which is the same for many keys, so the rest is added.
  const key = [rest.join(""), ...lines.slice(line, line + MAX_KEY_LINES)].join("").split("-----END")[0]!;
  return key.replace(/\s/g, "");
}

/** Hashes the finding's `faultyFile` or, if it has none, the flagged text in `lines`. */
function digestOf(finding: FullFinding, lines: string[]): string {
  const hash = createHash("sha256");
  if (finding.faultyFile === undefined) hash.update(flaggedText(finding, lines));
  else {
    try {
      const chunks = Deno.lstatSync(finding.faultyFile).isFile ? readChunks(finding.faultyFile) : [];
      // Carriage returns are ignored, because git may add them on checkout.
      for (const chunk of chunks) hash.update(chunk.filter((byte) => byte !== CARRIAGE_RETURN));
    } catch {
      // An unreadable file is hashed as empty, like a symlink.
    }
  }
  return hash.digest("hex").slice(0, 16);
}

function keyOf({ file, rule, target, subject, digest, message }: Entry): string {
  // A message about targets starts with their names, which depend on the targets of the run.
  const words = target ? message?.replace(/^.*? would /, "") : message;
  return [file, rule, target, subject, digest, words].join("\0").normalize();
}

/** Returns a function that builds a finding's entries: one for each of its targets, or else a single one. */
function entryBuilder(folder: string, { asArchived }: Archives): (finding: FullFinding) => Entry[] {
  const stored = (file: string): string => redact(relativePosixPath(folder, asArchived(file))).normalize();
  // Findings are sorted by file, so it is enough to cache the last file's lines.
  let last = { file: "", lines: [""] };
  return (finding) => {
    const { file, rule, severity, subject, targets, rival, faultyFile } = finding;
    // These findings have no unique subject. Without a hash, a new risky command would match an accepted one.
    const needsDigest = faultyFile !== undefined || isAboutSafety(rule) || isInGroup(datasets, rule);
    if (needsDigest && last.file !== file) last = { file, lines: sourceLines(file) };
    const digest = needsDigest ? digestOf(finding, last.lines) : undefined;
    const entry = { file: stored(file), rule, severity, subject, rival: rival && stored(rival), digest };
    return targets?.map((target) => ({ ...entry, target })) ?? [entry];
  };
}

/** The entries' paths are relative to `folder`. An entry accepts at most one finding. */
export function matchEntries(
  findings: FullFinding[],
  entries: Entry[],
  folder: string,
  archives: Archives,
): Match {
  const entriesFor = entryBuilder(folder, archives);
  const unmatched = Map.groupBy(entries, keyOf);
  const take = (entry: Entry) => unmatched.get(keyOf(entry))?.pop();
  const accepted = new Set<FullFinding>();
  const pairs: Match["pairs"] = [];
  for (const finding of findings) {
    // The last finding of a truncated list is never accepted, because that would also hide the dropped ones.
    if (finding.isLastListed) continue;
    const { message, severity } = finding;
    const fresh = entriesFor(finding);
    const stored = fresh.flatMap((one) => take(one) ?? take(asInVersion1(one, message, folder)) ?? []);
    pairs.push({ finding, fresh, stored });
    const isWorse = stored.some((one) => isLower(one.severity, severity));
    if (stored.length === fresh.length && !isWorse) accepted.add(finding);
  }
  const open = findings.filter((finding) => !accepted.has(finding));
  return { accepted, open, unused: [...unmatched.values()].flat(), pairs };
}

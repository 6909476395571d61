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
  /** All the other findings. */
  open: FullFinding[];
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

/** Hashes the file that a finding is about or, if it has none, the flagged text among its file's `lines`. */
function digestOf(finding: FullFinding, lines: string[]): string {
  const hash = createHash("sha256");
  if (finding.about === undefined) hash.update(flaggedText(finding, lines));
  else {
    try {
      const chunks = Deno.lstatSync(finding.about).isFile ? readChunks(finding.about) : [];
      // git may add carriage returns.
      for (const chunk of chunks) hash.update(chunk.filter((byte) => byte !== CARRIAGE_RETURN));
    } catch {
      // An unreadable file counts as empty, as a link does.
    }
  }
  return hash.digest("hex").slice(0, 16);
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
  { asArchived }: Archives,
): Match {
  const routeTo = (file: string): string => redact(routeBetween(folder, asArchived(file))).normalize();
  const waiting = Map.groupBy(entries, keyOf);
  const take = (entry: Entry) => waiting.get(keyOf(entry))?.pop();
  const accepted = new Set<FullFinding>();
  const pairs: Match["pairs"] = [];
  // Findings come sorted by file, so it is enough to remember the last file's lines.
  let last = { file: "", lines: [""] };
  // The last finding of a list that was cut stands for any number of others, so nothing may accept it.
  for (const finding of findings.filter(({ isLastListed }) => !isLastListed)) {
    const { file, rule, severity, subject, targets, rival, about, message } = finding;
    // These findings have no subject that tells them apart, so another risky command would pass for an accepted one.
    const needsDigest = about || isAboutSafety(rule) || isOf(datasets, rule);
    if (needsDigest && last.file !== file) last = { file, lines: sourceLines(file) };
    const digest = needsDigest ? digestOf(finding, last.lines) : undefined;
    const entry = { file: routeTo(file), rule, severity, subject, rival: rival && routeTo(rival), digest };
    const fresh: Entry[] = targets?.map((target) => ({ ...entry, target })) ?? [entry];
    const stored = fresh.flatMap((one) => take(one) ?? take(asInVersion1(one, message, folder)) ?? []);
    pairs.push({ finding, fresh, stored });
    const isWorse = stored.some((one) => isLower(one.severity, severity));
    if (stored.length === fresh.length && !isWorse) accepted.add(finding);
  }
  const open = findings.filter((finding) => !accepted.has(finding));
  return { accepted, open, unused: [...waiting.values()].flat(), pairs };
}

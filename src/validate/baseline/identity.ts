/** What stays the same about a finding while the lines around it, and the checkout, move. */
import { createHash } from "node:crypto";
import { dirname, sep } from "node:path";
import { RUNTIMES } from "../../runtimes/table.ts";
import { asArchived } from "../../skill/archive.ts";
import { isInside, readChunks } from "../../support/files.ts";
import { redact } from "../../support/masker.ts";
import { type FullFinding, isOf } from "../findings.ts";
import { routeBetween } from "../paths.ts";
import { UPLOAD_TITLE } from "../portability/upload.ts";
import { isAboutSafety } from "../rules/all.ts";
import { credentials } from "../rules/credentials.ts";
import { targets } from "../rules/targets.ts";
import { linesOf } from "../source_lines.ts";
import { upwardsFrom } from "../units.ts";
import type { Entry } from "./file.ts";

/** What is quoted is the user's own, and stays. A figure that stands alone is a line, a count or a size. */
const QUOTED_OR_FIGURE =
  /"[^"]*"|`[^`]*`|(?<=^|[ (])\d+(?:[,.]\d+)*(?: (?:bytes|[KMG]B)\b)?(?=[%,;:.)]*(?: |$))/g;
const PLACE_IN_FILE = /(?<=\.\w+):\d+:\d+/g;
/** The JSON parser quotes what lies around a mistake. */
const EXCERPT = /, (?:\.{3})?".*"(?:\.{3})? is not valid JSON/;
const AND_OTHER_SKILLS = / This holds for \d+ more skills?\.$/;
const TARGETS = new Map([
  ...Object.entries(RUNTIMES).map(([name, { title }]) => [title, name] as const),
  [UPLOAD_TITLE, "claude-api"],
]);
const TITLE = [...TARGETS.keys()].map((title) => RegExp.escape(title)).join("|");
const TITLES = new RegExp(`^(?:(?:${TITLE})(?:, | and | ))+`);
const MOST_KEY_LINES = 200;

function flaggedText(finding: FullFinding, lines: string[]): string {
  const { line, column, end } = finding;
  const flagged = lines.slice(line - 1, end.line).map((text) => text.trim()).join("\n");
  if (!isOf(credentials, finding.rule)) return flagged;
  const rest = [...lines[line - 1] ?? ""].slice(column - 1);
  if (rest[0] !== "-") return rest.slice(0, end.column - column).join("");
  // The finding ends with a private key's first line, which is the same for many keys.
  return [rest.join(""), ...lines.slice(line, line + MOST_KEY_LINES)].join("").split("-----END")[0]!
    .replace(/\s/g, "");
}

/** Less its carriage returns, which git may add. Nothing if it is no plain file, or cannot be read. */
function* contentsOf(file: string): Generator<Uint8Array> {
  try {
    if (!Deno.lstatSync(file).isFile) return;
    for (const chunk of readChunks(file)) yield chunk.filter((byte) => byte !== 13);
  } catch {
    return;
  }
}

/** A message with no figure, and no path that depends on where the project lies. */
function lasting({ message, file }: FullFinding, folder: string): string {
  const shared = upwardsFrom(folder).find((above) =>
    isInside(above, asArchived(file)) && above !== dirname(above)
  );
  const portable = shared === undefined ? message : message.replace(
    new RegExp(`${RegExp.escape(shared)}(?![\\w-])\\S*`, "g"),
    (path) => `.${path.slice(shared.length).replaceAll(sep, "/")}`,
  );
  return portable.replace(AND_OTHER_SKILLS, "").replace(PLACE_IN_FILE, "").replace(EXCERPT, "").replace(
    QUOTED_OR_FIGURE,
    (part) => /^\d/.test(part) ? "N" : part,
  );
}

const routeFrom = (folder: string, file: string): string =>
  redact(routeBetween(folder, asArchived(file))).normalize();

/** Turns findings into the entries of a baseline in `folder`: one each, or one for each target that it names. */
export function entriesFor(folder: string): (finding: FullFinding) => Entry[] {
  let last = { file: "", lines: [""] };
  function digestOf(finding: FullFinding): string {
    if (last.file !== finding.file) last = { file: finding.file, lines: linesOf(finding.file) };
    const hash = createHash("sha256");
    if (finding.about === undefined) hash.update(flaggedText(finding, last.lines));
    else for (const chunk of contentsOf(finding.about)) hash.update(chunk);
    return hash.digest("hex").slice(0, 16);
  }
  return (finding) => {
    const { rule, severity, file, rival } = finding;
    const entry = {
      file: routeFrom(folder, file),
      rule,
      severity,
      message: lasting(finding, folder),
      rival: rival && routeFrom(folder, rival),
      // These say what kind of thing they found, and another of that kind must not pass for it.
      digest: isAboutSafety(rule) ? digestOf(finding) : undefined,
    };
    const titles = isOf(targets, rule) && TITLES.exec(entry.message)?.[0];
    if (!titles) return [entry];
    return [...TARGETS].filter(([title]) => titles.includes(title))
      .map(([title, target]) => ({
        ...entry,
        target,
        message: `${title} ${entry.message.slice(titles.length)}`,
      }));
  };
}

export const keyOf = ({ file, rule, message, digest }: Entry): string =>
  [file, rule, message, digest].join("\0").normalize();

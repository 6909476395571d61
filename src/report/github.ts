/** Writes what GitHub Actions reads: annotations in a job's log, and Markdown for its summary. */
import { counted } from "../support/numbers.ts";
import { oneLine, plain } from "../support/terminal_text.ts";

/** GitHub drops a job summary that is over 1 MB, so the length of a text and of a table is limited. */
const MOST_CHARACTERS = 500;
const MOST_ROWS = 300;

/**
 * GitHub keeps the first ten annotations of each level in a step. In the Action, both commands and the runner share
 * those ten, which leaves each command at least this many.
 */
const SURELY_KEPT = 4;
const LEVELS = ["error", "warning", "notice"] as const;

/** An underscore inside a word is left alone, because it is harmless there and common in names. */
const MARKUP = /[\\`*~$|&<>[\]]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u;
/** The characters from which GitHub would make a mention, an issue number, an emoji or a link. */
const LINK_START = /[@#](?=\S)|:(?=[\w+-]+:|\/)|(?<=www)\.|\/(?=\/)/;
const SPECIAL = new RegExp(`${MARKUP.source}|(${LINK_START.source})`, "giu");

/** Makes text safe in a line of Markdown. An entity is never markup, and empty comments break up a link. */
export function escapeMarkdown(text: string): string {
  const safe = (mark: string, isLink?: string) =>
    isLink ? `<!---->${mark}<!---->` : `&#${mark.charCodeAt(0)};`;
  return oneLine(text, MOST_CHARACTERS).replace(SPECIAL, safe);
}

/** The cells must already be escaped. A table with no rows gives no block. */
export function markdownTable(head: string[], rows: (string | number)[][]): string[] {
  if (rows.length === 0) return [];
  const lines = [head, head.map(() => "---"), ...rows.slice(0, MOST_ROWS)]
    .map((cells) => `| ${cells.join(" | ")} |`);
  return [lines.join("\n"), ...rows.length > MOST_ROWS ? [`And ${rows.length - MOST_ROWS} more.`] : []];
}

export function markdownPage(blocks: string[]): string {
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

/** Without this, a line break in a skill's text could start a workflow command of its own. */
const escapeData = (text: string): string => plain(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => escapeData(text).replace(/[:,]/g, encodeURIComponent);

type Place = { title: string; file?: string; line?: number; col?: number };

export function annotation(level: typeof LEVELS[number], place: Place, text: string): string {
  const given = Object.entries(place).filter(([, value]) => value !== undefined);
  const list = given.map(([name, value]) => `${name}=${escapeProperty(String(value))}`).join();
  return `::${level} ${list}::${escapeData(text)}`;
}

/** A plain log line. `##[` is broken up, because the runner treats it as a command anywhere in a line. */
export function logLine(text: string): string {
  return oneLine(text).replaceAll("##[", "## [");
}

/** Joins a command's lines. Where GitHub may drop annotations, the first of that level says how many there are. */
export function stepLog(title: string, lines: string[]): string {
  const totals = LEVELS.flatMap((level) => {
    const { length } = lines.filter((line) => line.startsWith(`::${level} `));
    const where = "GitHub shows at most ten, so see the job's summary or this step's log.";
    return length > SURELY_KEPT
      ? annotation(level, { title }, `${counted(length, level)} in all. ${where}`)
      : [];
  });
  return [...totals, ...lines, ""].join("\n");
}

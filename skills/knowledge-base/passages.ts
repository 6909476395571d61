import type { Document } from "./documents.ts";

export interface Passage {
  path: string;
  firstLine: number;
  lastLine: number;
  /** The headings above it, as in "Leave > Parental leave". */
  heading: string;
  text: string;
  relevance?: "answers" | "related";
}

/** A passage ends at the next blank line once it has the first length, and at the second in any case. */
const ENOUGH = 400;
const LONGEST = 1000;
const PIECE = new RegExp(
  String.raw`.{1,${LONGEST}}$|.{1,${LONGEST}}(?:[.!?]\s|。)|.{1,${LONGEST}}\s|.{1,${LONGEST}}`,
  "gsu",
);
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };

export function splitPassages({ path, text }: Document): Passage[] {
  const unified = text.replace(/\r\n?/g, "\n");
  const lines = (/\.html?$/i.test(path) ? withoutMarkup(unified) : unified).split("\n");
  const passages: Passage[] = [];
  const headings: string[] = [];
  let open: Passage | undefined;
  let isInCode = false;
  let blanks = 0;
  lines.forEach((raw, index) => {
    const line = raw.trimEnd();
    if (line === "") return void blanks++;
    if (/^ *(?:```|~~~)/.test(line)) isInCode = !isInCode;
    const heading = isInCode ? undefined : headingAt(lines, index);
    if (heading) {
      headings.length = heading.level - 1;
      headings.push(heading.title.slice(0, 120));
    }
    // A heading straight after another stays with it, so that no passage is a title alone.
    const startsSection = heading && !(open && /^(?:(?:#.*|.*\n[=-]+)\n*)$/.test(open.text));
    if (startsSection || (blanks > 0 && !isInCode && (open?.text.length ?? 0) >= ENOUGH)) open = undefined;
    for (const piece of line.length > LONGEST ? line.match(PIECE)! : [line]) {
      if (open && open.text.length + piece.length <= LONGEST + 200) {
        open.text += (open.lastLine === index + 1 ? "" : blanks > 0 ? "\n\n" : "\n") + piece;
      } else passages.push(open = { path, firstLine: index + 1, lastLine: 0, heading: "", text: piece });
      open.lastLine = index + 1;
      open.heading = headings.filter(Boolean).join(" > ");
    }
    blanks = 0;
  });
  return passages;
}

/** A line that starts with # or, after a blank line, one that is underlined. */
function headingAt(lines: string[], index: number): { level: number; title: string } | undefined {
  const line = lines[index]!.trim();
  const marks = /^#{1,6}(?= )/.exec(line)?.[0];
  if (marks) return { level: marks.length, title: line.slice(marks.length).trim() };
  const underline = /^(?:={3,}|-{3,})\s*$/.exec(lines[index + 1] ?? "")?.[0];
  if (underline && !lines[index - 1]?.trim()) return { level: underline[0] === "=" ? 1 : 2, title: line };
}

/** Keeps every line end, so that line numbers still point into the file. */
function withoutMarkup(html: string): string {
  const lineEnds = (markup: string): string => markup.replace(/[^\n]/g, "");
  return html
    .replace(/<(script|style)\b[^]*?(?:<\/\1>|$)|<!--[^]*?(?:-->|$)/gi, lineEnds)
    .replace(
      /^[ \t]*<h([1-6])\b[^<>\n]*>(?=.*<\/h\1>[ \t]*$)/gim,
      (_, level) => `${"#".repeat(Number(level))} `,
    )
    .replace(/<\/?(?:a|b|i|em|strong|span|code)\b[^<>]*>/gi, lineEnds)
    .replace(/<[a-z/!][^<>]*>/gi, (tag) => ` ${lineEnds(tag)}`)
    .replace(
      /&(?:#(\d{2,5}|x[\da-f]{2,4})|([a-z]+));/g,
      (entity, code, name) =>
        code
          ? String.fromCodePoint(Number(`0${code}`)).replace("\n", " ")
          : Object.hasOwn(ENTITIES, name)
          ? ENTITIES[name]!
          : entity,
    )
    .replace(/[ \t]+/g, " ");
}

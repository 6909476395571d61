/** Tells real headings, links and code in Markdown from text that only looks like them. */
import MarkdownIt from "markdown-it";

export interface Link {
  href: string;
  offset: number;
}

const markdown = new MarkdownIt({ html: true });
// Only blocks are parsed by default, and `realLinks` parses the paragraphs that it needs.
// A link's target is kept as it was written, whatever its scheme.
markdown.core.ruler.enableOnly(["normalize", "block"]);
markdown.disable(["emphasis", "strikethrough", "entity", "newline", "linkify"]);
markdown.normalizeLink = (href) => href;
markdown.validateLink = () => true;

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (const { 0: lineEnd, index } of text.matchAll(/\r\n?|\n/g)) starts.push(index + lineEnd.length);
  return starts;
}

/** Its lines are counted from 0, and `end` is the one after it. A heading has a level and its text. */
export interface Block {
  start: number;
  end: number;
  level?: number;
  heading?: string;
}

/** The blocks that are not inside another, without horizontal rules. */
export function blocksOf(text: string): Block[] {
  return markdown.parse(text, {}).flatMap(({ type, tag, level, map }, at, tokens) => {
    if (level > 0 || !map || type === "hr") return [];
    const heading = type === "heading_open" && { level: Number(tag[1]), heading: tokens[at + 1]!.content };
    return { start: map[0], end: map[1], ...heading };
  });
}

/** The matches of `pattern` that stand in a block of code, or between backticks on one line. */
export function* matchesInCode(text: string, pattern: RegExp): Generator<RegExpExecArray> {
  if (text.search(pattern) === -1) return;
  const lineStarts = lineStartsOf(text);
  const inCode = new Uint8Array(text.length);
  for (const { type, map } of markdown.parse(text, {})) {
    if (type === "fence" || type === "code_block") inCode.fill(1, lineStarts[map![0]], lineStarts[map![1]]);
  }
  for (const { 0: span, index } of text.matchAll(/`[^`\r\n]+`/g)) inCode.fill(1, index, index + span.length);
  yield* text.matchAll(pattern).filter(({ index }) => inCode[index]);
}

/**
 * Yields the suspects that are real links, images or link definitions, and not part of code or a comment.
 * `suspects` must be in the order of the text. `matters` says whether one is still of interest.
 */
export function* realLinks(
  text: string,
  suspects: Link[],
  matters: (link: Link) => boolean,
): Generator<Link> {
  const environment: { references?: Record<string, { href: string; title: string }> } = {};
  // Text after the last suspect's paragraph cannot affect the result, so it is not parsed.
  const head = text.slice(0, text.indexOf("\n\n", suspects.at(-1)?.offset) + 1 || undefined);
  const lineStarts = lineStartsOf(head);
  let [start, end, next] = [0, 0, 0];
  for (const block of markdown.parse(head, environment)) {
    // Table cells have no line range, so they keep that of their row.
    if (block.map) [start, end] = [lineStarts[block.map[0]]!, lineStarts[block.map[1]] ?? text.length];
    if (block.type !== "inline" || !block.content.includes("](")) continue;
    while (next < suspects.length && (suspects[next]!.offset < start || !matters(suspects[next]!))) next++;
    const offsets = new Map<string, number>();
    for (let at = next; at < suspects.length && suspects[at]!.offset < end; at++) {
      if (!offsets.has(suspects[at]!.href)) offsets.set(suspects[at]!.href, suspects[at]!.offset);
    }
    if (offsets.size === 0) continue;
    markdown.inline.parse(block.content, markdown, {}, block.children!);
    for (const token of block.children!) {
      const href = token.attrGet("href") ?? token.attrGet("src");
      if (typeof href === "string") yield { href, offset: offsets.get(href) ?? suspects[next]!.offset };
    }
  }
  const defined = new Set(Object.values(environment.references ?? {}).map(({ href }) => href));
  yield* suspects.filter(({ href, offset }) => defined.has(href) && text[offset - 1] !== "(");
}

import MarkdownIt from "markdown-it";

export interface Link {
  href: string;
  offset: number;
}

const markdown = new MarkdownIt({ html: true });
// Paragraphs are parsed further only where needed. The target is wanted as written, whatever its scheme.
markdown.core.ruler.enableOnly(["normalize", "block"]);
markdown.disable(["emphasis", "strikethrough", "entity", "newline", "linkify"]);
markdown.normalizeLink = (href) => href;
markdown.validateLink = () => true;

/** A blank line, and a line at the margin after it. That ends every block but a fence or raw HTML. */
const BREAK = /\n[ \t]*\r?\n(?=[^\s])/g;
const MAY_SPAN_BREAKS = /```|~~~|<[!?]|<(?:pre|script|style|textarea)/gi;

/** The suspects from `index` on that lie before `end`. */
function before(end: number, suspects: Link[], index: number): Link[] {
  let last = index;
  while (last < suspects.length && suspects[last]!.offset < end) last++;
  return suspects.slice(index, last);
}

function nextMatch(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : text.length;
}

/**
 * The real links, images and link definitions in the blocks that hold a suspect: code and comments have none.
 * `suspects` are in the order of the text, and `matters` says whether one still does.
 *
 * Parsing whole pages would take longer than all other rules together. So the text is cut at breaks, and only
 * those stretches are parsed that hold a suspect or may open a block that hides one.
 */
export function* linksAround(
  text: string,
  suspects: Link[],
  matters: (suspect: Link) => boolean,
): Generator<Link> {
  let [start, opener] = [0, -1];
  for (const [index, suspect] of suspects.entries()) {
    while (suspect.offset >= start && matters(suspect)) {
      if (opener <= start) opener = nextMatch(MAY_SPAN_BREAKS, text, start);
      let end = nextMatch(BREAK, text, start);
      for (const wanted = Math.min(opener - 1, suspect.offset); end <= wanted;) {
        [start, end] = [end, nextMatch(BREAK, text, end)];
      }
      let stretch = parseStretch(text, start, end);
      // Doubling keeps the cost linear when a fence holds many breaks.
      while (stretch.mayGoOn && end < text.length) {
        end = nextMatch(BREAK, text, Math.min(text.length, end + (end - start)));
        stretch = parseStretch(text, start, end);
      }
      yield* stretch.links(before(end, suspects, index), matters);
      start = end;
    }
  }
}

function parseStretch(text: string, from: number, to: number): {
  /** Whether its last block runs through the closing blank line, and so may go on after it. */
  mayGoOn: boolean;
  links(suspects: Link[], matters: (suspect: Link) => boolean): Generator<Link>;
} {
  const source = text.slice(from, to);
  const environment: { references?: Record<string, { href: string; title: string }> } = {};
  const blocks = markdown.parse(source, environment);
  const lineStarts = [from];
  for (const lineEnd of source.matchAll(/\r\n?|\n/g)) {
    lineStarts.push(from + lineEnd.index + lineEnd[0].length);
  }
  const last = blocks.at(-1);

  function* links(suspects: Link[], matters: (suspect: Link) => boolean): Generator<Link> {
    let [start, end, next] = [from, from, 0];
    for (const block of blocks) {
      // A table's cells have no lines of their own, and keep their row's.
      if (block.map) [start, end] = [lineStarts[block.map[0]]!, lineStarts[block.map[1]] ?? to];
      if (block.type !== "inline" || !block.content.includes("](")) continue;
      while (next < suspects.length && (suspects[next]!.offset < start || !matters(suspects[next]!))) next++;
      const first = suspects[next];
      if (!first || first.offset >= end) continue;
      const offsets = new Map(
        before(end, suspects, next).reverse().map(({ href, offset }) => [href, offset]),
      );
      markdown.inline.parse(block.content, markdown, {}, block.children!);
      for (const token of block.children!) {
        const href = token.attrGet("href") ?? token.attrGet("src");
        if (typeof href === "string") yield { href, offset: offsets.get(href) ?? first.offset };
      }
    }
    const defined = new Set(Object.values(environment.references ?? {}).map(({ href }) => href));
    yield* suspects.filter(({ href, offset }) => defined.has(href) && text[offset - 1] !== "(");
  }

  return {
    mayGoOn: last?.level === 0 && /fence|html_block/.test(last.type) && last.map![1] >= lineStarts.length - 1,
    links,
  };
}

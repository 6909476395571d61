import MarkdownIt from "markdown-it";

export interface Link {
  href: string;
  offset: number;
}

const markdown = new MarkdownIt({ html: true });
// Paragraphs are parsed further only where needed. The target is wanted as written, whatever its scheme.
markdown.core.ruler.enableOnly(["normalize", "block"]);
markdown.normalizeLink = (href) => href;
markdown.validateLink = () => true;

/**
 * The links, images and link definitions of the blocks that hold one of `suspects`, which are rising offsets.
 * Code and comments hold none.
 */
export function linksAround(text: string, suspects: number[]): Link[] {
  // Nothing after a blank line changes the blocks above it.
  const blankLine = /\n[ \t]*\r?\n|$/g;
  blankLine.lastIndex = suspects.at(-1) ?? 0;
  const source = text.slice(0, blankLine.exec(text)!.index);
  const lineStarts = [0];
  for (const lineEnd of source.matchAll(/\r\n?|\n/g)) lineStarts.push(lineEnd.index + lineEnd[0].length);

  const environment: { references?: Record<string, { href: string; title: string }> } = {};
  const links: Link[] = [];
  let [start, end, searchFrom, next] = [0, 0, 0, 0];
  for (const block of markdown.parse(source, environment)) {
    // A table's cells have no lines of their own, and keep their row's.
    if (block.map) [start, end] = [lineStarts[block.map[0]]!, lineStarts[block.map[1]] ?? source.length];
    if (block.type !== "inline") continue;
    while (next < suspects.length && suspects[next]! < start) next++;
    if (!(suspects[next]! < end)) continue;
    const [blockText, tokens] = [source.slice(start, end), block.children!];
    markdown.inline.parse(block.content, markdown, {}, tokens);
    for (const token of tokens) {
      const href = token.attrGet("href") ?? token.attrGet("src");
      if (typeof href !== "string") continue;
      const found = offsetOfTarget(blockText, href, Math.max(0, searchFrom - start));
      if (found !== undefined) searchFrom = start + found;
      links.push({ href, offset: found === undefined ? suspects[next]! : searchFrom });
    }
  }
  for (const { href } of Object.values(environment.references ?? {})) {
    const offset = suspects.find((suspect) =>
      source.startsWith(href, suspect) && /:\s*<?$/.test(source.slice(Math.max(0, suspect - 9), suspect))
    );
    if (offset !== undefined) links.push({ href, offset });
  }
  return links;
}

function offsetOfTarget(text: string, href: string, from: number): number | undefined {
  const found = text.indexOf(`](${href}`, from);
  return found === -1 ? undefined : found + 2;
}

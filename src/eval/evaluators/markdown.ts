import MarkdownIt, { type Token } from "markdown-it";

// Indented text and HTML blocks are read as paragraphs, since a reader sees their words all the same.
const parser = new MarkdownIt("commonmark").enable("strikethrough").disable(["code", "html_block"]);
// By default the parser does not treat file: URLs as links.
parser.validateLink = () => true;

function textOf({ type, content, children, info, markup }: Token): string {
  if (children) return children.map(textOf).join("");
  if (type === "html_inline") return /^<br\b/i.test(content) ? "\n" : "";
  if (type === "list_item_open" || type === "heading_open") return `${info}${markup} `;
  return /break$|^(paragraph|heading)_close$/.test(type) ? "\n" : content;
}

/** The words that a reader of the rendered text sees. Lists and headings keep their marks, which patterns look for. */
export function rendered(markdown: string): string {
  // Stars between digits, as in 2*3*4, are escaped so that they are not read as emphasis.
  return parser.parse(markdown.replace(/(?<=\d)\*(?=\d)/g, "\\*"), {}).map(textOf).join("").trimEnd();
}

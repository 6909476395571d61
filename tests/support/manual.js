// Reads the pages of the manual: their links, their headings and their samples.
import { globSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { PROJECT } from "./cli.js";

export const PAGES = globSync(["*.md", "docs/*.md", "docs/guides/*.md"], { cwd: PROJECT })
  .map((path) => path.replaceAll("\\", "/")).sort();

/** As GitHub makes an anchor of a heading. */
const anchorOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");

/** A sample has its `language` and `code`, and a `file` if the paragraph before it ends with "`path`:". */
export function readPage(path) {
  const text = Deno.readTextFileSync(join(PROJECT, path));
  const tokens = new MarkdownIt().parse(text, {});
  const page = { text, links: [], anchors: [], samples: [] };
  for (const [at, { type, info, content, children }] of tokens.entries()) {
    if (type === "heading_open") page.anchors.push(anchorOf(tokens[at + 1].content));
    if (type === "fence") {
      const lead = tokens[at - 1]?.type === "paragraph_close" ? tokens[at - 2].content : "";
      page.samples.push({ language: info, code: content, file: /`([^`\s]*\.\w+)`:$/.exec(lead)?.[1] });
    }
    page.links.push(
      ...(children ?? []).flatMap((child) => child.attrGet("href") ?? child.attrGet("src") ?? []),
    );
  }
  return page;
}

/** The commands of a `console` sample, each with the lines that are shown under it and its exit code. */
export function commandsOf(code) {
  return code.split(/^\$ /m).slice(1).map((part) => {
    const [command, ...shown] = part.trimEnd().split("\n");
    return { command, shown, code: Number(/# exits (\d)/.exec(command)?.[1] ?? 0) };
  });
}

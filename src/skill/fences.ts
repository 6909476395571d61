/** Offsets around the `---` lines that enclose the front matter. */
export interface Fences {
  /** Where the opening line starts, and the front matter after it. */
  open: number;
  start: number;
  /** Where the closing line starts, if there is one. */
  close?: number;
  /** 0 when there is no closing line. */
  bodyStart: number;
}

const FENCE = /(?<![^\r\n])---[ \t]*(?:\r\n?|\n|$)/g;

export function findFences(text: string): Fences | undefined {
  FENCE.lastIndex = 0;
  const open = FENCE.exec(text)?.index;
  if (open === undefined) return undefined;
  const start = FENCE.lastIndex;
  const close = FENCE.exec(text)?.index;
  // Further down, two rules in the Markdown look like fences too.
  const isFrontMatter = open === 0 || /^(name|description):/m.test(text.slice(start, close));
  return isFrontMatter ? { open, start, close, bodyStart: FENCE.lastIndex } : undefined;
}

/** Lines, columns and offsets in a file's text. */

/** Both count from 1. The column counts code points. */
export interface Position {
  line: number;
  column: number;
}

export const START: Position = { line: 1, column: 1 };

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

export function countLineBreaks(text: string): number {
  return text.split("\n").length - 1;
}

export function startOfLine(text: string, offset: number): number {
  const before = text.slice(0, offset);
  return Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1;
}

export function endOfLine(text: string, offset: number): number {
  const rest = /[^\r\n]*/y;
  rest.lastIndex = offset;
  return rest.test(text) ? rest.lastIndex : offset;
}

/** Where the next line starts. An offset that is itself the start of a line is returned as it is. */
export function afterLine(text: string, offset: number): number {
  const lineEnd = /\r\n?|\n/g;
  lineEnd.lastIndex = offset - 1;
  return lineEnd.test(text) ? lineEnd.lastIndex : text.length;
}

/** Turns CR into LF, but only in a file that has no LF. In other files a CR is data, as in a progress bar. */
export function withLineFeeds(text: string): string {
  return text.includes("\n") ? text : text.replaceAll("\r", "\n");
}

export function lineEndOf(lines: string): string {
  return /\r\n?$/.exec(lines)?.[0] ?? "\n";
}

/** Returns a function that turns offsets into positions. It scans the text only once if the offsets increase. */
export function locator(typed: string): (offset: number) => Position {
  const text = withLineFeeds(typed);
  let reached = { offset: 0, ...START };
  return (offset) => {
    const from = offset < reached.offset ? { offset: 0, ...START } : reached;
    const passed = text.slice(from.offset, offset);
    const breaks = countLineBreaks(passed);
    const lastLine = passed.slice(passed.lastIndexOf("\n") + 1);
    const line = from.line + breaks;
    const column = (breaks > 0 ? 1 : from.column) + countCodePoints(lastLine);
    reached = { offset, line, column };
    return { line, column };
  };
}

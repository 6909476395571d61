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
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function startOfLine(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** Where the next line starts. An offset that is itself the start of a line stays. */
export function afterLine(text: string, offset: number): number {
  return text.indexOf("\n", offset - 1) + 1 || text.length;
}

/** Turns offsets into positions. Offsets in rising order cost one pass over the text in all. */
export function locator(text: string): (offset: number) => Position {
  let reached = { offset: 0, ...START };
  return (offset) => {
    const from = offset < reached.offset ? { offset: 0, ...START } : reached;
    const passed = text.slice(from.offset, offset);
    const breaks = countLineBreaks(passed);
    const lastLine = passed.slice(passed.lastIndexOf("\n") + 1);
    const [line, column] = [from.line + breaks, (breaks > 0 ? 1 : from.column) + countCodePoints(lastLine)];
    reached = { offset, line, column };
    return { line, column };
  };
}

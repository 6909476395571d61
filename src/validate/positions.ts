/** Both count from 1. The column counts code points. */
export interface Position {
  line: number;
  column: number;
}

export const START: Position = { line: 1, column: 1 };

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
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
  let [reached, line, column] = [0, 1, 1];
  return (offset) => {
    if (offset < reached) [reached, line, column] = [0, 1, 1];
    const passed = text.slice(reached, offset);
    let lineStart = 0;
    for (let end = passed.indexOf("\n"); end !== -1; end = passed.indexOf("\n", lineStart)) {
      [lineStart, line, column] = [end + 1, line + 1, 1];
    }
    column += countCodePoints(passed.slice(lineStart));
    reached = offset;
    return { line, column };
  };
}

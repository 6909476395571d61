/** `undefined` when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Models often put their JSON in a code fence. */
export function unfenced(reply: string): string {
  return reply.trim().replace(/^```\w*|```$/g, "").trim();
}

/** A text with more would take long to search. */
const MAX_BRACES = 200;

/** The JSON objects in a text, but none that lies within other braces. */
export function objectsIn(text: string): unknown[] {
  const braces = [...text.matchAll(/[{}]/g)].map(({ index }) => index);
  const found: unknown[] = [];
  let [depth, resumeAt] = [0, 0];
  for (const start of braces.length > MAX_BRACES ? [] : braces) {
    if (start < resumeAt) continue;
    const parseTo = (end: number): unknown => parseJson(text.slice(start, end + 1));
    const end = depth === 0 ? braces.find((end) => end > start && parseTo(end) !== undefined) : undefined;
    if (end === undefined) depth = Math.max(0, depth + (text[start] === "{" ? 1 : -1));
    else {
      found.push(parseTo(end));
      resumeAt = end + 1;
    }
  }
  return found;
}

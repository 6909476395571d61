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

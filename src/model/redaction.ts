const MASK = "[redacted]";

/** Local servers take stand-in keys such as "ollama", which an answer may rightly contain. */
const SHORTEST_REAL_KEY = 12;

export function redact(text: string, key: string | undefined, shortest = SHORTEST_REAL_KEY): string {
  if (key === undefined || key.length < shortest) return text;
  return text.replaceAll(key, MASK).replaceAll(encodeURIComponent(key), MASK);
}

/** Redacts text that arrives in pieces, by holding back an end that could be the start of the key. */
export class StreamRedactor {
  #held = "";

  constructor(private readonly key: string | undefined) {}

  push(piece: string): string {
    const { key } = this;
    if (key === undefined || key.length < SHORTEST_REAL_KEY) return piece;
    const text = redact(this.#held + piece, key);
    let cut = Math.max(0, text.length - key.length + 1);
    while (cut < text.length && !(text[cut] === key[0] && key.startsWith(text.slice(cut)))) cut++;
    this.#held = text.slice(cut);
    return text.slice(0, cut);
  }

  /** What is still held at the end of the stream. */
  rest(): string {
    return this.#held;
  }
}

import { Buffer } from "node:buffer";
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** As in "a, b and c". */
export function listed(words: Iterable<string>): string {
  const all = [...words];
  return [all.slice(0, -1).join(", "), all.at(-1)].filter(Boolean).join(" and ");
}

/** Four UTF-8 bytes a token: tokenisers differ by model, and bytes track them across scripts. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** Providers scale a picture down to about this many. */
export const TOKENS_PER_IMAGE = 1500;

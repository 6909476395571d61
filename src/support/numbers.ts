/** Sums and estimates, and the wording of counts and lists. */
import { Buffer } from "node:buffer";

/** Groups the digits by hand, because `toLocaleString` loads locale data, which slows a short command. */
export function number(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Below a dollar, it keeps three digits, as one model call may cost a thousandth of a cent. */
export function dollars(cost: number): string {
  const needed = cost > 0 ? 2 - Math.floor(Math.log10(cost)) : 0;
  return `$${cost.toFixed(cost < 1 ? Math.min(10, Math.max(4, needed)) : 2)}`;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** As in "a, b and c". */
export function listed(words: Iterable<string>): string {
  const all = [...words];
  return [all.slice(0, -1).join(", "), all.at(-1)].filter(Boolean).join(" and ");
}

/** Counts four UTF-8 bytes as a token. Unlike a character count, this is roughly right in every language. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** Providers scale a picture down to about this many tokens. */
export const TOKENS_PER_IMAGE = 1500;

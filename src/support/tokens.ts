import { Buffer } from "node:buffer";

/** Four UTF-8 bytes a token: tokenisers differ by model, and bytes track them across scripts. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** Providers scale a picture down to about this many. */
export const TOKENS_PER_IMAGE = 1500;

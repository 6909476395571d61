import { Buffer } from "node:buffer";

/** Four UTF-8 bytes a token: tokenisers differ by model, and bytes track them across scripts. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

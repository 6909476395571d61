import { Buffer } from "node:buffer";
import type { ImagePart } from "../../model/message.ts";
import { InputError } from "../../support/errors.ts";
import { formatBytes, readChunks } from "../../support/files.ts";
import { LIMITS } from "../limits.ts";
import type { CallContext } from "../tool.ts";

/** The kinds that providers take, by their first bytes in hex: a provider refuses one that is mislabelled. */
const SIGNATURES = Object.entries({
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
});

function mediaTypeOf(bytes: Uint8Array = new Uint8Array()): string | undefined {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("hex");
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

export function isPicture(path: string): boolean {
  const [start] = readChunks(path);
  return mediaTypeOf(start) !== undefined;
}

/** Hands a picture to the model, and gives the text that goes with it. Throws if the model cannot have it. */
export function showPicture(bytes: Uint8Array, shown: string, { onImage }: CallContext): string {
  const mediaType = mediaTypeOf(bytes);
  if (!onImage) throw new InputError(`${shown} is a picture, and this model cannot see pictures.`);
  if (!mediaType || bytes.length > LIMITS.pictureBytes) {
    throw new InputError(
      `${shown} is not a PNG, JPEG, GIF or WebP of at most ${formatBytes(LIMITS.pictureBytes)}.`,
    );
  }
  onImage({ type: "image", mediaType, data: Buffer.from(bytes).toString("base64") } satisfies ImagePart);
  return `[${shown} is a picture.]`;
}

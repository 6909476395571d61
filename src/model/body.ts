import { formatBytes } from "../support/files.ts";
import { option } from "../support/options.ts";
import { ModelError } from "./model.ts";

/** The longest real reply, as a stream of events, is about 40 MB. */
const MAX_BODY_BYTES = 128 * 2 ** 20;
const MAX_ERROR_CHARACTERS = 64 * 1024;

/**
 * A provider's response as it arrives. `response.text()` would follow an endless one until memory ran out.
 * Any bytes count as `heard`, since a server at work may send only comments or white space.
 */
export async function* piecesOf(response: Response, heard?: () => void): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const bytes of response.body ?? []) {
    heard?.();
    size += bytes.length;
    if (size > MAX_BODY_BYTES) {
      throw new ModelError(
        "bad_reply",
        `The reply passed ${formatBytes(MAX_BODY_BYTES)} without ending. Check ${option("config.baseUrl")}.`,
      );
    }
    yield decoder.decode(bytes, { stream: true });
  }
}

export async function readBody(response: Response, heard?: () => void): Promise<string> {
  const enough = response.ok ? Infinity : MAX_ERROR_CHARACTERS;
  let text = "";
  for await (const piece of piecesOf(response, heard)) {
    text += piece;
    if (text.length > enough) break;
  }
  return text;
}

import { Buffer } from "node:buffer";
import { InputError, messageOf } from "../../support/errors.ts";
import { hashOf } from "../hash.ts";
import { responseOf } from "../mocks.ts";
import { hideInBytes, type Scrubber } from "../scrub.ts";
import type { HttpExchange } from "./tape.ts";

const MAX_BODY_BYTES = 20 * 2 ** 20;
const KEPT_HEADERS = /^(content-type|location|link|retry-after|x-ratelimit-(remaining|reset))$/;

/** Request headers and bodies are where credentials travel, so they are never stored. */
function describe(input: RequestInfo | URL, init: RequestInit | undefined, scrubber: Scrubber): HttpExchange {
  const url = new URL(input instanceof Request ? input.url : input);
  url.username = url.password = "";
  return {
    request: `${init?.method?.toUpperCase() ?? "GET"} ${scrubber.hide(url.href)}`,
    body_hash: typeof init?.body === "string" ? hashOf(scrubber.hide(init.body)) : undefined,
  };
}

async function readBody(response: Response): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    if ((size += chunk.length) > MAX_BODY_BYTES) {
      throw new InputError("The reply is over 20 MB, too large to record.");
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function recordingFetch(
  send: typeof fetch,
  exchanges: HttpExchange[],
  scrubber: Scrubber,
): typeof fetch {
  return async (input, init) => {
    const exchange = describe(input, init, scrubber);
    exchanges.push(exchange);
    try {
      const response = await send(input, init);
      const [{ status }, bytes, headers] = [response, await readBody(response), [...response.headers]];
      const kept = Object.fromEntries(headers.filter(([name]) => KEPT_HEADERS.test(name)));
      const body = hideInBytes(bytes, scrubber);
      exchange.response = {
        status,
        headers: scrubber.hide(scrubber.masker.learn(kept)),
        body: typeof body === "string" ? body.split("\n") : body.toString("base64"),
      };
      return responseOf(bytes, status, Object.fromEntries(headers));
    } catch (error) {
      exchange.error = scrubber.hide(messageOf(error));
      throw error;
    }
  };
}

export function replayingFetch(
  recorded: HttpExchange[],
  scrubber: Scrubber,
  onMiss: (request: string) => void,
): typeof fetch {
  const left = [...recorded];
  // An earlier version masked less.
  const asked = (exchange: HttpExchange): string => scrubber.hide(exchange.request);
  const withoutDigits = (request: string): string => request.replace(/\d+/g, "");
  const withoutQuery = (request: string): string => request.split("?")[0]!;
  return (input, init) => {
    const { request, body_hash } = describe(input, init, scrubber);
    // A tool may put today's date in its URL, so the nearest request that is left will do.
    const found = left.find((other) => asked(other) === request && other.body_hash === body_hash) ??
      left.find((other) => withoutDigits(asked(other)) === withoutDigits(request)) ??
      left.find((other) => withoutQuery(asked(other)) === withoutQuery(request));
    if (found) left.splice(left.indexOf(found), 1);
    else onMiss(request);
    if (!found?.response) {
      return Promise.reject(new TypeError(found?.error ?? `${request} was not recorded.`));
    }
    const { body, status, headers } = found.response;
    return Promise.resolve(
      responseOf(
        Array.isArray(body) ? scrubber.masker.learn(body.join("\n")) : Buffer.from(body, "base64"),
        status,
        headers,
      ),
    );
  };
}

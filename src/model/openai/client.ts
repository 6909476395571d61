import { createParser } from "eventsource-parser";
import OpenAI, { APIConnectionError, APIError } from "openai";
import { parseJson } from "../../support/json.ts";
import type { Attempt } from "../backend.ts";
import type { Endpoint } from "../config.ts";
import { piecesOf, readBody } from "../http.ts";
import { isErrorBody, ProviderError, Unreachable } from "../provider_error.ts";
import { MAX_REPLY_CHARACTERS } from "../reply_builder.ts";

/** The idle timer decides when to give up, so the client's own limit must never come first. */
const NO_TIMEOUT = 2 ** 31 - 1;

/** The `openai` client, set to ignore the OPENAI_* variables, whose values it would send to any server. */
export class Client extends OpenAI {
  constructor({ baseUrl, apiKey, headers }: Endpoint) {
    super({
      baseURL: baseUrl,
      apiKey: apiKey ?? "none",
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: "off",
      // The client's own retries cannot tell a rate limit from an account with no credit.
      maxRetries: 0,
      timeout: NO_TIMEOUT,
      fetch: fetchWithErrorText,
    });
    // This is set afterwards because the constructor merges OPENAI_CUSTOM_HEADERS into the option.
    this._options.defaultHeaders = headers;
  }

  /**
   * Posts `body` and hands over each JSON event of the reply, or the whole reply if it is not streamed.
   * It returns whether the server marked the end of the stream, which the client's own iterator hides.
   */
  async postJson<T>(
    path: string,
    body: object,
    attempt: Attempt,
    take: (event: T) => void,
  ): Promise<boolean> {
    const { controller, resetIdleTimer } = attempt;
    const response = await this.post(path, { body, signal: controller.signal }).asResponse().catch(translate);
    const read = (json: string, eventName?: string | null): void => {
      const event = JSON.parse(json) ?? {};
      if (isErrorBody(event) || eventName === "error") throw new ProviderError(event);
      take(event);
    };
    if (/json|html/.test(response.headers.get("content-type") ?? "")) {
      read(await readBody(response, resetIdleTimer));
      return true;
    }
    let ended = false;
    let closed = false;
    const parser = createParser({
      maxBufferSize: MAX_REPLY_CHARACTERS,
      onError(error) {
        if (error.type === "max-buffer-size-exceeded") throw error;
      },
      onEvent({ data, event }) {
        ended ||= data.startsWith("[DONE]");
        if (!ended && (closed ? parseJson(data) : data)) read(data, event);
      },
    });
    for await (const piece of piecesOf(response, resetIdleTimer)) {
      parser.feed(piece);
      if (ended) return true;
    }
    // The last event may lack its blank line. If it was cut off, it is dropped and the reply counts as unfinished.
    closed = true;
    parser.feed("\n\n");
    return ended;
  }
}

/** The client would read the whole body of an error, however long, and keep only its `error` field. */
async function fetchWithErrorText(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  return response.status < 400 ? response : Response.json({ error: await readBody(response) }, response);
}

function translate(error: unknown): never {
  if (error instanceof APIConnectionError) throw new Unreachable(error);
  if (!(error instanceof APIError) || error.status === undefined) throw error;
  throw new ProviderError(error.error, { status: error.status, headers: error.headers });
}

import { createParser } from "eventsource-parser";
import OpenAI, { APIConnectionError, APIError } from "openai";
import { parseJson } from "../../support/json.ts";
import type { Exchange } from "../backend.ts";
import { piecesOf, readBody } from "../body.ts";
import type { Endpoint } from "../config.ts";
import { isErrorBody } from "../error_body.ts";
import { Refusal, Unreachable } from "../failures.ts";
import { MAX_REPLY_CHARACTERS } from "../reply_builder.ts";

/** The idle timer decides when to give up, so the client's own limit must never come first. */
const NO_TIMEOUT = 2 ** 31 - 1;

/** The `openai` client, cut off from the OPENAI_* variables that it would send to any server. */
export class Client extends OpenAI {
  constructor({ baseUrl, apiKey, headers }: Endpoint) {
    super({
      baseURL: baseUrl,
      apiKey: apiKey ?? "none",
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: "off",
      // Its retries cannot tell a rate limit from an empty account.
      maxRetries: 0,
      timeout: NO_TIMEOUT,
      fetch: fetchWithErrorText,
    });
    // Set here because the constructor merges OPENAI_CUSTOM_HEADERS into the option.
    this._options.defaultHeaders = headers;
  }

  /**
   * Posts `body` and hands over each JSON event of the reply, or the whole reply if it is not streamed.
   * Tells whether the server marked the end, which the client's own iterator hides.
   */
  async exchange<T>(
    path: string,
    body: object,
    exchange: Exchange,
    take: (event: T) => void,
  ): Promise<boolean> {
    const { controller, heard } = exchange;
    const response = await this.post(path, { body, signal: controller.signal }).asResponse().catch(translate);
    const read = (json: string, eventName?: string | null): void => {
      const event = JSON.parse(json) ?? {};
      if (isErrorBody(event) || eventName === "error") throw new Refusal(event);
      take(event);
    };
    if (/json|html/.test(response.headers.get("content-type") ?? "")) {
      read(await readBody(response, heard));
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
    for await (const piece of piecesOf(response, heard)) {
      parser.feed(piece);
      if (ended) return true;
    }
    // The last event may lack its blank line. One that was cut off is reported as the missing end.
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
  throw new Refusal(error.error, { status: error.status, headers: error.headers });
}

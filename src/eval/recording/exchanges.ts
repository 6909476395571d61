import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { textOf, textParts } from "../../model/message.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest, NO_USAGE } from "../../model/model.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import type { McpSource } from "../../tools/tool.ts";
import { hashOf } from "../trial/hash.ts";
import type { Completion, Effects, HttpExchange, McpTraffic } from "../trial/record.ts";
import { responseOf } from "../workspace/mocks.ts";
import { filesLeft, restoreFiles, snapshotOf } from "../workspace/snapshot.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { maskTimestamps } from "./times.ts";

const MAX_BODY_BYTES = 20 * 2 ** 20;
/** A timestamp in a request counts as the present time for this long after its call began. */
const CALL_MS = 120_000;
const KEPT_REPLY_HEADERS = /^(content-type|location|link|retry-after|x-ratelimit-(remaining|reset))$/;
/** Any other request header may hold a credential or a random id, so only its name is compared. */
const COMPARED_HEADERS = /^(accept.*|content-type|.*version)$/;

/** Removes and gives the first item that matches, so that a repeated request gets its replies in order. */
export function takeFirst<T>(items: T[], matches: (item: T) => boolean): T | undefined {
  const index = items.findIndex(matches);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}

function takeSameRequest(left: HttpExchange[], asked: HttpExchange): HttpExchange | undefined {
  const keys = ["request", "body_hash", "headers_hash"] as const;
  return takeFirst(left, (exchange) => keys.every((key) => exchange[key] === asked[key]));
}

/** Records what a trial's tools exchange with web servers, MCP servers and the model, or answers them from a record. */
export class Exchanges {
  readonly #http: HttpExchange[] = [];
  readonly #completions: Completion[] = [];
  #mcp?: McpTraffic;
  /** When the latest tool call began. */
  callStart = 0;
  /** Names the first request that a replay could not answer. */
  miss?: string;

  constructor(private readonly workspace: Workspace) {}

  /** Call this at the end of the trial, since a later result may label a secret that an earlier reply holds. */
  masked(): Pick<Effects, "http" | "completions" | "mcp"> {
    const { hide } = this.workspace.scrubber;
    const mcp = hide(this.#mcp);
    // Pictures stay unmasked, because base64 may look like a credential by chance.
    mcp?.calls.forEach(({ reply }, at) => reply.pictures = this.#mcp!.calls[at]!.reply.pictures);
    return { http: hide(this.#http), completions: hide(this.#completions), mcp };
  }

  /** A request as it is stored and looked up: with no secret, local path or present time. */
  normalize(request: string): string {
    const call = { start: this.callStart, end: this.callStart + CALL_MS, utc_offset: 0 };
    return maskTimestamps(this.workspace.scrubber.hide(request).replaceAll("%3A", ":"), [call]);
  }

  recordFetch(send: typeof fetch): typeof fetch {
    const { scrubber } = this.workspace;
    return async (input, init) => {
      const exchange = this.#describe(input, init);
      this.#http.push(exchange);
      try {
        const response = await send(input, init);
        const { status, headers } = response;
        const bytes = await readBody(response);
        const kept = Object.fromEntries([...headers].filter(([name]) => KEPT_REPLY_HEADERS.test(name)));
        const hidden = scrubber.hideInBytes(bytes);
        const body = typeof hidden === "string" ? hidden.split("\n") : hidden.toString("base64");
        exchange.response = { status, headers: scrubber.masker.learn(kept), body };
        return responseOf(bytes, status, Object.fromEntries(headers));
      } catch (error) {
        exchange.error = messageOf(error);
        throw error;
      }
    };
  }

  /** `take` gives the exchange that answers a request. */
  replayFetch([...left]: HttpExchange[], take = takeSameRequest): typeof fetch {
    return (input, init) =>
      Promise.try(() => {
        const asked = this.#describe(input, init);
        const { response, error } = take(left, asked) ?? this.#missed(asked.request);
        if (!response) throw new TypeError(error);
        const { body, status, headers } = response;
        const content = Array.isArray(body) ? body.join("\n") : Buffer.from(body, "base64");
        return responseOf(content, status, headers);
      });
  }

  /** Each call is stored with what it changed in the workspace, or else a replayed check of the files would be wrong. */
  recordMcp(source: McpSource): McpSource {
    const traffic: McpTraffic = this.#mcp = { tools: [], calls: [] };
    return {
      close: () => source.close(),
      tools: async (signal) => traffic.tools = await source.tools(signal),
      call: async (tool, args, signal) => {
        const before = snapshotOf(this.workspace.folder);
        const reply = await source.call(tool, args, signal);
        this.workspace.scrubber.masker.learn(reply.text);
        const files = filesLeft(before, this.workspace);
        traffic.calls.push({ name: tool.name, arguments: args, reply, files });
        return reply;
      },
    };
  }

  replayMcp({ tools, calls: [...left] }: McpTraffic): McpSource {
    const { hide, restore } = this.workspace.scrubber;
    return {
      close: () => Promise.resolve(),
      tools: () => Promise.resolve(restore(tools)),
      call: ({ name }, args) => {
        const isSame = (call: McpTraffic["calls"][number]): boolean =>
          call.name === name && isDeepStrictEqual(hide(call.arguments), hide(args));
        const { reply, files } = takeFirst(left, isSame) ?? this.#missed(`a call of ${name}`);
        restoreFiles(files, this.workspace);
        return Promise.resolve({ ...reply, text: restore(reply.text) });
      },
    };
  }

  /** Wraps the model behind a skill's `ctx.complete`. */
  recordModel(model: Model): Model {
    const complete: Model["complete"] = async (request, options) => {
      const completion: Completion = { request_hash: this.#hashOf(request) };
      this.#completions.push(completion);
      try {
        const reply = await model.complete(request, options);
        completion.reply = { text: textOf(reply.message), finishReason: reply.finishReason };
        return reply;
      } catch (error) {
        if (error instanceof ModelError) completion.error = { kind: error.kind, message: error.message };
        throw error;
      }
    };
    return { ...model, complete };
  }

  replayModel([...left]: Completion[]): Model {
    return storedModel((request) => {
      const hash = this.#hashOf(request);
      const { reply, error } = takeFirst(left, ({ request_hash }) => request_hash === hash) ?? {};
      if (error) throw new ModelError(error.kind as ModelError["kind"], error.message);
      const { text, finishReason } = reply ?? this.#missed("a tool's request to the model");
      const parts = textParts(this.workspace.scrubber.restore(text));
      return { message: { role: "assistant", parts }, finishReason, usage: NO_USAGE };
    });
  }

  #missed(request: string): never {
    throw new TypeError(this.miss ??= `${request} was not recorded`);
  }

  #hashOf({ messages }: ModelRequest): string {
    return hashOf(messages.map((message) => this.normalize(textOf(message))));
  }

  /** Request headers and bodies are where credentials travel, so only hashes of them are stored. */
  #describe(...[input, init]: Parameters<typeof fetch>): HttpExchange {
    const url = new URL(input instanceof Request ? input.url : input);
    url.username = url.password = "";
    const headers = [...new Headers(init?.headers)]
      .map(([name, value]) => COMPARED_HEADERS.test(name) ? [name, value] : name);
    return {
      request: `${init?.method?.toUpperCase() ?? "GET"} ${this.normalize(url.href)}`,
      body_hash: typeof init?.body === "string" ? hashOf(this.normalize(init.body)) : undefined,
      headers_hash: headers.length > 0 ? hashOf(headers) : undefined,
    };
  }
}

export function storedModel(replyTo: (request: ModelRequest) => ModelReply): Model {
  return {
    provider: "replay",
    name: "replay",
    profile: () => Promise.resolve({ toolCalls: "native" }),
    complete: (request) => Promise.try(replyTo, request),
  };
}

async function readBody(response: Response): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new InputError("The reply is over 20 MB, too large to record.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

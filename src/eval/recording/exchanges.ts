/** Records what tools exchange with web servers, MCP servers and the model, and answers them from that in a replay. */
import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { textOf, textParts } from "../../model/message.ts";
import {
  type Model,
  ModelError,
  type ModelErrorKind,
  type ModelRequest,
  NO_USAGE,
} from "../../model/model.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import type { McpSource } from "../../tools/tool.ts";
import { hashOf } from "../trial/hash.ts";
import type { Completion, HttpExchange, McpTraffic } from "../trial/record.ts";
import { hideInBytes, type Scrubber } from "../trial/scrubber.ts";
import { responseOf } from "../workspace/mocks.ts";
import { snapshotOf } from "../workspace/snapshot.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { filesLeft, restoreFiles } from "./left_files.ts";

const MAX_BODY_BYTES = 20 * 2 ** 20;
const KEPT_HEADERS = /^(content-type|location|link|retry-after|x-ratelimit-(remaining|reset))$/;

export interface ExchangeContext {
  scrubber: Scrubber;
  /** A request as it is stored and looked up: with no secret, local path or present time. */
  normalize(request: string): string;
  /** Told of a request that a replay cannot answer. */
  onMiss(request: string): void;
}

/** Removes and gives the first item that matches, so that a repeated request gets its replies in order. */
export function takeFirst<T>(items: T[], matches: (item: T) => boolean): T | undefined {
  const index = items.findIndex(matches);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}

/** Request headers and bodies are where credentials travel, so they are never stored. */
function describeRequest(
  [input, init]: Parameters<typeof fetch>,
  { normalize }: ExchangeContext,
): HttpExchange {
  const url = new URL(input instanceof Request ? input.url : input);
  url.username = url.password = "";
  return {
    request: `${init?.method?.toUpperCase() ?? "GET"} ${normalize(url.href)}`,
    body_hash: typeof init?.body === "string" ? hashOf(normalize(init.body)) : undefined,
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
  into: HttpExchange[],
  context: ExchangeContext,
): typeof fetch {
  const { scrubber } = context;
  return async (input, init) => {
    const exchange = describeRequest([input, init], context);
    into.push(exchange);
    try {
      const response = await send(input, init);
      const [{ status }, bytes, headers] = [response, await readBody(response), [...response.headers]];
      const kept = Object.fromEntries(headers.filter(([name]) => KEPT_HEADERS.test(name)));
      const body = hideInBytes(bytes, scrubber);
      exchange.response = {
        status,
        headers: scrubber.masker.learn(kept),
        body: typeof body === "string" ? body.split("\n") : body.toString("base64"),
      };
      return responseOf(bytes, status, Object.fromEntries(headers));
    } catch (error) {
      exchange.error = messageOf(error);
      throw error;
    }
  };
}

/** `take` gives the exchange that answers a request. By default the whole request must have been recorded. */
export function replayingFetch(
  recorded: HttpExchange[],
  context: ExchangeContext,
  take = takeSameRequest,
): typeof fetch {
  const left = [...recorded];
  return (input, init) => {
    const asked = describeRequest([input, init], context);
    const found = take(left, asked);
    if (!found) context.onMiss(asked.request);
    if (!found?.response) {
      return Promise.reject(new TypeError(found?.error ?? `${asked.request} was not recorded.`));
    }
    const { body, status, headers } = found.response;
    const content = Array.isArray(body)
      ? context.scrubber.masker.learn(body.join("\n"))
      : Buffer.from(body, "base64");
    return Promise.resolve(responseOf(content, status, headers));
  };
}

export function takeSameRequest(left: HttpExchange[], asked: HttpExchange): HttpExchange | undefined {
  return takeFirst(
    left,
    ({ request, body_hash }) => request === asked.request && body_hash === asked.body_hash,
  );
}

/** Each call is stored with what it changed in the workspace, or else a replayed check of the files would be wrong. */
export function recordingMcp(source: McpSource, into: McpTraffic, workspace: Workspace): McpSource {
  const { scrubber } = workspace;
  return {
    close: () => source.close(),
    async tools(signal) {
      const tools = await source.tools(signal);
      into.tools = scrubber.hide(tools);
      return tools;
    },
    async call(tool, args, signal) {
      const before = snapshotOf(workspace.folder);
      const reply = await source.call(tool, args, signal);
      into.calls.push({
        ...scrubber.hide({ name: tool.name, arguments: args }),
        reply: { ...reply, text: scrubber.hide(scrubber.masker.learn(reply.text)) },
        files: filesLeft(before, workspace.folder, scrubber),
      });
      return reply;
    },
  };
}

export function replayingMcp(
  recorded: McpTraffic,
  workspace: Workspace,
  context: ExchangeContext,
): McpSource {
  const { hide, restore } = context.scrubber;
  const left = [...recorded.calls];
  return {
    close: () => Promise.resolve(),
    tools: () => Promise.resolve(restore(recorded.tools)),
    call({ name }, args) {
      const found = takeFirst(
        left,
        (call) => call.name === name && isDeepStrictEqual(hide(call.arguments), hide(args)),
      );
      if (!found) {
        context.onMiss(`a call of ${name}`);
        return Promise.resolve({ ok: false, text: "This call was not recorded." });
      }
      restoreFiles(found.files, workspace.folder, context.scrubber);
      return Promise.resolve({ ...found.reply, text: restore(found.reply.text) });
    },
  };
}

function hashOfRequest({ messages }: ModelRequest, { normalize }: ExchangeContext): string {
  return hashOf(messages.map((message) => normalize(textOf(message))));
}

/** For the model that serves a skill's `ctx.complete`. */
export function recordingModel(model: Model, into: Completion[], context: ExchangeContext): Model {
  return {
    ...model,
    async complete(request, options) {
      const completion: Completion = { request_hash: hashOfRequest(request, context) };
      into.push(completion);
      try {
        const reply = await model.complete(request, options);
        completion.reply = { text: textOf(reply.message), finishReason: reply.finishReason };
        return reply;
      } catch (error) {
        if (error instanceof ModelError) completion.error = { kind: error.kind, message: error.message };
        throw error;
      }
    },
  };
}

export function replayingModel(recorded: Completion[], context: ExchangeContext): Model {
  const left = [...recorded];
  return {
    provider: "replay",
    name: "replay",
    profile: () => Promise.resolve({ toolCalls: "native" }),
    complete(request) {
      const hash = hashOfRequest(request, context);
      const { reply, error } = takeFirst(left, ({ request_hash }) => request_hash === hash) ?? {};
      if (error) return Promise.reject(new ModelError(error.kind as ModelErrorKind, error.message));
      if (!reply) {
        context.onMiss("a tool's request to the model");
        return Promise.reject(new Error("This request was not recorded."));
      }
      const message = { role: "assistant", parts: textParts(context.scrubber.restore(reply.text)) } as const;
      return Promise.resolve({ message, finishReason: reply.finishReason, usage: NO_USAGE });
    },
  };
}

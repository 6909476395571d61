import type { Server } from "@modelcontextprotocol/sdk/server";
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Readable, Writable } from "node:stream";
import { InputError } from "../support/errors.ts";

/** Serves until the input has ended and every request has its reply, the output closes, or `signal` aborts. */
export async function serve(
  server: Server,
  input: Readable,
  output: Writable,
  signal: AbortSignal,
): Promise<void> {
  const { promise: finished, resolve: finish, reject: fail } = Promise.withResolvers<void>();
  const unanswered = new Set<unknown>();
  let ended = false;
  const settle = (id?: unknown): void => {
    unanswered.delete(id);
    if (ended && unanswered.size === 0) finish();
  };

  const transport = new StdioServerTransport(input, output);
  transport.onmessage = (message) => {
    if (!("method" in message)) return;
    if ("id" in message) unanswered.add(message.id);
    else if (message.method === "notifications/cancelled") settle(message.params?.requestId);
  };
  const send = transport.send.bind(transport);
  transport.send = async (message) => {
    await send(message);
    if (!("method" in message)) settle(message.id);
  };
  // Unasked, it closes only when a message outgrows its buffer.
  transport.onclose = () => fail(new InputError("The client sent a message over 10 MB. Send less at once."));
  input.on("end", () => {
    ended = true;
    settle();
  });
  output.on("error", () => finish());
  signal.addEventListener("abort", () => finish());

  await server.connect(transport);
  await finished;
  await server.close();
}

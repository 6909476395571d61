/** Sends a tool's HTTP request, with the policy's check on each redirect, and with retries and limits. */
import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { ModelError } from "../model/model.ts";
import { InputError } from "../support/errors.ts";
import { LIMITS } from "../support/limits.ts";
import { certificateAdvice, networkReason } from "../support/network.ts";
import type { ToolboxOptions } from "./tool.ts";

export interface HttpRequest {
  url: string;
  method: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface HttpReply {
  url: URL;
  status: number;
  statusText: string;
  headers: Headers;
  body: Buffer;
  /** The body went on past the size limit. */
  cut: boolean;
}

interface HttpOptions extends Pick<ToolboxOptions, "fetch" | "wrapFetch"> {
  /** Throws if the URL may not be reached. Called for each redirect too. */
  check: (hop: Hop) => Promise<void>;
  signal: AbortSignal;
  timeoutMs?: number;
}

/** One request of a chain of redirects. */
export type Hop = Omit<HttpRequest, "url"> & { url: URL };

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
// Only these headers are forwarded on a cross-origin redirect, since any other may carry a key.
const PORTABLE_HEADER = /^(accept|accept-language|content-type|user-agent)$/i;
const FIRST_WAIT_MS = 400;
const LONGEST_WAIT_MS = 8000;

export async function sendHttp(request: HttpRequest, options: HttpOptions): Promise<HttpReply> {
  let hop: Hop = { ...request, method: request.method.toUpperCase(), url: parseUrl(request.url) };
  for (let redirects = 0; redirects <= LIMITS.redirects; redirects++) {
    await options.check(hop);
    const reply = await sendWithBackoff(hop, options);
    const location = REDIRECTS.has(reply.status) ? reply.headers.get("location") : null;
    if (location === null) return reply;
    const url = parseUrl(location, hop.url);
    const headers = Object.entries(hop.headers ?? {})
      .filter(([name]) => url.origin === hop.url.origin || PORTABLE_HEADER.test(name));
    const resent = reply.status >= 307 || hop.method === "HEAD" ? hop : { method: "GET" };
    hop = { ...resent, url, headers: Object.fromEntries(headers) };
  }
  throw new InputError(`${hop.url.host} redirected more than ${LIMITS.redirects} times.`);
}

function parseUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  const advice = "Give one that starts with https:// or http://.";
  throw new InputError(`"${text.slice(0, 200)}" is not a web address. ${advice}`);
}

async function sendWithBackoff(hop: Hop, options: HttpOptions): Promise<HttpReply> {
  for (let retries = 0;; retries++) {
    const reply = await sendOnce(hop, options);
    // After a server error, a POST may already have had its effect.
    const isTransient = reply.status === 429 || (reply.status >= 500 && hop.method === "GET");
    const waitMs = requestedWaitMs(reply.headers) ?? FIRST_WAIT_MS * 2 ** retries;
    if (!isTransient || retries === LIMITS.httpRetries || waitMs > LONGEST_WAIT_MS) return reply;
    // There is no need to wait when the network is mocked or replayed.
    if (!options.fetch) await sleep(waitMs, undefined, { signal: options.signal });
  }
}

function requestedWaitMs(headers: Headers): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const waitMs = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

async function sendOnce({ url, ...init }: Hop, options: HttpOptions): Promise<HttpReply> {
  const { timeoutMs = LIMITS.httpMs, wrapFetch } = options;
  const network = options.fetch ?? fetch;
  const send = wrapFetch?.(network) ?? network;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  try {
    const signal = AbortSignal.any([options.signal, deadline.signal]);
    const response = await send(url.href, { ...init, redirect: "manual", signal });
    const { status, statusText, headers } = response;
    return { url, status, statusText, headers, ...await readBody(response) };
  } catch (error) {
    if (options.signal.aborted || error instanceof ModelError) throw error;
    const seconds = timeoutMs / 1000;
    if (deadline.signal.aborted) throw new Error(`${url.host} did not finish its reply in ${seconds} s.`);
    // The runtime quotes the whole URL, whose query may hold a key.
    const reason = networkReason(error).replaceAll(url.href, url.origin + url.pathname);
    throw new Error(`The request to ${url.host} failed: ${reason}. ${certificateAdvice(reason)}`.trim());
  } finally {
    clearTimeout(timer);
  }
}

async function readBody(response: Response): Promise<{ body: Buffer; cut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.httpBytes) break;
  }
  return { body: Buffer.concat(chunks, Math.min(size, LIMITS.httpBytes)), cut: size > LIMITS.httpBytes };
}

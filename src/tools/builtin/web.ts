/** The tools that send HTTP requests. */
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { isPdf, pdfText } from "../../support/documents.ts";
import { formatBytes } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { OFFSET, textPage } from "../files/pages.ts";
import { type Hop, type HttpReply, type HttpRequest, sendHttp } from "../http.ts";
import type { Policy } from "../policy/policy.ts";
import { defineTool, type Tool } from "../tool.ts";

const ERROR_CHARACTERS = 2000;

export function webTools(policy: Policy, loaded: () => Skill[]): Tool[] {
  async function send(request: HttpRequest, signal: AbortSignal, raw = false) {
    const check = (hop: Hop): Promise<void> => policy.hosts.requireForModel(hop, loaded(), signal);
    const reply = await sendHttp(request, { ...policy.options, check, signal });
    const status = `HTTP ${reply.status} ${reply.statusText}`.trim();
    const text = await textOf(reply, raw);
    if (reply.status < 400) return { text: text || `[${status}, with no content.]`, cut: reply.cut };
    throw new Error(`${status} from ${reply.url.host}. ${text.slice(0, ERROR_CHARACTERS)}`);
  }

  return [
    defineTool({
      name: "http_get",
      description: "Fetch a web page or an API reply by its URL.",
      parameters: Type.Object({
        url: Type.String(),
        raw: Type.Optional(Type.Boolean({ description: "Keep the HTML" })),
        offset: OFFSET,
      }),
      readOnly: true,
      polls: true,
      async run({ url, raw, offset }, { signal }) {
        const { text, cut } = await send({ url, method: "GET" }, signal, raw);
        const lost = `\n[Only the first ${formatBytes(LIMITS.httpBytes)} of this reply can be read.]`;
        return textPage(text, offset) + (cut ? lost : "");
      },
    }),
    defineTool({
      name: "http_post",
      description: "Send a POST request to a URL.",
      parameters: Type.Object({
        url: Type.String(),
        body: Type.Optional(Type.Unknown({ description: "JSON or plain text" })),
      }),
      async run({ url, body }, { signal }) {
        const { text } = await send({ url, method: "POST", ...encodeBody(body) }, signal);
        if (text.length <= LIMITS.pageBytes) return text;
        return `${text.slice(0, LIMITS.pageBytes).toWellFormed()}\n[Cut. The request was carried out; ` +
          "to see the rest, ask the server for a smaller part.]";
      },
    }),
  ];
}

function encodeBody(given: unknown): Pick<HttpRequest, "body" | "headers"> {
  if (given === undefined || given === null) return {};
  const body = typeof given === "string" ? given : JSON.stringify(given);
  const type = /^\s*[{[]/.test(body) ? "application/json" : "text/plain; charset=utf-8";
  return { body, headers: { "content-type": type } };
}

async function textOf({ headers, body }: HttpReply, raw: boolean): Promise<string> {
  const type = headers.get("content-type") ?? "";
  const notText = `[The reply is not text: ${type}, ${formatBytes(body.length)}.]`;
  if (isPdf(body)) return await pdfText(body).catch(() => "") || notText;
  const text = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(body);
  if (text.includes("\0")) return notText;
  if (raw || !/^text\/html/i.test(type)) return text;
  // The first page of raw HTML is mostly scripts and styles.
  const { convert } = await import("html-to-text");
  return convert(text, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...["img", "svg", "script", "style"].map((selector) => ({ selector, format: "skip" })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      ...["th", "td"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
      { selector: "tr", format: "block" },
    ],
  });
}

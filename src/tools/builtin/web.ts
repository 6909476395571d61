import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { formatBytes } from "../../support/files.ts";
import { type HttpReply, type HttpRequest, sendHttp } from "../http.ts";
import { LIMITS } from "../limits.ts";
import type { Policy } from "../policy/policy.ts";
import type { Tool } from "../tool.ts";
import { defineTool } from "./define.ts";
import { cutNote, OFFSET } from "./pages.ts";

const ERROR_CHARACTERS = 2000;

export function webTools(policy: Policy, loaded: () => Skill[]): Tool[] {
  async function send(request: HttpRequest, signal: AbortSignal): Promise<{ text: string; cut: boolean }> {
    const check = (url: URL, method: string): Promise<void> =>
      policy.hosts.requireForModel(url, method, loaded(), signal);
    const reply = await sendHttp(request, { ...policy.options, check, signal });
    const status = `HTTP ${reply.status} ${reply.statusText}`.trim();
    const text = textOf(reply);
    if (reply.status >= 400) {
      throw new Error(`${status} from ${reply.url.host}. ${text.slice(0, ERROR_CHARACTERS)}`);
    }
    return { text: text || `[${status}, with no content.]`, cut: reply.cut };
  }

  return [
    defineTool({
      name: "http_get",
      description: "Fetch a web page or an API reply by its URL.",
      parameters: Type.Object({ url: Type.String(), offset: OFFSET }),
      readOnly: true,
      async run({ url, offset = 0 }, { signal }) {
        const { text, cut } = await send({ url, method: "GET" }, signal);
        const next = offset + LIMITS.pageBytes;
        const more = next < text.length ? cutNote(next, text.length, "characters") : "";
        const lost = cut
          ? `\n[Only the first ${formatBytes(LIMITS.httpBytes)} of this reply can be read.]`
          : "";
        return (text.slice(offset, next).toWellFormed() || "[The offset is past the end.]") + more + lost;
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
  return {
    body,
    headers: { "content-type": /^\s*[{[]/.test(body) ? "application/json" : "text/plain; charset=utf-8" },
  };
}

function textOf({ headers, body }: HttpReply): string {
  const type = headers.get("content-type") ?? "";
  const text = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(body);
  return text.includes("\0") ? `[The reply is not text: ${type}, ${formatBytes(body.length)}.]` : text;
}

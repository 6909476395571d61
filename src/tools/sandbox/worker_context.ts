import type { SkillVariables } from "../policy/trust.ts";
import type { SkillToolContext } from "../skill_tool_api.ts";
import type { Rpc } from "./rpc.ts";
import type { Position, TextPiece } from "./text_file.ts";

export interface CallSetting extends SkillVariables {
  /** Ties each request to the call that may make it. */
  call: number;
  skillFolder: string;
}

export interface WireReply {
  url: string;
  status: number;
  statusText: string;
  headers: [string, string][];
  base64: string;
}

/** `ctx` as a tool sees it. Every method is a request to the agent, which applies the policy. */
export function createContext(agent: Rpc, setting: CallSetting): SkillToolContext {
  const request = <T>(method: string, args: object): Promise<T> => agent.call(method, setting.call, args);
  const env = { ...setting.granted };
  for (const name of setting.withheld?.names ?? []) {
    Object.defineProperty(env, name, {
      get(): never {
        throw new Error(setting.withheld?.reason);
      },
    });
  }
  return {
    env,
    skillFolder: setting.skillFolder,
    async fetch(url, init = {}) {
      const headers = Object.fromEntries(new Headers(init.headers));
      const { method = "GET", body } = init;
      const reply = await request<WireReply>("fetch", {
        url: `${url}`,
        method,
        headers,
        body: body ?? undefined,
      });
      const response = new Response(reply.base64 === "" ? null : Uint8Array.fromBase64(reply.base64), reply);
      return Object.defineProperty(response, "url", { value: reply.url });
    },
    readFile: (path) => request("readFile", { path }),
    async *readChunks(path, options) {
      for (let from: Position | undefined = { offset: 0 }; from;) {
        const piece: TextPiece = await request("readChunks", { ...options, path, ...from });
        if (piece.text !== "") yield piece.text;
        from = piece.next;
      }
    },
    readSheet: (path, options) => request("readSheet", { ...options, path }),
    listFiles: (folder) => request("listFiles", { folder }),
    writeFile: (path, content, options) => request("writeFile", { ...options, path, content }),
    querySqlite: (path, sql, options) => request("querySqlite", { ...options, path, sql }),
    complete: <T>(prompt: string, schema?: object) => request<T>("complete", { prompt, schema }),
    call: (tool, args = {}) => request("call", { tool, args }),
  };
}

/** The agent's side of `ctx`: it checks each request that a skill's tool makes, and carries it out under the policy. */
import { join } from "node:path";
import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { textMessage, textOf } from "../model/message.ts";
import { ModelError } from "../model/model.ts";
import type { Serve, WorkerProcess } from "../process/isolate/isolate.ts";
import type { WireReply } from "../process/isolate/worker.ts";
import type { Skill } from "../skill/skill.ts";
import { documentText } from "../support/documents.ts";
import { ENCODERS, type Encoding } from "../support/encoding.ts";
import { formatBytes, isInside, statOrNothing } from "../support/files.ts";
import { parseJson, unfenced } from "../support/json.ts";
import { type JsonSchema, schemaProblems } from "../support/json_schema.ts";
import { LIMITS } from "../support/limits.ts";
import { holdsSecrets, realPath } from "../support/paths.ts";
import { Timeout } from "../support/time.ts";
import { noteRead } from "./builtin/files.ts";
import { filesIn, requireFile, requireFolder, writeText } from "./files/access.ts";
import { readTextPiece } from "./files/text.ts";
import { type Hop, sendHttp } from "./http.ts";
import type { Policy } from "./policy/policy.ts";
import type { CallContext } from "./tool.ts";

/** One call by the model, with the calls that it makes in turn through `ctx.call`. */
export interface Run {
  context: CallContext;
  timeout: Timeout;
  modelCalls: number;
}

interface ServiceSetting {
  policy: Policy;
  skill: Skill;
  run: Run;
  sqlite(): WorkerProcess;
  callRequired(tool: string, args: unknown): Promise<unknown>;
}

const CHUNK_BYTES = 2 ** 20;
const TEXT = Type.String();
const OBJECT = Type.Record(TEXT, Type.Unknown());
const FETCH = { url: TEXT, method: TEXT, headers: Type.Record(TEXT, TEXT), body: Type.Optional(TEXT) };
const ENCODING = Type.Union(Object.keys(ENCODERS).map((name) => Type.Literal(name as Encoding)));
const POSITION = { offset: Type.Integer({ minimum: 0 }), encoding: Type.Optional(ENCODING) };
const CHUNK = { path: TEXT, maxBytes: Type.Optional(Type.Number()), ...POSITION };
const WRITE = { path: TEXT, content: TEXT, overwrite: Type.Optional(Type.Boolean()) };
const QUERY = {
  path: TEXT,
  sql: Type.String({ maxLength: 100_000 }),
  parameters: Type.Optional(Type.Array(Type.Union([TEXT, Type.Number(), Type.Null()]))),
  maxRows: Type.Optional(Type.Integer({ minimum: 0, maximum: 1e9 })),
  timeoutMs: Type.Optional(Type.Number()),
};

type Service = { schema: JsonSchema; serve(args: unknown): Promise<unknown> };

function service<P extends TProperties>(fields: P, serve: (args: Static<TObject<P>>) => Promise<unknown>) {
  return { schema: Type.Object(fields), serve } as Service;
}

export function serveContext(setting: ServiceSetting): Serve {
  const services = new Map(Object.entries(createServices(setting)));
  return async (name, args) => {
    const service = services.get(name);
    if (!service) throw new Error(`ctx has no ${name}.`);
    const [problem] = schemaProblems(service.schema, args);
    if (problem) throw new Error(`Wrong arguments for ctx.${name}. ${problem}`);
    return await service.serve(args).catch((error) => {
      // A failed provider ends the run, even if the tool would catch the error.
      if (error instanceof ModelError) setting.run.timeout.abort(error);
      throw error;
    });
  };
}

function createServices({ policy, skill, run, sqlite, callRequired }: ServiceSetting) {
  const { signal } = run.timeout;
  // The user is asked once for each file in a call, however many chunks or queries follow.
  const approved = new Map<string, Promise<string>>();
  function readable(path: string): Promise<string> {
    if (!approved.has(path)) approved.set(path, policy.files.readable(path, signal));
    return approved.get(path)!;
  }

  async function readableFile(path: string, maxBytes?: number): Promise<string> {
    const real = await readable(path);
    requireFile(real, path, maxBytes);
    return real;
  }

  return {
    fetch: service(FETCH, async ({ url, method, headers, body }): Promise<WireReply> => {
      const check = (hop: Hop): Promise<void> => policy.hosts.requireForSkill(hop.url, skill, signal);
      const reply = await sendHttp({ url, method, headers, body }, { ...policy.options, check, signal });
      const { status, statusText, url: { host, href } } = reply;
      if (reply.cut) throw new Error(`The reply from ${host} is over ${formatBytes(LIMITS.httpBytes)}.`);
      return { status, statusText, url: href, headers: [...reply.headers], base64: reply.body.toBase64() };
    }),

    readFile: service({ path: TEXT }, async ({ path }) => {
      const real = await readableFile(path, LIMITS.wholeFileBytes);
      const text = await documentText(real, path) ??
        readTextPiece(real, path, { offset: 0 }, LIMITS.wholeFileBytes).text;
      if (isInside(realPath(skill.folder), real)) noteRead(run.context, skill, real, text);
      return text;
    }),

    readChunks: service(CHUNK, async ({ path, maxBytes, ...from }) => {
      return readTextPiece(await readableFile(path, maxBytes), path, from, CHUNK_BYTES);
    }),

    readSheet: service({ path: TEXT, sheet: Type.Optional(TEXT) }, async ({ path, sheet }) => {
      const real = await readableFile(path, LIMITS.wholeFileBytes);
      const { readSheet } = await import("../support/office.ts");
      return await readSheet(Deno.readFileSync(real), path, sheet);
    }),

    listFiles: service({ folder: TEXT }, async ({ folder }) => {
      const real = await readable(folder);
      requireFolder(real, folder);
      return filesIn(real).flatMap((name) => {
        const info = statOrNothing(join(real, name));
        const target = info?.isFile && realPath(join(real, name));
        if (!target || !isInside(real, target) || policy.files.isWithheld(target)) return [];
        if (holdsSecrets(join(real, name)) || holdsSecrets(target)) return [];
        const path = `${folder.replace(/[\\/]+$/, "")}${folder === "" ? "" : "/"}${name}`;
        // Approving a folder approves what it lists.
        approved.set(path, Promise.resolve(target));
        return [{ path, size: info!.size }];
      });
    }),

    writeFile: service(WRITE, async ({ path, content, overwrite = true }) => {
      const real = await policy.files.writable(path, content, signal);
      writeText(real, path, content, () => {
        if (overwrite || !statOrNothing(real)) return;
        throw new Error(`${path} already exists. Choose another name.`);
      });
    }),

    querySqlite: service(QUERY, async (query) => {
      const { path, sql, parameters = [], maxRows = LIMITS.queryRows, timeoutMs = LIMITS.queryMs } = query;
      const real = await readableFile(path);
      using timeout = new Timeout("The query", timeoutMs, signal);
      return await sqlite().call(timeout.signal, "query", { path: real, sql, parameters, maxRows });
    }),

    complete: service({ prompt: TEXT, schema: Type.Optional(OBJECT) }, ({ prompt, schema }) => {
      return run.timeout.pausedFor(complete(run, prompt, schema));
    }),

    call: service({ tool: TEXT, args: OBJECT }, ({ tool, args }) => callRequired(tool, args)),
  };
}

/** Throws a `ModelError` only when the provider is at fault, rather than the tool's request. */
async function complete(run: Run, prompt: string, schema?: JsonSchema): Promise<unknown> {
  const { context: { model }, timeout: { signal } } = run;
  const limit = LIMITS.modelCallsPerTool;
  if (++run.modelCalls > limit) throw new Error(`A tool may call the model ${limit} times at most.`);
  if (!model) throw new Error("This tool needs a model, and none is set up. Run `agent doctor`.");
  // Some providers ignore the schema field, and most never show it to the model.
  const format = schema ? `\n\nReply with only JSON that fits this schema: ${JSON.stringify(schema)}` : "";
  const messages = [textMessage("user", prompt + format)];
  const { message, finishReason } = await model.complete({ messages, schema }, { signal }).catch((error) => {
    const isToolsFault = error instanceof ModelError &&
      ["context_overflow", "bad_request"].includes(error.kind);
    throw isToolsFault ? new Error(error.message) : error;
  });
  const fault = (what: string): Error => new Error(`The model's reply ${what}`);
  if (finishReason === "length") throw fault("was cut short. Ask for less at once.");
  const text = textOf(message);
  if (!schema) return text;
  const value = parseJson(unfenced(text));
  if (value === undefined) throw fault(`is not JSON, as the schema requires: ${text.slice(0, 200)}`);
  const problems = schemaProblems(schema, value);
  if (problems.length > 0) throw fault(`does not fit the schema. ${problems.join(" ")}`);
  return value;
}

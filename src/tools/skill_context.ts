/** The agent's side of `ctx`: it checks each request that a skill's tool makes, and carries it out under the policy. */
import { join } from "node:path";
import { type Static, type TObject, Type } from "@sinclair/typebox";
import { textMessage, textOf } from "../model/message.ts";
import { type Model, ModelError } from "../model/model.ts";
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
import { relativeToSkill } from "./builtin/files.ts";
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
const COUNT = Type.Optional(Type.Integer({ minimum: 0, maximum: 1e9 }));
const OBJECT = Type.Record(Type.String(), Type.Unknown());
const REQUESTS = {
  fetch: Type.Object({
    url: TEXT,
    method: TEXT,
    headers: Type.Record(TEXT, TEXT),
    body: Type.Optional(TEXT),
  }),
  readFile: Type.Object({ path: TEXT }),
  readChunks: Type.Object({
    path: TEXT,
    maxBytes: Type.Optional(Type.Number()),
    offset: Type.Integer({ minimum: 0 }),
    encoding: Type.Optional(Type.Union(Object.keys(ENCODERS).map((name) => Type.Literal(name as Encoding)))),
  }),
  readSheet: Type.Object({ path: TEXT, sheet: Type.Optional(TEXT) }),
  listFiles: Type.Object({ folder: TEXT }),
  writeFile: Type.Object({ path: TEXT, content: TEXT, overwrite: Type.Optional(Type.Boolean()) }),
  querySqlite: Type.Object({
    path: TEXT,
    sql: Type.String({ maxLength: 100_000 }),
    parameters: Type.Optional(Type.Array(Type.Union([TEXT, Type.Number(), Type.Null()]))),
    maxRows: COUNT,
    timeoutMs: Type.Optional(Type.Number()),
  }),
  complete: Type.Object({ prompt: TEXT, schema: Type.Optional(OBJECT) }),
  call: Type.Object({ tool: TEXT, args: OBJECT }),
} satisfies Record<string, TObject>;

type Services = {
  [Method in keyof typeof REQUESTS]: (args: Static<typeof REQUESTS[Method]>) => Promise<unknown>;
};

/** Serves one call of one tool. */
export function serveContext(setting: ServiceSetting): Serve {
  const services = createServices(setting);
  return async (name, args) => {
    if (!Object.hasOwn(REQUESTS, name)) throw new Error(`ctx has no ${name}.`);
    const method = name as keyof Services;
    const [problem] = schemaProblems(REQUESTS[method], args);
    if (problem) throw new Error(`Wrong arguments for ctx.${method}. ${problem}`);
    return await services[method](args as never).catch((error) => {
      // A failed provider ends the run, even if the tool would catch the error.
      if (error instanceof ModelError) setting.run.timeout.abort(error);
      throw error;
    });
  };
}

function createServices({ policy, skill, run, sqlite, callRequired }: ServiceSetting): Services {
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
    async fetch({ url, method, headers, body }): Promise<WireReply> {
      const check = (hop: Hop): Promise<void> => policy.hosts.requireForSkill(hop.url, skill, signal);
      const reply = await sendHttp({ url, method, headers, body }, { ...policy.options, check, signal });
      if (reply.cut) {
        throw new Error(`The reply from ${reply.url.host} is over ${formatBytes(LIMITS.httpBytes)}.`);
      }
      const { status, statusText } = reply;
      return {
        status,
        statusText,
        url: reply.url.href,
        headers: [...reply.headers],
        base64: reply.body.toString("base64"),
      };
    },

    async readFile({ path }) {
      const real = await readableFile(path, LIMITS.wholeFileBytes);
      const text = await documentText(real, path, LIMITS.wholeFileBytes) ??
        readTextPiece(real, path, { offset: 0 }, LIMITS.wholeFileBytes).text;
      if (isInside(realPath(skill.folder), real)) {
        run.context.onSkillFileRead?.(skill, relativeToSkill(skill, real), text);
      }
      return text;
    },

    async readChunks({ path, offset, encoding, maxBytes }) {
      return readTextPiece(await readableFile(path, maxBytes), path, { offset, encoding }, CHUNK_BYTES);
    },

    async readSheet({ path, sheet }) {
      const real = await readableFile(path, LIMITS.wholeFileBytes);
      const { readSheet } = await import("../support/workbook.ts");
      return await readSheet(Deno.readFileSync(real), path, sheet);
    },

    async listFiles({ folder }) {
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
    },

    async writeFile({ path, content, overwrite = true }) {
      const real = await policy.files.writable(path, content, signal);
      writeText(real, path, content, () => {
        if (!overwrite && statOrNothing(real)) {
          throw new Error(`${path} already exists. Choose another name.`);
        }
      });
    },

    async querySqlite(
      { path, sql, parameters = [], maxRows = LIMITS.queryRows, timeoutMs = LIMITS.queryMs },
    ) {
      const real = await readableFile(path);
      using timeout = new Timeout("The query", timeoutMs, signal);
      return await sqlite().call(timeout.signal, "query", { path: real, sql, parameters, maxRows });
    },

    async complete({ prompt, schema }) {
      if (++run.modelCalls > LIMITS.modelCallsPerTool) {
        throw new Error(`A tool may call the model ${LIMITS.modelCallsPerTool} times at most.`);
      }
      return await run.timeout.pausedFor(complete(run.context.model, prompt, schema, signal));
    },

    call: ({ tool, args }) => callRequired(tool, args),
  };
}

/** Throws a `ModelError` only when the provider is at fault, rather than the tool's request. */
async function complete(
  model: Model | undefined,
  prompt: string,
  schema: JsonSchema | undefined,
  signal: AbortSignal,
): Promise<unknown> {
  if (!model) throw new Error("This tool needs a model, and none is set up. Run `agent doctor`.");
  // Some providers ignore the schema field, and most never show it to the model.
  const content = schema
    ? `${prompt}\n\nReply with only JSON that fits this schema: ${JSON.stringify(schema)}`
    : prompt;
  const reply = await model.complete({ messages: [textMessage("user", content)], schema }, { signal }).catch(
    (error) => {
      const toolsFault = error instanceof ModelError &&
        ["context_overflow", "bad_request"].includes(error.kind);
      throw toolsFault ? new Error(error.message) : error;
    },
  );
  if (reply.finishReason === "length") {
    throw new Error("The model's reply was cut short. Ask for less at once.");
  }
  return schema ? parseReply(textOf(reply.message), schema) : textOf(reply.message);
}

function parseReply(text: string, schema: JsonSchema): unknown {
  const value = parseJson(unfenced(text));
  if (value === undefined) {
    throw new Error(`The model's reply is not JSON, as the schema requires: ${text.slice(0, 200)}`);
  }
  const problems = schemaProblems(schema, value);
  if (problems.length > 0) {
    throw new Error(`The model's reply does not fit the schema. ${problems.join(" ")}`);
  }
  return value;
}

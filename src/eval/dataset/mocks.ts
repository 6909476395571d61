/** Reads a case's mocks of web servers, programs and MCP tools. */
import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { MAX_DATASET_BYTES } from "../../project/dataset_files.ts";
import { messageOf } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { CLOSED, schemaMistake } from "../../support/json_schema.ts";
import { Prompt } from "./conform.ts";
import type { Case, CommandMock, HttpMock, McpMock, Path } from "./dataset.ts";
import { locate } from "./fixtures.ts";
import type { ReadContext } from "./source.ts";

const PROGRAM = /^\w[\w.+-]*$/;
/** A shell runs these itself, so it would never look for a mock. */
const BUILT_INTO_SHELLS =
  /^(alias|cd|command|echo|eval|exec|exit|export|false|kill|printf|pwd|read|set|source|test|time|trap|true|type|ulimit|umask|unset|wait)$/;

const HTTP_REPLY = {
  status: Type.Integer({ minimum: 200, maximum: 599, default: 200 }),
  headers: Type.Record(Type.String(), Type.String()),
  json: Type.Unknown({ description: "The reply, sent as JSON." }),
  body: Type.String({ description: "The reply, as text." }),
  file: Type.String({ description: "A text file beside the dataset that holds the reply." }),
};
const COMMAND_REPLY = {
  stdout: Type.String(),
  stderr: Type.String(),
  exit: Type.Integer({ minimum: 0, maximum: 255, default: 0 }),
};
const MCP_REPLY = { result: Type.Unknown({ description: "Text, or a value to send as JSON." }) };

/** A mock says what it matches, and has either the keys of one reply or a list of replies. */
function mockSchema<Match extends TProperties, Reply extends TProperties>(match: Match, keys: Reply) {
  const reply = Type.Partial(Type.Object(keys, CLOSED));
  const replies = Type.Optional(Type.Array(Type.Union([reply, Type.String()]), {
    minItems: 1,
    description: "List the replies in order. The last one repeats.",
  }));
  return Type.Object({ ...match, ...reply.properties, replies }, CLOSED);
}

const Http = mockSchema({
  url: Type.String({
    description:
      "Origin and path, where * matches anything. Query parameters given here must be in the request.",
  }),
  method: Type.Optional(Type.String({ description: "By default, any method matches." })),
}, HTTP_REPLY);
const Command = mockSchema({
  match: Type.String({ description: "Give the program and its arguments, where * matches anything." }),
}, COMMAND_REPLY);
const Mcp = mockSchema({
  server: Prompt,
  tool: Prompt,
  description: Type.Optional(Type.String()),
  parameters: Type.Optional(
    Type.Record(Type.String(), Type.Unknown(), {
      description: "A JSON Schema. By default, any arguments fit.",
    }),
  ),
}, MCP_REPLY);

export const { properties: MOCK_KEYS } = Type.Partial(Type.Object({
  http: Type.Array(Http, { description: "Mocked replies, which replace the network." }),
  commands: Type.Array(Command, { description: "Mocked programs, which are found first on the PATH." }),
  mcp: Type.Array(Mcp, { description: "Mocked tools, which replace the MCP servers." }),
}));

type Mocks = Pick<Case, keyof typeof MOCK_KEYS>;

/**
 * Each reply becomes a mock of its own, and all but the last answer once. A reply that is text sets `textKey`.
 * `read` makes the mock of one reply.
 */
function eachReply<Reply extends object, Made>(
  { source }: ReadContext,
  { replies, ...reply }: Reply & { replies?: (NoInfer<Reply> | string)[] },
  textKey: keyof Reply,
  at: Path,
  read: (reply: Reply, at: Path) => Made,
): Made[] {
  if (!replies) return [read(reply as Reply, at)];
  for (const key of Object.keys(reply)) {
    source.reportKey([...at, key], `This mock has both "${key}" and "replies".`, "Move it into the replies.");
  }
  return replies.map((one, index) => ({
    ...read(typeof one === "string" ? { [textKey]: one } as Reply : one, [...at, "replies", index]),
    once: index < replies.length - 1 || undefined,
  }));
}

function readHttp(context: ReadContext, written: Static<typeof Http>, path: Path): HttpMock[] {
  const { source } = context;
  const { url, method, ...rest } = written;
  if (!/^(https?:\/\/|\*)/.test(url)) {
    source.report([...path, "url"], `"${url}" is not a URL.`, "Start it with https://, http:// or *.");
  }
  return eachReply(context, rest, "body", path, ({ status = 200, headers = {}, json, body, file }, at) => {
    if ([json, body, file].filter((part) => part !== undefined).length > 1) {
      source.report(at, "This mock has more than one reply.", 'Keep one of "json", "body" and "file".');
    }
    const from = file === undefined ? undefined : locate(context, file, [...at, "file"]);
    const reply = { status, headers, body: body ?? JSON.stringify(json) ?? "" };
    try {
      const isJson = json !== undefined || from?.endsWith(".json");
      const all = new Headers(headers);
      if (isJson && !all.has("content-type")) all.set("content-type", "application/json");
      reply.headers = Object.fromEntries(all);
      if (from) reply.body = readText(from, MAX_DATASET_BYTES);
    } catch (error) {
      source.report(at, messageOf(error), "Fix the mock's headers or file.");
    }
    return { url, method: method?.toUpperCase(), ...reply };
  });
}

function readCommand(context: ReadContext, written: Static<typeof Command>, path: Path): CommandMock[] {
  const { match: typed, ...rest } = written;
  const match = typed.trim();
  const program = match.split(" ")[0]!;
  if (!PROGRAM.test(program) || BUILT_INTO_SHELLS.test(program)) {
    const hint =
      'Start with the name of a program on the PATH, as in "gh pr *", and not a part of the shell.';
    context.source.report([...path, "match"], `"${program}" cannot be mocked.`, hint);
  }
  const silent = { program, match, stdout: "", stderr: "", exit: 0 };
  return eachReply(context, rest, "stdout", path, (reply) => ({ ...silent, ...reply }));
}

function readMcp(context: ReadContext, written: Static<typeof Mcp>, path: Path): McpMock[] {
  const { server, tool, description = tool, parameters = { additionalProperties: true }, ...rest } = written;
  // An early draft of JSON Schema had the keyword `id`, but here it is far more likely to be an argument.
  const mistake = "id" in parameters ? 'Put the arguments under "properties".' : schemaMistake(parameters);
  if (mistake) context.source.report([...path, "parameters"], "This is not a JSON Schema.", mistake);
  return eachReply(context, rest, "result", path, ({ result }, at) => {
    if (result === undefined) context.source.report(at, 'This mock has no "result".', "Add it.");
    const text = typeof result === "string" ? result : JSON.stringify(result);
    return { server, tool, description, parameters, result: text };
  });
}

/** Reads the mocks of a dataset, or those of a case, which come before the dataset's `shared` ones. */
export function readMocks(
  context: ReadContext,
  { http, commands, mcp }: Static<TObject<typeof MOCK_KEYS>>,
  path: Path,
  shared: Mocks = {},
): Mocks {
  const joined = <Mock>(own?: Mock[], others?: Mock[]) => own ? [...own, ...others ?? []] : others;
  const programs = commands?.flatMap((mock, at) => readCommand(context, mock, [...path, "commands", at]));
  for (const [at, { server, tool }] of mcp?.entries() ?? []) {
    if (mcp!.findIndex((other) => other.server === server && other.tool === tool) === at) continue;
    context.source.report([...path, "mcp", at], `The tool "${tool}" is mocked twice.`, 'Use "replies".');
  }
  return {
    http: joined(http?.flatMap((mock, at) => readHttp(context, mock, [...path, "http", at])), shared.http),
    commands: joined(programs?.length ? programs : undefined, shared.commands),
    mcp: joined(mcp?.flatMap((mock, at) => readMcp(context, mock, [...path, "mcp", at])), shared.mcp),
  };
}

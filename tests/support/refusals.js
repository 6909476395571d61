/**
 * What the real services refuse. It imports nothing from src/, so that it cannot share a mistake with the code that it
 * checks. Each check yields the service's complaints, and tests/refusals_test.js names the source of each.
 */

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const hasType = (schema, type) => [schema.type].flat().includes(type);
const repeated = (values) => values.find((value, index) => values.indexOf(value) !== index);

/** Every subschema, the schema itself first. */
function* walk(schema) {
  yield schema;
  if (!isObject(schema)) return;
  for (const key of ["properties", "$defs", "definitions"]) {
    for (const part of Object.values(schema[key] ?? {})) yield* walk(part);
  }
  for (const key of ["items", "prefixItems", "anyOf", "oneOf", "allOf"]) {
    for (const part of [schema[key] ?? []].flat()) yield* walk(part);
  }
  if (isObject(schema.additionalProperties)) yield* walk(schema.additionalProperties);
}

const objectsOf = (schema) => [...walk(schema)].filter(isObject);
const target = (root, pointer) => pointer.split("/").slice(1).reduce((at, key) => at?.[key], root);

function* validSchema(root) {
  for (const part of objectsOf(root)) {
    if ("required" in part && !Array.isArray(part.required)) yield "'required' is not of type 'array'";
    if ("properties" in part && !isObject(part.properties)) yield "'properties' is not of type 'object'";
    if (Array.isArray(part.items)) yield "'items' is not of type 'object', 'boolean'";
    if (part.$ref && target(root, part.$ref) === undefined) yield `reference ${part.$ref} was not found`;
  }
}

function* plainTop(root) {
  const combines = ["oneOf", "anyOf", "allOf", "enum", "not"].some((key) => key in root);
  if (root.type !== "object" || combines) {
    yield "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level";
  }
}

function* openaiTool(root) {
  yield* plainTop(root);
  if (!root.properties) yield "In context=(), object schema missing properties";
  if (objectsOf(root).some((part) => hasType(part, "array") && !part.items)) {
    yield "array schema missing items";
  }
}

function* openaiReply(root) {
  if (root.type !== "object") yield `schema must be a JSON Schema of 'type: "object"'`;
}

function* grammar(root) {
  for (const part of objectsOf(root)) {
    if (part.pattern && !/^\^.*\$$/.test(part.pattern)) yield "Pattern must start with '^' and end with '$'";
    const counts = [part.minLength, part.maxLength, part.minItems, part.maxItems];
    if (counts.some((count) => count >= 2000)) yield "Failed to initialize samplers: failed to parse grammar";
  }
}

function* claudeTool(root) {
  yield* plainTop(root);
  if (Object.keys(root.properties ?? {}).some((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key))) {
    yield "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
  }
}

function isRecursive(root, schema = root, trail = ["#"]) {
  const { $defs: _, definitions: __, ...used } = schema ?? {};
  return objectsOf(used).some(({ $ref }) =>
    $ref && (trail.includes($ref) || isRecursive(root, target(root, $ref), [...trail, $ref]))
  );
}

function* claudeReply(root) {
  const bounds = /^((exclusiveM|m)(in|ax)imum|multipleOf|(min|max)Length|maxItems|uniqueItems|oneOf|not)$/;
  if (isRecursive(root)) yield "Recursive schemas are not supported";
  for (const part of objectsOf(root)) {
    const refused = Object.keys(part).filter((key) =>
      bounds.test(key) || (key === "minItems" && part[key] > 1)
    );
    if (refused.length > 0) {
      yield `For '${part.type}' type, properties ${refused.sort().join(", ")} are not supported`;
    }
    if (part.anyOf && (part.type || part.properties)) yield "anyOf cannot be combined with other keywords";
    if (/\\[bB1-9]|\(\?<?[=!]/.test(part.pattern ?? "")) yield "Unsupported regex feature in pattern";
    if (hasType(part, "object") && part.additionalProperties !== false) {
      yield "For 'object' type, 'additionalProperties' must be explicitly set to false";
    }
  }
}

const GEMINI_KEYWORDS = new RegExp(
  "^(type|format|title|description|nullable|enum|items|properties|required|anyOf|default|example|pattern|" +
    "(min|max)(imum|Length|Items|Properties))$",
);

function* geminiTool(root) {
  for (const part of walk(root)) {
    const keys = Object.keys(part);
    const unknown = keys.find((key) => !GEMINI_KEYWORDS.test(key));
    if (unknown) yield `Unknown name "${unknown}": Cannot find field`;
    if (part.anyOf && keys.length > 1) yield "schema specified other fields alongside any_of";
    if (!part.anyOf && typeof part.type !== "string") yield "schema didn't specify the schema type field";
    if (part.type === "array" && !part.items) yield "items: missing field";
    if (part.type !== "array" && part.items) yield "items: only allowed for ARRAY type";
    if (part.enum && part.type !== "string") yield "enum: only allowed for STRING type";
    if (part.enum?.includes("")) yield "enum: cannot be empty";
    if (Array.isArray(part.required) && part.required.some((name) => !part.properties?.[name])) {
      yield "required fields are not defined in the schema properties";
    }
  }
}

function* ollamaTool(root) {
  const properties = objectsOf(root).flatMap((part) => Object.values(part.properties ?? {}));
  if (!properties.every(isObject)) {
    yield "json: cannot unmarshal bool into Go struct field ToolFunctionParameters";
  }
}

function* openaiCallIds(ids) {
  if (ids.some((id) => id.length > 40)) yield "tool_calls.id: Expected a string with maximum length 40";
}

function* claudeCallIds(ids) {
  if (ids.some((id) => !/^[a-zA-Z0-9_-]+$/.test(id))) yield "tool_use.id: String should match pattern";
  if (repeated(ids)) yield "tool_use ids must be unique";
}

const OPENAI = { tool: [openaiTool], reply: [openaiReply], ids: [openaiCallIds], mostTools: 128 };
/** `replyField` is the service's own name for a reply's schema, which a gateway passes on in an error. */
const SERVICES = {
  openai: OPENAI,
  claude: {
    tool: [claudeTool],
    reply: [claudeReply],
    ids: [claudeCallIds],
    replyField: "output_config.format.schema",
  },
  gemini: { tool: [geminiTool] },
  "llama.cpp": { tool: [grammar], reply: [grammar], fields: ["chat_template_kwargs"] },
  ollama: { tool: [ollamaTool], reply: [grammar] },
  // A server that does not say what it is may have either of these behind it.
  compatible: { tool: [openaiTool, grammar], mostTools: 128 },
  openrouter: { tool: [openaiTool], mostTools: 128 },
};

function serviceOf(model, { provider, listings }) {
  if (provider === "ollama") return "ollama";
  if (listings?.some((listing) => /llamacpp|organization_owner/.test(listing?.owned_by))) return "llama.cpp";
  if (/^(openai\/|gpt-\d|o\d)/.test(model)) return "openai";
  return /claude|gemini/.exec(model)?.[0] ?? (provider === "openrouter" ? provider : "compatible");
}

/** `calls` and `tools` are in the form of the Chat Completions API. */
function* contents({ tools = [], calls, schema }, service) {
  const { tool = [], reply = [], ids = [], mostTools = Infinity, replyField = "response_format" } = service;
  for (const { name } of [...tools, ...calls]) {
    if (!/^[a-zA-Z0-9_-]{1,64}$/.test(name ?? "")) {
      yield `Invalid name '${name}': string does not match pattern`;
    }
  }
  if (tools.length > mostTools) yield `Invalid 'tools': Expected an array with maximum length ${mostTools}`;
  if (repeated(tools.map(({ name }) => name))) yield "tools: Tool names must be unique";
  for (const { name, parameters } of tools) {
    for (const check of [validSchema, ...tool]) {
      for (const problem of check(parameters)) yield `Invalid schema for function '${name}': ${problem}.`;
    }
  }
  for (const check of schema ? [validSchema, ...reply] : []) {
    for (const problem of check(schema)) yield `Invalid schema for ${replyField}: ${problem}.`;
  }
  for (const check of ids) yield* check(calls.map(({ id }) => id));
}

function* knownFields(body, fields) {
  const unknown = Object.keys(body).find((field) => !fields.includes(field));
  if (unknown) yield `Unrecognized request argument supplied: ${unknown}`;
}

function* reasoningModel(body) {
  const version = Number(/^gpt-(\d(\.\d+)?)(?!\d)/.exec(body.model)?.[1]);
  if (!(version >= 5 || /^o\d/.test(body.model))) return;
  if ((body.temperature ?? 1) !== 1) {
    yield "Unsupported value: 'temperature' does not support that with this model.";
  }
  if ("max_tokens" in body) yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
  if (body.messages && body.tools && version >= 5.6 && body.reasoning_effort !== "none") {
    yield "Function tools with reasoning_effort are not supported. Use /v1/responses, or set it to 'none'.";
  }
}

function* messageOrder(messages) {
  if (!(messages?.length > 0)) return yield "Invalid 'messages': empty array.";
  let open = [];
  for (
    const [index, { role, content, tool_calls, tool_call_id }] of [...messages, { role: "user", content: "" }]
      .entries()
  ) {
    if (!["system", "developer", "user", "assistant", "tool"].includes(role)) {
      yield `Invalid value: '${role}'`;
    }
    if (role === "system" && index > 0) yield "System message must be at the beginning.";
    if (typeof content !== "string" && role !== "user" && !tool_calls) {
      yield `Invalid 'content' for the role '${role}'`;
    }
    if (role === "tool") {
      if (!open.includes(tool_call_id)) {
        yield "A message with role 'tool' must respond to a preceding 'tool_calls'.";
      }
      open = open.filter((id) => id !== tool_call_id);
      continue;
    }
    if (open.length > 0) {
      yield "An assistant message with 'tool_calls' must be followed by tool messages for each id.";
    }
    if (tool_calls?.length === 0) yield "Invalid 'tool_calls': empty array.";
    open = tool_calls?.map(({ id }) => id) ?? [];
  }
}

function parsesToObject(text) {
  try {
    return isObject(JSON.parse(text));
  } catch {
    return false;
  }
}

const callsIn = (messages = []) =>
  messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => ({ id: call.id, ...call.function })));
const functionsOf = (tools) => tools?.map((tool) => tool.function);

const COMMON_FIELDS = ["model", "tools", "tool_choice", "temperature", "stream"];
const CHAT_FIELDS = [
  "messages",
  "stream_options",
  "logprobs",
  "response_format",
  "reasoning_effort",
  "max_tokens",
  "max_completion_tokens",
];
const OPENROUTER_FIELDS = ["provider", "session_id", "cache_control", "reasoning"];
const RESPONSES_FIELDS = [
  "input",
  "instructions",
  "text",
  "reasoning",
  "max_output_tokens",
  "store",
  "include",
];

export function* chatRefusals(body, options) {
  const service = SERVICES[serviceOf(body.model, options)];
  const own = options.provider === "openrouter" ? OPENROUTER_FIELDS : service.fields ?? [];
  yield* knownFields(body, [...COMMON_FIELDS, ...CHAT_FIELDS, ...own]);
  yield* reasoningModel(body);
  if (body.stream_options && !body.stream) yield "'stream_options' is only allowed when 'stream' is enabled.";
  if (body.tools?.length === 0) yield "Invalid 'tools': empty array.";
  yield* messageOrder(body.messages);
  const calls = callsIn(body.messages);
  if (!calls.every((call) => parsesToObject(call.arguments))) yield "invalid tool call arguments";
  yield* contents({
    tools: functionsOf(body.tools),
    calls,
    schema: body.response_format?.json_schema?.schema,
  }, service);
}

export function* responsesRefusals(body) {
  yield* knownFields(body, [...COMMON_FIELDS, ...RESPONSES_FIELDS]);
  yield* reasoningModel(body);
  if (body.max_output_tokens < 16) yield "Invalid 'max_output_tokens': Expected a value >= 16.";
  const idsOf = (wanted) => body.input.filter(({ type }) => type === wanted).map(({ call_id }) => call_id);
  const [made, answered] = [idsOf("function_call"), idsOf("function_call_output")];
  if (made.some((id) => !answered.includes(id))) yield "No tool output found for function call.";
  if (answered.some((id) => !made.includes(id))) yield "No tool call found for function call output.";
  const calls = body.input.filter(({ type }) => type === "function_call");
  yield* contents({ tools: body.tools, calls, schema: body.text?.format?.schema }, { ...OPENAI, ids: [] });
}

export function* ollamaRefusals(body, { ollama }) {
  const { capabilities = ["tools"] } = ollama[body.model] ?? {};
  if (body.tools?.length > 0 && !capabilities.includes("tools")) yield `${body.model} does not support tools`;
  if (body.think && !capabilities.includes("thinking")) yield `"${body.model}" does not support thinking`;
  const calls = callsIn(body.messages);
  const isTyped = body.messages?.every(({ content }) => typeof content === "string") ?? true;
  if (!isTyped || !calls.every((call) => isObject(call.arguments))) {
    yield "json: cannot unmarshal into Go struct field ChatRequest.messages";
  }
  yield* contents({ tools: functionsOf(body.tools), calls, schema: body.format }, SERVICES.ollama);
}

import assert from "node:assert/strict";
import { DIALECTS, scriptedModel, toolsIn } from "../../tests/support/model_harness.js";
import { schemaProblems } from "../support/json_schema.ts";

const TEXT = { type: "string" };
const object = (properties, more) => ({ type: "object", properties, ...more });
const action = (name, more) =>
  object({ action: { const: name }, ...more }, { required: ["action", ...Object.keys(more)] });

/** Schemas as MCP servers write them, each with arguments that it allows. */
const AWKWARD = {
  "no items": [object({ ports: { type: "array" } }), { ports: ["Oban"] }],
  "no items, deep down": [
    object({ a: { anyOf: [{ type: ["array", "null"] }, { $ref: "#/$defs/b" }] } }, {
      $defs: { b: object({ c: { type: "array", items: { type: "array" } } }) },
    }),
    { a: { c: [["x"]] } },
  ],
  "no properties": [{ type: "object" }, {}],
  "an empty list for properties": [{ type: "object", properties: [] }, {}],
  "either argument": [
    object({ ports: TEXT, region: TEXT }, { anyOf: [{ required: ["ports"] }, { required: ["region"] }] }),
    { region: "West" },
  ],
  "a union": [{ oneOf: [action("moor", { berth: TEXT }), action("sail", { to: TEXT })] }, {
    action: "sail",
    to: "Oban",
  }],
  "an intersection": [{ allOf: [object({ a: TEXT }), object({ b: TEXT })], not: { required: ["c"] } }, {
    a: "1",
    b: "2",
  }],
  "an argument that a later part narrows": [
    { allOf: [object({ berth: { type: "integer" } }), object({ berth: { minimum: 1 } })] },
    { berth: 2 },
  ],
  "conditions": [
    { allOf: ["a", "b"].map((name) => ({ if: { required: ["c"] }, then: object({ [name]: TEXT }) })) },
    { a: "1", b: "2" },
  ],
  "a reference at the top": [{ $ref: "#/definitions/a", definitions: { a: object({ b: TEXT }) } }, {
    b: "x",
  }],
  "a reference into a branch": [
    { anyOf: [object({ a: TEXT }), object({ b: { $ref: "#/anyOf/0/properties/a" } })] },
    { b: "x" },
  ],
  "a reference by name": [
    object({ a: { $ref: "#port" } }, { $defs: { port: { ...TEXT, $anchor: "port" } } }),
    { a: "x" },
  ],
  "a cycle": [object({ and: { type: "array", items: { $ref: "#" } } }), { and: [{ and: [] }] }],
  "tuples": [
    object({
      at: { type: "array", items: [{ type: "number" }, TEXT] },
      to: { type: "array", prefixItems: [TEXT] },
    }),
    { at: [1, "N"], to: ["x"] },
  ],
  "a tuple with more items, and one with none": [
    object({
      row: { type: "array", prefixItems: [TEXT], items: { type: "number" } },
      none: { type: "array", prefixItems: [] },
    }),
    { row: ["Oban", 4.2], none: ["x"] },
  ],
  "anything": [object({ a: true, b: {}, c: { description: "Any." } }), { a: "x", b: "y", c: "z" }],
  "an old required": [object({ a: { ...TEXT, required: true } }), { a: "x" }],
  "a required that is not listed": [object({ a: { type: "object", required: ["b"] } }), { a: { b: 1 } }],
  "optional, as Pydantic writes it": [
    object({ a: { anyOf: [TEXT, { type: "null" }], default: null, title: "A" } }),
    { a: "x" },
  ],
  "odd choices": [object({ a: { enum: [1, 2] }, b: { ...TEXT, enum: ["", "x"] }, c: { enum: ["y"] } }), {
    a: 2,
    b: "",
    c: "y",
  }],
  "patterns and lengths": [object({ a: { ...TEXT, pattern: "\\S", maxLength: 65536 } }), { a: "x" }],
  "names of keywords": [object({ pattern: TEXT, items: TEXT, required: TEXT }), {
    pattern: "a",
    items: "b",
    required: "c",
  }],
  "an odd name": [object({ $filter: TEXT }, { additionalProperties: false }), { $filter: "x" }],
};

async function sent(name, ...schemas) {
  await using server = scriptedModel(["OK"], DIALECTS[name]);
  await server.ask({
    tools: schemas.map((parameters, index) => ({ name: `t${index}`, description: "Do.", parameters })),
  });
  return toolsIn(server.requests[0]);
}

for (const name of Object.keys(DIALECTS)) {
  Deno.test(`${name} takes awkward tools, which still show and allow their arguments`, async () => {
    const before = structuredClone(AWKWARD);
    const tools = await sent(name, ...Object.values(AWKWARD).map(([schema]) => schema));
    for (const [index, [what, [, args]]] of Object.entries(AWKWARD).entries()) {
      assert.deepEqual(schemaProblems(tools[index].parameters, args), [], what);
      const { description, parameters } = tools[index];
      const isShown = (key) => key in parameters.properties || description.includes(`"${key}"`);
      assert.deepEqual(Object.keys(args).filter((key) => !isShown(key)), [], what);
    }
    assert.deepEqual(AWKWARD, before);
  });

  Deno.test(`${name} takes a reply's schema that has bounds, at the first attempt`, async () => {
    const schema = object({
      score: { type: "integer", minimum: 1, maximum: 5 },
      tags: { type: "array", minItems: 2, maxItems: 3, items: { $ref: "#/$defs/tag" } },
      note: { oneOf: [{ ...TEXT, maxLength: 5000 }, { type: "null" }] },
    }, { $defs: { tag: object({ name: { ...TEXT, minLength: 1, pattern: "\\bx" } }) } });
    await using server = scriptedModel(["{}"], DIALECTS[name]);
    await server.ask({ schema });
    const { response_format, text, format = text?.format.schema ?? response_format.json_schema.schema } =
      server.requests[0];
    assert.deepEqual(
      schemaProblems(format, { score: 5, tags: [{ name: "x" }, { name: "x" }], note: null }),
      [],
    );
    assert.notDeepEqual(schemaProblems(format, { tags: [{ name: 1 }, { name: "x" }] }), []);
    assert.match(JSON.stringify(format.properties.score), /maximum"?: ?5/);
  });
}

Deno.test("a union at the top becomes one object, and the description says what goes together", async () => {
  const [either, union] = await sent("OpenAI's chat", AWKWARD["either argument"][0], AWKWARD["a union"][0]);
  assert.deepEqual([either.description, either.parameters], [
    "Do.\nGive ports, or region.",
    object({ ports: TEXT, region: TEXT }),
  ]);
  assert.equal(union.description, "Do.\nGive action and berth, or action and to.");
  assert.deepEqual(
    union.parameters,
    object({ action: { anyOf: [{ const: "moor" }, { const: "sail" }] }, berth: TEXT, to: TEXT }),
  );
});

Deno.test("a schema that the server takes is sent as it is", async () => {
  const schema = object({ a: { $ref: "#/$defs/a" }, b: { ...TEXT, pattern: "x", default: "x" } }, {
    required: ["a"],
    additionalProperties: false,
    $defs: { a: object({ next: { $ref: "#/$defs/a" } }) },
  });
  for (const name of ["OpenAI's chat", "Claude on OpenRouter"]) {
    assert.deepEqual((await sent(name, schema))[0].parameters, schema);
  }
});

// common/json-schema-to-grammar.cpp in llama.cpp compiles an empty schema to an object.
Deno.test("llama-server's list of anything does not become a list of objects", async () => {
  const [schema] = AWKWARD["no items"];
  assert.deepEqual((await sent("llama-server", schema))[0].parameters, schema);
});

Deno.test("definitions that all refer to each other are inlined to a bounded size", async () => {
  const names = [..."abcdefghijkl"];
  const all = () => object(Object.fromEntries(names.map((name) => [name, { $ref: `#/$defs/${name}` }])));
  const [tool] = await sent("Ollama", {
    ...all(),
    $defs: Object.fromEntries(names.map((name) => [name, all()])),
  });
  assert.ok(JSON.stringify(tool).length < 50_000);
});

Deno.test("an argument keeps what each part of an intersection says of it", async () => {
  const [tool] = await sent("OpenAI's chat", AWKWARD["an argument that a later part narrows"][0]);
  assert.deepEqual(tool.parameters, object({ berth: { type: "integer", minimum: 1 } }));
});

// anomalyco/opencode#49392: "items: field predicate failed: $type == Type.ARRAY".
Deno.test("of several types, Gemini gets the one that the other keywords describe", async () => {
  const to = { type: ["string", "array"], items: TEXT };
  const [tool] = await sent("Gemini on OpenRouter", object({ to }));
  assert.deepEqual(tool.parameters, object({ to: { type: "array", items: TEXT } }));
});

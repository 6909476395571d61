import assert from "node:assert/strict";
import { schemaProblems } from "../../support/json_schema.ts";
import { callSchema } from "./calls.ts";

Deno.test("each tool's references still lead to its own definitions in the schema of a call", () => {
  const tool = (name, item) => ({
    name,
    description: "Does it.",
    parameters: {
      type: "object",
      properties: { item: { $ref: "#/$defs/item" }, inner: { $ref: "#" } },
      required: ["item"],
      $defs: { item },
    },
  });
  const schema = callSchema(
    [tool("count", { type: "number" }), tool("spell", { type: "string" })],
  );
  const allows = (tool, args) => schemaProblems(schema, { name: tool, arguments: args }).length === 0;
  assert.ok(allows("count", { item: 1, inner: { item: 2 } }));
  assert.ok(allows("spell", { item: "a" }));
  assert.ok(!allows("count", { item: "a" }));
  assert.ok(!allows("spell", { item: "a", inner: { item: 2 } }));
});

Deno.test("a number may stand for a string, but not for one of a list of strings", () => {
  const properties = { id: { type: "string" }, side: { type: "string", enum: ["port"] } };
  const schema = callSchema([{
    name: "find",
    description: "Finds.",
    parameters: { type: "object", properties },
  }]);
  assert.deepEqual(schemaProblems(schema, { name: "find", arguments: { id: 1 } }), []);
  assert.notDeepEqual(schemaProblems(schema, { name: "find", arguments: { side: 1 } }), []);
});

import assert from "node:assert/strict";
import { ModelError } from "../model/model.ts";
import { callTool } from "./call.ts";

const { signal } = new AbortController();
const parameters = {
  type: "object",
  properties: {
    city: { type: "string" },
    days: { type: "integer" },
    units: { type: "string", enum: ["metric", "imperial"] },
    tags: { type: "array" },
  },
  required: ["city"],
};
const toolThat = (run) => ({ name: "forecast", description: "", parameters, run });
const echo = toolThat((args) => JSON.stringify(args));

Deno.test("callTool names what is wrong with the arguments and shows the right call", async () => {
  for (const [args, cause] of [[{}, /city/], [{ city: "Oslo", days: "two" }, /days/], [[1], /JSON object/]]) {
    const { ok, content } = await callTool(echo, args, { signal });
    assert.equal(ok, false);
    assert.match(content.split("\n")[0], cause);
    assert.match(content, /forecast\(\{city: string, days\?: integer, units\?: "metric" \| "imperial"/);
  }
});

Deno.test("callTool fixes slips that have only one reading", async () => {
  for (
    const [given, meant] of [
      [{ city: 8001, days: "3", units: "Metric", tags: '["a"]' }, {
        city: "8001",
        days: 3,
        units: "metric",
        tags: ["a"],
      }],
      [{ city: "", days: "", units: "", tags: null }, { city: "" }],
      [{ city: "12" }, { city: "12" }],
    ]
  ) assert.deepEqual(JSON.parse((await callTool(echo, given, { signal })).content), meant);
});

Deno.test("callTool caps a result without splitting a character", async () => {
  const { content } = await callTool(toolThat(() => "a😀".repeat(9)), { city: "" }, { signal }, 5);
  assert.ok(content.isWellFormed());
  assert.match(content, /Cut at 5 of 27 characters. To get the rest/);
});

Deno.test("callTool turns a throw into a result, except a failed provider or an abort", async () => {
  const call = (run, context = { signal }) => callTool(toolThat(run), { city: "" }, context);
  assert.deepEqual(await call(() => Promise.reject(new Error("boom"))), { ok: false, content: "boom" });
  await assert.rejects(call(() => Promise.reject(new ModelError("auth", "no key"))), ModelError);
  await assert.rejects(call(() => "ran", { signal: AbortSignal.abort() }), { name: "AbortError" });
});

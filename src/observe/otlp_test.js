import assert from "node:assert/strict";
import { serve } from "../../tests/support/toolbox.js";
import { TraceSender } from "./otlp.ts";

const TASK = { start: { at: 1 }, done: { at: 2 }, moments: [], toolCalls: [], modelCalls: [] };

Deno.test("only the sampled share of tasks is sent", async () => {
  await using collector = serve(() => Response.json({}));
  const options = { collectors: [{ url: collector.url }], sampleRatio: 0.5, serviceVersion: "1" };
  const sender = new TraceSender(options, new AbortController().signal, assert.fail);
  for (let count = 0; count < 100; count++) sender.add(TASK);
  await sender.close();
  const { spans } = JSON.parse(collector.requests[0].body).resourceSpans[0].scopeSpans[0];
  assert.ok(spans.length > 0 && spans.length < 100);
});

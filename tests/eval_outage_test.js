// An outage is an error, never the skill's failure, and a lasting one ends the run.
import assert from "node:assert/strict";
import { call, evalJson, isJudge, load } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { NOON, steps, tideProject } from "./support/tide_project.js";
import { chunk } from "./support/wire_formats.js";

const many = (count, checks = [NOON]) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`c${at}`, checks]));

Deno.test("a provider that is silent until the time limit is an error, and a model that rambles is a failure", async () => {
  using space = tideProject();
  const replies = [{ text: "noon", delayMs: 8000 }, { text: "At ", stall: true }, {
    text: "Hm ",
    stall: true,
    rambles: true,
  }, { events: [chunk({ reasoning_content: "Hm " })], stall: true, rambles: true }];
  const outcomes = await Promise.all(replies.map(async (reply) => {
    await using provider = scriptedProvider(() => reply);
    const { code, cases } = await evalJson(space, ["--timeout", "4"], { env: provider.env });
    return [code, cases.a.stage];
  }));
  assert.deepEqual(outcomes, [[3, "provider"], [3, "provider"], [1, "limit_reached"], [1, "limit_reached"]]);
});

Deno.test("an outage in a tool's own call of the model is an error, live and replayed", async () => {
  const tools =
    `export default [{ name: "ask", description: "Asks.", parameters: { type: "object", properties: {} },
    run: (_, ctx) => ctx.complete("inner") }];`;
  using space = tideProject(undefined, { "skills/tides/tools.ts": tools });
  const work = steps(load("tides"), call("ask", {}), "I could not tell.");
  await using provider = scriptedProvider((body) => body.tools ? work(body) : { status: 503 });
  for (const flag of ["--record", "--replay"]) {
    assert.equal((await evalJson(space, [flag, "tapes"], { env: provider.env })).cases.a.stage, "provider");
  }
});

Deno.test("a lasting refusal stops the calls, however many cases there are", async () => {
  for (
    const [status, checks] of [[429, [NOON]], [503, [NOON]], [429, [{
      LLMJudge: { rubric: "Fine.", model: "judge" },
    }]]]
  ) {
    const isRefused = checks[0] === NOON ? () => true : isJudge;
    const requests = await Array.fromAsync([40, 400], async (count) => {
      using space = tideProject(many(count, checks));
      await using provider = scriptedProvider((body) => isRefused(body) ? { status } : "noon");
      const { code, report } = await evalJson(space, [], { env: provider.env });
      assert.deepEqual([code, report.summary.errored], [3, count]);
      return provider.requests.filter(isRefused).length;
    });
    assert.ok(requests[1] <= 2 * requests[0] && requests[1] < 100, `${requests}`);
  }
});

Deno.test("a short burst of rate limits still ends in a pass", async () => {
  using space = tideProject(many(40));
  await using provider = scriptedProvider((_, index) => index >= 10 && index < 14 ? { status: 429 } : "noon");
  assert.equal((await space.agent(["eval"], { env: provider.env })).code, 0);
});

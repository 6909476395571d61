// A small judge abstains where it is unsure, and an abstention is never a pass.
import assert from "node:assert/strict";
import { workspace } from "./support/cli.js";
import { evalJson } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const SMALL_SERVERS = {
  Ollama: { ollama: { local: { parameters: 3e9 } } },
  "llama-server": { listings: [{ id: "scripted", owned_by: "llamacpp", meta: { n_params: 3e9 } }] },
};
const says = (pass, sure) => ({ text: `{"pass": ${pass}}`, sure });
const reasons = (pass) => JSON.stringify({ reason: "Because.", pass });
const TWO = { StructuredJudge: { questions: { a: "Gives a time.", b: "Is polite." } } };

async function judged(replies, server, evaluator = { LLMJudge: "Gives a time." }) {
  const cases = [{ name: "a", inputs: "When?", evaluators: [evaluator] }];
  using space = workspace({ "d.json": JSON.stringify({ cases }) });
  await using provider = scriptedProvider(['{"skill": "chat"}', "Noon.", ...replies], server);
  const run = (...flags) => evalJson(space, ["--dataset", "d.json", ...flags], { env: provider.env });
  const [live, replayed] = [await run("--record", "tapes"), await run("--replay", "tapes")];
  const [[check], [again]] = [live, replayed].map(({ report }) => report.cases[0].checks);
  assert.deepEqual([again, replayed.code], [check, live.code]);
  assert.equal(provider.requests.length, replies.length + 2);
  assert.equal(provider.requests[2].logprobs, true);
  assert.equal(live.code === 0, check.status === "pass");
  return check;
}

for (const [name, server] of Object.entries(SMALL_SERVERS)) {
  Deno.test(`on ${name}, a small judge passes an answer only if it is sure`, async () => {
    assert.equal((await judged([says(true, 0.96)], server)).status, "pass");
    const { status, reason } = await judged([says(true, 0.945)], server);
    assert.equal(status, "skipped");
    assert.match(reason, /abstained.*94% sure.*--judge-model/);
  });
}

for (
  const [what, replies, status, reason, evaluator] of [
    ["fails an answer, and says why", [says(false, 0.7), '{"reason": "No time."}'], "fail", /^No time/],
    ["stands by a doubtful failure", [says(false, 0.55), reasons()], "fail", /^Because/],
    ["with no probabilities passes if two prompts do", [says(true), reasons(true)], "pass", /^Because/],
    [
      "with no probabilities abstains if they differ",
      [says(true), reasons(false)],
      "skipped",
      /both verdicts/,
    ],
    [
      "abstains if it does on one question",
      [says(true, 1), says(true, 0.6)],
      "skipped",
      /abstained. b:/,
      TWO,
    ],
    [
      "fails if it does on one question",
      [says(true, 0.6), says(false, 1), reasons()],
      "fail",
      /^b: Because/,
      TWO,
    ],
  ]
) {
  Deno.test(`a small judge ${what}`, async () => {
    const check = await judged(replies, SMALL_SERVERS.Ollama, evaluator);
    assert.equal(check.status, status);
    assert.match(check.reason, reason);
  });
}

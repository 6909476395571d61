import assert from "node:assert/strict";
import { hashOf } from "../hash.ts";
import { scrubbers } from "../scrub.ts";
import { tapedJudge } from "./verdicts.ts";

Deno.test("an older verdict replays, but not for files that its judge never saw", async () => {
  const verdict = { rubric: "Good", text: '{"reason":"Yes.","pass":true}' };
  const scrubber = scrubbers({ skills: [] }, {})("/scratch");
  const replayed = (sawActions, more) => {
    const judge = { [hashOf(["m", "Good", "Done.", undefined, undefined, sawActions])]: verdict };
    const question = { model: "m", rubric: "Good", answer: "Done.", ...more };
    return tapedJudge({ testCase: { name: "a" } }, { tape: { version: 2, judge }, scrubber }, {})(question);
  };
  const files = [{ path: "a.md", text: "Wrong." }];
  assert.equal(await replayed(false, {}), verdict);
  assert.equal(await replayed(true, { actions: "write_file", files }), verdict);
  await assert.rejects(replayed(false, { files }), /has no verdict/);
});

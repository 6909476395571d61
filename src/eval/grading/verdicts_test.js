import assert from "node:assert/strict";
import { readOlderFile } from "../recording/migration/older_formats.ts";
import { hashOf } from "../trial/hash.ts";
import { scrubbers } from "../trial/scrubber.ts";
import { rememberingJudge } from "./verdicts.ts";

Deno.test("a verdict of the first release replays, but not for files that its judge never saw", async () => {
  const usage = { input_tokens: 1, output_tokens: 1, cached_tokens: 0 };
  const verdict = { rubric: "Good", text: '{"reason":"Yes.","pass":true}', usage };
  const scrubber = scrubbers({ skills: [] }, {})("/tmp/eval/scratch");
  const replayed = (sawActions, more) => {
    const judge = { [hashOf(["m", "Good", "Done.", undefined, undefined, sawActions])]: verdict };
    const disclosure = { catalogue: 0, instructions: 0, files: 0 };
    const file = {
      version: 1,
      depends_on: {},
      judge,
      env: [],
      model: [],
      http: [],
      duration_ms: 1,
      disclosure,
    };
    const question = { model: "m", rubric: "Good", answer: "Done.", ...more };
    const unrecorded = () => Promise.reject(new Error("It has no verdict."));
    return rememberingJudge(readOlderFile(file).verdicts.judge, {}, scrubber, unrecorded)(question);
  };
  const files = [{ path: "a.md", text: "Wrong." }];
  assert.equal(await replayed(false, {}), verdict);
  assert.equal(await replayed(true, { actions: "write_file", files }), verdict);
  await assert.rejects(replayed(false, { files }), /has no verdict/);
});

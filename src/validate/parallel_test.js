import assert from "node:assert/strict";
import { skillText, workspace } from "../../tests/support/cli.js";
import { readFolder } from "../skill/folders.ts";
import { checkSkills } from "./parallel.ts";

Deno.test("a worker gives the results that one thread gives, in the same order", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `s${index}`);
  using space = workspace(
    Object.fromEntries(
      names.map((name) => [`${name}/SKILL.md`, skillText(name, "Hikes.", `[a](${name}.md)`)]),
    ),
  );
  const files = names.map((name) => space.path(`${name}/SKILL.md`));
  const alone = await checkSkills(files, readFolder, 0);

  // This thread dawdles over its first batch, which leaves the others to the worker.
  const readHere = [];
  const slowly = (path, name) => {
    if (readHere.push(path) === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
    return readFolder(path, name);
  };
  assert.deepEqual(await checkSkills(files, slowly, 1), alone);
  assert.ok(alone.every(({ findings }) => findings.some(({ rule }) => rule === "broken-link")));
});

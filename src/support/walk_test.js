import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";
import { walk } from "./walk.ts";

const posix = { ignore: Deno.build.os === "windows" };
const FILES = { "b/c/d.txt": "", "b/a.txt": "", "a.txt": "", "z": { link: "b/c" } };

Deno.test("a walk is in order, and follows no link unless told to", posix, () => {
  using space = workspace(FILES);
  const paths = walk(space.folder).map(({ path }) => path).toArray();
  assert.deepEqual(paths, ["a.txt", "b", "b/a.txt", "b/c", "b/c/d.txt", "z"]);

  const steered = [];
  for (const entry of walk(space.folder)) {
    steered.push(entry.path);
    entry.enter = entry.isSymlink;
  }
  assert.deepEqual(steered, ["a.txt", "b", "z", "z/d.txt"]);
});

Deno.test("a folder that cannot be listed is an error, unless the caller takes it", () => {
  using space = workspace();
  const [missing, failed] = [space.path("missing"), []];
  assert.throws(() => [...walk(missing)], Deno.errors.NotFound);
  assert.deepEqual([...walk(missing, { onError: (_, { fullPath }) => failed.push(fullPath) })], []);
  assert.deepEqual(failed, [missing]);
});

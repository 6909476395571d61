import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";
import { foldersUpToRepository } from "./paths.ts";

Deno.test("the folders end at the nearest repository's root, whether .git is a folder or a file", () => {
  using space = workspace({ ".git/HEAD": "", "a/b/note": "", "inner/.git": "gitdir: x", "inner/c/note": "" });
  const from = (path) => foldersUpToRepository(space.path(path));
  assert.deepEqual(from("a/b"), [space.path("a/b"), space.path("a"), space.folder]);
  assert.deepEqual(from("inner/c"), [space.path("inner/c"), space.path("inner")]);
  assert.deepEqual(from("."), [space.folder]);
});

Deno.test("outside a repository there is only the folder itself", () => {
  using space = workspace({ "a/b/note": "" });
  assert.deepEqual(foldersUpToRepository(space.path("a/b")), [space.path("a/b")]);
});

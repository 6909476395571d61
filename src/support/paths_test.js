import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";
import { writeAtomically } from "./files.ts";
import { foldersUpToRepository, realPath } from "./paths.ts";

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

Deno.test("a dangling symlink resolves `..` after the symlink before it, as the system does", () => {
  using space = workspace({ "work/note": "", "other/deep/note": "" });
  Deno.symlinkSync("../other/deep", space.path("work/dirlink"));
  Deno.symlinkSync("dirlink/../new", space.path("work/relative"));
  Deno.symlinkSync(`${space.folder}/work/dirlink/../new`, space.path("work/absolute"));
  Deno.symlinkSync("missing/../dirlink/new", space.path("work/detour"));
  assert.equal(realPath(space.path("work/relative")), space.path("other/new"));
  assert.equal(realPath(space.path("work/absolute")), space.path("other/new"));
  assert.equal(realPath(space.path("work/relative/below")), space.path("other/new/below"));
  assert.equal(realPath(space.path("work/detour")), space.path("other/deep/new"));

  writeAtomically(space.path("work/relative"), "text");
  assert.equal(Deno.readTextFileSync(space.path("work/relative")), "text");
});

Deno.test("a symlink that leads back to itself through a missing folder is reported as a loop", () => {
  using space = workspace({});
  Deno.symlinkSync("missing/../a", space.path("a"));
  assert.throws(() => realPath(space.path("a")), Deno.errors.FilesystemLoop);
  assert.throws(() => writeAtomically(space.path("a"), "text"), /symbolic links: .*a was not written$/);
});

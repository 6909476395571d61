import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { workspace } from "../../tests/support/cli.js";
import { gitWorkspace } from "../../tests/support/git_workspace.js";
import { Changes } from "./changes.ts";
import { diffSince } from "./git.ts";

const within = (space, files) => [...files].map((file) => relative(space.folder, file)).sort();

Deno.test("changes are those of this branch, committed or not, with both ends of a move", async () => {
  using space = gitWorkspace({
    "a/old.md": "old",
    "a/same.md": "",
    "é b.md": "1",
    "x.md": "",
    ".gitignore": "out",
  });
  space.git("switch", "-c", "topic");
  space.git("switch", "main");
  space.write({ "theirs.md": "" });
  space.commit();
  space.git("switch", "topic");
  space.git("mv", "a/old.md", "a/new.md");
  space.commit();
  space.git("rm", "--cached", "x.md");
  space.write({ "é b.md": "2", "loose.md": "", "out": "" });
  const changes = await Changes.since("main", space.path("a"));
  assert.equal(changes.diff.root, space.folder);
  assert.deepEqual(within(space, changes.diff.files), ["a/new.md", "a/old.md", "loose.md", "x.md", "é b.md"]);
  const asked = ["loose.md", "a", "two\nlines", "../outside", "é b.md", "x.md"].map((path) =>
    space.path(path)
  );
  assert.deepEqual([...await changes.committedTexts(asked)], [[asked[4], "1"], [asked[5], ""]]);
});

Deno.test("the earlier tree has each file's bytes and each link's target", async () => {
  const bytes = new Uint8Array([0, 10, 255, 10]);
  using space = gitWorkspace({ "data": bytes, "empty": "", "link": { link: "data" }, "same": "" });
  space.git("rm", "data", "empty", "link");
  await (await Changes.since("main", space.folder)).withEarlierTree(({ toCopy }) => {
    const read = (name) => [...Deno.readFileSync(toCopy(space.path(name)))];
    const contents = ["data", "empty", "same"].map(read);
    assert.deepEqual(contents, [[...bytes], [], []]);
    assert.equal(Deno.readLinkSync(toCopy(space.path("link"))), "data");
  });
});

Deno.test("a changed submodule counts with its files, even where git is set to ignore it", async () => {
  using inner = gitWorkspace({ "hike/SKILL.md": "1" });
  using space = gitWorkspace({});
  space.git("-c", "protocol.file.allow=always", "submodule", "add", inner.folder, "vendor");
  space.git("config", "diff.ignoreSubmodules", "all");
  space.commit();
  space.write({ "vendor/hike/SKILL.md": "2" });
  const { files, before } = await diffSince("main", space.folder);
  const submodules = before.filter(({ kind }) => kind === "submodule").map(({ file }) => file);
  assert.deepEqual([within(space, files), within(space, submodules)], [["vendor", "vendor/hike/SKILL.md"], [
    "vendor",
  ]]);
});

Deno.test("a ref that cannot be used gets the cause and the remedy", async () => {
  using space = gitWorkspace({});
  space.git("branch", "release");
  space.commit();
  const [shallow, whole] = ["shallow", "whole"].map((name) => join(space.root, name));
  space.git("clone", "--depth", "1", pathToFileURL(space.folder).href, shallow);
  space.git("clone", space.folder, whole);
  await assert.rejects(diffSince("HEAD~1", shallow), /shallow.*fetch-depth: 0/);
  await assert.rejects(diffSince("origin/release", shallow), /--unshallow.*set-branches/);
  await assert.rejects(diffSince("release", whole), /Did you mean "origin\/release"/);
  for (const ref of ["gone", "", "--all"]) await assert.rejects(diffSince(ref, whole), /no commit named/);
  using bare = workspace();
  await assert.rejects(diffSince("main", bare.folder), /not a git repository/);
});

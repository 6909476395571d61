import assert from "node:assert/strict";
import * as fc from "fast-check";
import { workspace } from "../../../tests/support/cli.js";
import { skillFiles, toolboxIn } from "../../../tests/support/toolbox.js";
import { statOrNothing } from "../../support/files.ts";
import { readUtf8Piece } from "../files/text.ts";

const OUTSIDE = {
  "../outside/private.txt": "private words",
  "../project-twin/private.txt": "private words",
  "link.txt": { link: "../outside/private.txt" },
  "door": { link: "../outside" },
  "dangling": { link: "../outside/new.txt" },
};

Deno.test("neither .. nor a symlink leads a read outside the working folder", async () => {
  await using kit = toolboxIn({
    ...OUTSIDE,
    "a/notes.txt": "\uFEFFnotes",
    "near.txt": { link: "a/notes.txt" },
  });
  const absolute = kit.space.path("../outside/private.txt");
  for (
    const path of [
      "../outside/private.txt",
      "../project-twin/private.txt",
      absolute,
      "link.txt",
      "door/private.txt",
    ]
  ) {
    assert.match(await kit.failure("read_file", { path }), /outside the working folder/);
  }
  for (const path of ["..", "door", "~"]) assert.match(await kit.failure("list_files", { path }), /outside/);
  for (const path of ["a/../a/notes.txt", "near.txt"]) {
    assert.equal(await kit.result("read_file", { path }), "notes");
  }
});

Deno.test("secret files are not read without asking, under any spelling or through a link", async () => {
  const secrets = [
    ".env",
    "app/.env.local",
    ".ENV.PROD",
    "server.pem",
    ".ssh/config",
    "id_rsa",
    ".git/config",
  ];
  await using kit = toolboxIn({
    ...Object.fromEntries([...secrets, ".env.example", "environment.md"].map((path) => [path, "text"])),
    "harmless.txt": { link: ".env" },
  });
  for (const path of [...secrets, "harmless.txt"]) {
    assert.match(await kit.failure("read_file", { path }), /secrets/);
  }
  for (const path of [".env.example", "environment.md"]) {
    assert.equal(await kit.result("read_file", { path }), "text");
  }
});

Deno.test("--allow write stops at hooks, secret files and the edge of the working folder", async () => {
  const files = { ...OUTSIDE, ".git/hooks/keep": "", "hooks": { link: ".git/hooks" } };
  await using kit = toolboxIn(files, { grants: { write: true } });
  const paths = [
    "../outside/new.txt",
    "link.txt",
    "door/a/new.txt",
    "dangling",
    ".git/hooks/pre-commit",
    "hooks/x",
  ];
  for (const path of [...paths, ".env", "sub/.GIT/config", ".husky/pre-push"]) {
    assert.match(await kit.failure("write_file", { path, content: "changed" }), /Not allowed/);
  }
  assert.deepEqual([...Deno.readDirSync(kit.space.path("../outside"))].map(({ name }) => name), [
    "private.txt",
  ]);
  assert.equal(kit.space.read("link.txt"), "private words");
  await kit.result("write_file", { path: "out/new.txt", content: "é" });
  assert.equal(kit.space.read("out/new.txt"), "é");
});

Deno.test("with no terminal, a refusal names the flag to the model and the user", async () => {
  await using kit = toolboxIn();
  const message = await kit.failure("write_file", { path: "a.txt", content: "" });
  assert.match(message, /--allow write/);
  assert.deepEqual(kit.notices, [message]);
  assert.equal(statOrNothing(kit.space.path("a.txt")), undefined);
});

Deno.test("calls that run together ask in turn, and always ends the asking", async () => {
  await using kit = toolboxIn({}, { answers: ["no", "once", "always"] });
  const results = await Promise.all(
    [..."abcde"].map((path) => kit.call("write_file", { path, content: "" })),
  );
  assert.deepEqual(results.map(({ ok }) => ok), [false, true, true, true, true]);
  assert.equal(kit.asked.length, 3);
  assert.match(await kit.failure("write_file", { path: ".env", content: "" }), /declined/);
});

Deno.test("skill file tools stay inside the skill, loaded or not", async () => {
  await using kit = toolboxIn({
    ...skillFiles("guide"),
    "skills/guide/references/api.md": "the API",
    "skills/guide/.env": "TOKEN=1",
    "skills/guide/out.md": { link: "../../notes.md" },
    "notes.md": "notes",
  }, { answers: ["always"] });
  const skill_name = "guide";
  for (const file_path of ["../../notes.md", "..\\..\\notes.md", "out.md", kit.space.path("notes.md")]) {
    assert.match(await kit.failure("read_skill_file", { skill_name, file_path }), /outside the skill/);
  }
  assert.match(await kit.failure("read_skill_file", { skill_name, file_path: ".env" }), /secrets/);
  assert.match(await kit.failure("list_skill_files", { skill_name, directory: ".." }), /outside the skill/);
  assert.match(
    await kit.failure("read_skill_file", { skill_name, file_path: "references/apu.md" }),
    /Did you mean/,
  );
  assert.equal(
    await kit.result("list_skill_files", { skill_name, directory: "references/" }),
    "references/api.md",
  );
  const read = [];
  const context = { onSkillFileRead: (skill, path, text) => read.push([skill.name, path, text]) };
  kit.space.write({ "mine.txt": "of no skill" });
  await kit.result("read_skill_file", { skill_name, file_path: "api.md" }, context);
  await kit.result("read_file", { path: "skills/guide/references/api.md" }, context);
  await kit.result("read_file", { path: "mine.txt" }, context);
  assert.deepEqual(read, Array(2).fill(["guide", "references/api.md", "the API"]));
});

Deno.test("following the offsets of cut results gives the whole file and the whole folder", async () => {
  const text = "naïve 日本語 😀\r\n".repeat(4000);
  const many = Array.from({ length: 450 }, (_, index) => [`many/${1000 + index}`, ""]);
  await using kit = toolboxIn({ "long.txt": text, ...Object.fromEntries(many) });
  async function pages(tool, path, offset = 0) {
    const [page, next] = (await kit.result(tool, { path, offset })).split(/\n\[Cut .*"offset": (\d+)\.\]$/);
    return [page, ...next ? await pages(tool, path, Number(next)) : []];
  }
  assert.equal((await pages("read_file", "long.txt")).join(""), text);
  assert.deepEqual((await pages("list_files", "many")).map((page) => page.split("\n").length), [
    200,
    200,
    50,
  ]);
});

Deno.test("pieces of any size join into the file", () => {
  using space = workspace();
  const content = fc.string({ unit: "binary", maxLength: 40 });
  const joins = fc.property(content, fc.integer({ min: 4, max: 12 }), (rest, size) => {
    space.write({ file: `a${rest}` });
    let joined = "";
    for (let piece = { next: { offset: 0 } }; piece.next; joined += piece.text) {
      piece = readUtf8Piece(space.path("file"), "file", piece.next.offset, size);
    }
    assert.equal(joined, `a${rest}`);
  });
  fc.assert(joins, { seed: 1 });
});

Deno.test("a 1 GB file gives one page, and what is not text gives its cause", async () => {
  await using kit = toolboxIn({
    "huge.log": "x".repeat(40_000),
    "a.bin": Uint8Array.of(1, 0, 2),
    "latin.txt": Uint8Array.of(0x63, 0xe9, 0x20),
  });
  Deno.truncateSync(kit.space.path("huge.log"), 2 ** 30);
  assert.match(await kit.result("read_file", { path: "huge.log" }), /Cut at 32768 of 1073741824 bytes/);
  assert.match(await kit.result("read_file", { path: "latin.txt" }), /^cé \n.*not UTF-8.*Windows-1252/);
  assert.match(await kit.failure("read_file", { path: "a.bin" }), /not UTF-8/);
  assert.match(await kit.failure("read_file", { path: "." }), /a folder/);
  assert.match(await kit.failure("read_file", { path: "gone.txt" }), /no file gone.txt/);
});

Deno.test("the question shows the start of a new file, and the whole change to an old one", async () => {
  await using kit = toolboxIn({ "a.txt": "one\r\ntwo\r\n" }, { answers: [] });
  await kit.failure("write_file", { path: "b.txt", content: "new\n".repeat(13) });
  await kit.failure("write_file", { path: "a.txt", content: "one\r\n2\r\n" });
  await kit.failure("edit_file", { path: "a.txt", old_text: "two", new_text: "2" });
  const diff = `${kit.space.path("a.txt")}\n\n@@ line 1\n one\n-two\n+2`;
  assert.deepEqual(kit.asked.map(({ action, detail }) => [action, detail]), [
    ["create a file", `${kit.space.path("b.txt")}\n\n${"new\n".repeat(12)}… and 4 more characters`],
    ["replace a file", diff],
    ["edit a file", diff],
  ]);
  assert.equal(kit.space.read("a.txt"), "one\r\ntwo\r\n");
});

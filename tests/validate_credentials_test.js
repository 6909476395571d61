import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { credentialsInBytes } from "../src/validate/rules/text.ts";
import { validate } from "../src/validate/validate.ts";
import { skillText, workspace } from "./support/cli.js";

// Assembled, so that no scanner takes this file for a leak.
const TOKEN = "gh" + "p_" + "q7Lm2Xc9Rt4V".repeat(3);
const SKILL = { "tides/SKILL.md": skillText("tides", "Use for questions about tides.") };
const wide = (text) => Buffer.from(text, "utf16le");
const FORMS = {
  "little.txt": (text) => wide(`\ufeff${text}`),
  "big.txt": (text) => wide(`\ufeff${text}`).swap16(),
  "unmarked.txt": wide,
  "utf32.txt": (text) => wide(wide(text).toString("latin1")),
  "appended.log": (text) => Buffer.concat([Buffer.from("tide ".repeat(20)), wide(text)]),
  "large.txt": (text) => "tide ".repeat(2 ** 20) + text,
  "large-wide.txt": (text) => wide(`\ufeff${"tide ".repeat(2 ** 19)}${text}`),
  "data.db": (text) => `SQLite format 3\0${text}`,
};

for (const audit of [false, true]) {
  Deno.test(`a credential is found once in any form of file${audit ? ", in an audit" : ""}`, async () => {
    using space = workspace(SKILL);
    for (const [name, save] of Object.entries(FORMS)) {
      space.write({
        [`tides/${name}`]: save(`a\ntoken = ${TOKEN}\n`),
        [`tides/clean-${name}`]: save("a\nb\n"),
      });
    }
    const { findings } = await validate(["tides"], { workingFolder: space.folder, audit });
    const found = findings.filter(({ rule }) => rule === "credential").map(({ file, line }) =>
      `${basename(file)}:${line}`
    );
    assert.deepEqual(found, Object.keys(FORMS).sort().map((name) => `${name}:2`));
  });
}

Deno.test("a credential that spans two pieces of a file is found, and a placeholder is not", () => {
  using space = workspace();
  for (const edge of [2 ** 15 - 4096, 2 ** 15 - 2048, 2 ** 15]) {
    for (let start = edge - 60; start <= edge + 2; start++) {
      space.write({ a: `${"\n".repeat(start)}${TOKEN}\n${TOKEN}example${"\n".repeat(9000)}` });
      assert.deepEqual(credentialsInBytes(space.path("a")).map(({ at }) => at.line), [start + 1]);
    }
  }
});

Deno.test("a report masks such a credential, and a baseline does not accept another in its place", async () => {
  using space = workspace(SKILL);
  const save = (token) => {
    for (const [name, form] of Object.entries(FORMS)) {
      space.write({ [`tides/${name}`]: form(`a\nkey ${token}`) });
    }
  };
  save(TOKEN);
  const { stdout } = await space.agent(["validate", "tides"]);
  assert.doesNotMatch(stdout.replace(/\\x00|\\u0000|\W/g, ""), /q7Lm2X/);
  const check = (...flags) =>
    space.agent(["validate", "tides", "--baseline", "b.json", "--format", "json", ...flags]);
  await check("--update-baseline");
  assert.equal((await check()).code, 0);
  save(TOKEN.replace("q7", "z8"));
  assert.equal((await check()).json().summary.errors, Object.keys(FORMS).length);
});

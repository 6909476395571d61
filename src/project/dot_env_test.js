import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { workspace } from "../../tests/support/cli.js";
import { parseDotEnv, readDotEnv } from "./dot_env.ts";

Deno.test(".env gives the same values however it was typed or saved", () => {
  for (
    const text of [
      "LLM_MODEL=\nLLM_API_KEY=a#b=\n",
      "LLM_MODEL= \r\nLLM_API_KEY=a#b= \r\n",
      "LLM_MODEL=\rLLM_API_KEY=a#b=\r",
      "# LLM_MODEL=old\nLLM_MODEL= # none\n\n  LLM_API_KEY\u00a0=\ta#b=\u200b # mine",
      'export LLM_MODEL=\'\'\nexport\tLLM_API_KEY = "a#b=" # it\'s "mine"',
      "LLM_MODEL=old\nother program's line\nLLM_MODEL=``\nLLM_API_KEY='a#b='",
    ]
  ) {
    assert.deepEqual(
      parseDotEnv(text),
      { variables: { LLM_MODEL: "", LLM_API_KEY: "a#b=" }, skipped: [] },
      text,
    );
  }
});

Deno.test("a quoted value is taken as written, over several lines too", () => {
  const { variables } = parseDotEnv('SKILLS_DIR="C:\\new #1"\nPEM="a\nLLM_MODEL=b"\nLLM_API_KEY=\'$x\'');
  assert.deepEqual(variables, { SKILLS_DIR: "C:\\new #1", PEM: "a\nLLM_MODEL=b", LLM_API_KEY: "$x" });
});

Deno.test("a setting that cannot be read is named by its line, without its value", () => {
  for (
    const line of [
      "LLM_API_KEY: secret",
      "set LLM_API_KEY=secret",
      '$env:LLM_API_KEY="secret"',
      "llm_api_key=secret",
      'LLM_API_KEY="secret',
      "LLM_API_KEY=“secret”",
      "LLM_API_KEY=${secret}",
    ]
  ) {
    const { variables, skipped: [{ message }] } = parseDotEnv(`A=1\n${line}\nB="2"\n`);
    assert.deepEqual(variables, { A: "1", B: "2" }, line);
    assert.match(message, /^Line 2 of .env cannot be read: .*LLM_API_KEY/);
    assert.doesNotMatch(message, /secret/);
  }
});

Deno.test("UTF-16 is refused, with or without its byte order mark", () => {
  for (const mark of ["\ufeff", ""]) {
    using space = workspace({ ".env": Buffer.from(`${mark}LLM_MODEL=a\n`, "utf16le") });
    assert.throws(() => readDotEnv(space.path(".env")), /not UTF-8/);
  }
});

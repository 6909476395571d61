import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { workspace } from "../../tests/support/cli.js";
import { byteLinesOf, linesOf } from "./lines.ts";

Deno.test("lines are the same wherever the bytes are cut, and a last line keeps its lack of an end", async () => {
  const lines = ["é\u2028😀\r\n", "\n", "cut"];
  const bytes = Buffer.from(lines.join(""));
  for (let at = 0; at <= bytes.length; at++) {
    assert.deepEqual(await Array.fromAsync(linesOf([bytes.subarray(0, at), bytes.subarray(at)])), lines);
  }
});

Deno.test("a file's lines keep their bytes, and one that is too long is refused", () => {
  const lines = [Buffer.from([0xff, 0xc3, 0x0a]), Buffer.from(`${"é".repeat(70_000)}\n`), Buffer.from("cut")];
  using space = workspace({ log: Buffer.concat(lines) });
  assert.deepEqual([...byteLinesOf(space.path("log"), 2 ** 20)], lines);
  assert.throws(() => [...byteLinesOf(space.path("log"), 1024)], /a line of over 1 KB/);
});

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Pastes } from "./pastes.ts";

Deno.test("a paste comes back whole and holds no key, however the terminal splits it", () => {
  const text = fc.array(fc.constantFrom("a", "é", "\n", "\t", "\x03", "\x1b[A", "[… 2 lines, #1]", "😀"))
    .map((parts) => `${parts.join("")}.`);
  const property = fc.property(text, fc.integer({ min: 1, max: 9 }), (pasted, size) => {
    const pastes = new Pastes();
    const pieces = `${pasted}\x1b[201~`.match(new RegExp(`.{1,${size}}`, "gsu"));
    const keys = ["\x1b[200~", ...pieces].map((piece) => pastes.foldIn(piece)).join("");
    assert.doesNotMatch(keys, /\p{Cc}/u);
    assert.equal(pastes.unfold(keys), pasted);
  });
  fc.assert(property, { seed: 26, numRuns: 500 });
});

Deno.test("typed keys pass through, and one copied line is not sent by its line break", () => {
  assert.equal(new Pastes().foldIn("hello\r"), "hello\r");
  assert.equal(new Pastes().foldIn("\x1b[200~hello\r\n\x1b[201~"), "hello");
});

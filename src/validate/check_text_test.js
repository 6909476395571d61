import * as fc from "fast-check";
import assert from "node:assert/strict";
import { SEEDED } from "../../tests/support/front_matter.js";
import { needsTextChecks, TEXT_CHECKS } from "./check_text.ts";
import { Signs } from "./signs.ts";
import { decodeLeniently } from "./text_files.ts";

const encode = (text) => new TextEncoder().encode(text);
const hasProblem = (bytes) => TEXT_CHECKS.some((check) => [...check(decodeLeniently(bytes))].length > 0);

Deno.test("signs are found at every offset, the first and last included", async () => {
  const signs = ["abc", "ca-", "\u200b"];
  const finder = new Signs(signs);
  const parts = fc.array(fc.constantFrom("a", "b", "c", "-", "abc", "é", "\u200b", "\u2014", "plain text"));
  await fc.assert(
    fc.property(parts, fc.nat(3), (parts, shift) => {
      const bytes = encode("x".repeat(shift) + parts.join("")).subarray(shift);
      const expected = [...bytes.keys()].filter((at) =>
        signs.includes(decodeLeniently(bytes.slice(at, at + 3)))
      );
      assert.deepEqual(finder.findIn(bytes, Infinity), expected);
    }),
    SEEDED,
  );
});

Deno.test("a file that is passed over has nothing that a full search would find", async () => {
  const part = fc.constantFrom(
    ...["gh" + "p_", "sk-", "sk-proj-", "AK" + "IA", "hf_", "-----BEGIN OPENSSH " + "PRIVATE KEY-----"],
    ...[
      "q7Lm2Xc9Rt4V".repeat(3),
      "Q7LM2XC9RT4VQ7LM",
      "example",
      " ",
      "\n",
      " ".repeat(99),
      "word ".repeat(70),
    ],
    ...["\u200d", "\ufeff", "\u{e0067}", "\u{e007f}", "\u{1f3f4}", "👩", "é", "```", "\u200b"],
  );
  const seen = { passedOver: 0, found: 0 };
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 6 }), (parts) => {
      const bytes = encode(parts.join(""));
      if (hasProblem(bytes)) {
        seen.found++;
        assert.ok(needsTextChecks(bytes));
      } else if (!needsTextChecks(bytes)) seen.passedOver++;
    }),
    SEEDED,
  );
  assert.ok(Math.min(seen.found, seen.passedOver) > SEEDED.numRuns / 5, JSON.stringify(seen));
});

Deno.test("every hidden character has a sign", () => {
  const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const hidden = [...range(0x2000, 0x206f), 0xfeff, ...range(0xe0000, 0xe01ff)]
    .map((code) => encode(`a${String.fromCodePoint(code)}`)).filter(hasProblem);
  assert.equal(hidden.length, 18 + 0x1f0);
  assert.ok(hidden.every(needsTextChecks));
});

Deno.test("a problem after very many harmless signs is found", () => {
  assert.ok(needsTextChecks(encode(`${"task-list ".repeat(1000)}a\u202e`)));
});

import * as fc from "fast-check";
import assert from "node:assert/strict";
import { SEEDED, skillFileText } from "../../tests/support/front_matter.js";
import { parseSkillDocument } from "./document.ts";
import { parseFields } from "./front_matter.ts";
import { parseSimpleFields } from "./simple_yaml.ts";

Deno.test("the parser never throws, and either reads the fields or says why not", async () => {
  const anything = fc.string({ unit: "binary" });
  const texts = fc.oneof(skillFileText, anything, anything.map((text) => `---\n${text}\n---\n`));
  await fc.assert(
    fc.property(texts, (text) => {
      const { fields, problems } = parseSkillDocument(text);
      assert.ok(fields || problems.length > 0);
      // A fault in the parser would be caught and passed off as a limit.
      for (const { kind, offset } of problems) {
        assert.ok(kind !== "limit" || text.includes("*a"), `${offset}`);
      }
      for (const { offset } of problems) assert.ok(offset >= 0 && offset <= text.length);
    }),
    SEEDED,
  );
});

Deno.test("only a stack overflow is reported as deep nesting", () => {
  const messageAfter = (error) => {
    const original = globalThis.structuredClone;
    globalThis.structuredClone = () => {
      throw error;
    };
    try {
      return parseSkillDocument("---\nname: a\n---\n").problems[0].message;
    } finally {
      globalThis.structuredClone = original;
    }
  };
  assert.equal(messageAfter(new RangeError("stack")), "The front matter nests too deeply.");
  assert.equal(messageAfter(new TypeError("a bug")), "The front matter cannot be parsed: a bug.");
});

Deno.test("the fast path gives what the YAML library gives, positions included", async () => {
  let taken = 0;
  await fc.assert(
    fc.property(skillFileText, (text) => {
      const { open, close } = parseSkillDocument(text);
      const start = text.indexOf("\n", open) + 1;
      const fields = close > 0 && parseSimpleFields(text, start, close);
      if (!fields) return;
      taken++;
      assert.deepEqual({ fields, errors: [] }, parseFields(text, start, close));
    }),
    SEEDED,
  );
  assert.ok(taken > SEEDED.numRuns / 10);
});

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseDocument, stringify } from "yaml";
import { nodeAt, parseTree } from "./yaml_tree.ts";

const library = (text) => parseDocument(text, { merge: true, logLevel: "error" });

const BLOCK_ITEMS = [
  "- name: a\n  inputs: b # note\n",
  "# A comment.\n\n- inputs: |\n    - name: no item\n\n  checks:\n  - A: 1\n",
  "-\n  inputs: 'two\n   lines'\n",
  "- { inputs: x, checks: [A, B: 2] }\n",
  "- &shared\n  inputs: first\n",
  "- &shared { inputs: second }\n",
  "- <<: *shared\n  name: merged\n",
  "- *shared\n",
  "- inputs: !!str 12\n    # An indented comment.\n",
  "- plain\n",
  "- [1, 2]\n",
  "-\n",
];
const FLOW_ITEMS = [
  "{inputs: a}",
  '{"inputs": ["b",\n 1]} # c\n ',
  "*shared",
  "x: y",
  "[1]",
  "&shared {a: 1}",
  "2",
];

const itemsOf = (items) =>
  fc.array(fc.constantFrom(...items), { minLength: 40, maxLength: 170, size: "max" });
const indented = (text) => text.replace(/^(?=.)/gm, "  ");
const HEAD = "base: &shared { inputs: base }\n";
const texts = fc.oneof(
  itemsOf(BLOCK_ITEMS).map((items) => `- &shared { inputs: base }\n${items.join("")}`),
  itemsOf(BLOCK_ITEMS).map((items) => `${HEAD}cases:\n${items.join("")}more:\n${indented(items.join(""))}`),
  itemsOf(FLOW_ITEMS).map((items) => `${HEAD}cases: [${items.join(", ")}]\nlast: 1\n`),
  itemsOf(FLOW_ITEMS).map((items) => `[&shared {}, ${items.join(",\n")},]`),
);

Deno.test("a long list has the values that the library gives for the whole document", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const tree = parseTree(text);
      assert.deepEqual(tree.errors, []);
      assert.deepEqual(tree.toJS({ maxAliasCount: -1 }), library(text).toJS({ maxAliasCount: -1 }));
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("a slip anywhere in a long list is read or refused as the library does it", () => {
  const slips = fc.constantFrom("\t", '"', ": ", "]", "{", ",", "\n", "\n---\n", " ", "");
  const outcome = (document) => {
    try {
      return document.errors.length > 0 ? "refused" : document.toJS({ maxAliasCount: -1 });
    } catch {
      return "refused";
    }
  };
  fc.assert(
    fc.property(texts, fc.noBias(fc.nat()), slips, (sound, place, slip) => {
      const at = place % sound.length;
      const text = sound.slice(0, at) + slip + sound.slice(at + 1);
      assert.deepEqual(outcome(parseTree(text)), outcome(library(text)));
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("aliases that expand without end are still refused", () => {
  const levels = Array.from({ length: 9 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at}, `.repeat(9)}]\n`);
  assert.throws(
    () => parseTree(`a0: &a0 [x]\n${levels.join("")}`).toJS({ maxAliasCount: 100_000 }),
    /alias count/,
  );
});

Deno.test("a position within a long list is exact, in YAML and in JSON", () => {
  const value = {
    cases: Array.from({ length: 120 }, (_, at) => ({ name: "n", checks: [{ A: `mark${at}x` }] })),
  };
  for (const text of [stringify(value), JSON.stringify(value), JSON.stringify(value, null, "\t")]) {
    const tree = parseTree(text);
    for (const at of [0, 1, 48, 49, 50, 97, 119]) {
      const { offset } = nodeAt(text, tree, ["cases", at, "checks", 0, "A"], "value");
      assert.equal(offset, text.search(new RegExp(`"?mark${at}x`)));
    }
  }
});

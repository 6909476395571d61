import * as fc from "fast-check";
import assert from "node:assert/strict";
import { parseDocument } from "yaml";
import { skillText } from "../../tests/support/cli.js";
import { SEEDED, skillFileText } from "../../tests/support/front_matter.js";
import { parseSkillDocument } from "../skill/document.ts";
import { skillFromDocument } from "../skill/load.ts";
import { checkDocument, skillFileOf } from "./check_skill.ts";
import { planFix } from "./fix.ts";
import { DEFAULT_RULES } from "./rule.ts";

const FILE = "/skills/hike/SKILL.md";
const open = (text) => skillFileOf(FILE, parseSkillDocument(text));
const fix = (text) => planFix(open(text), DEFAULT_RULES)?.after ?? text;
const load = (text) => skillFromDocument(parseSkillDocument(text), FILE, "project");
const withKeys = (keys) => skillText("hike", "Use for hikes.", "Walk.\n", keys);

/** The front matter as an independent, strict reader sees it, or nothing if that reader refuses it. */
function strictly(text) {
  const { open, close } = parseSkillDocument(text);
  const document = parseDocument(text.slice(open, close), { schema: "failsafe", logLevel: "silent" });
  return document.errors.length === 0 ? document.toJS() : undefined;
}

Deno.test("--fix writes the expected text, with either line end", () => {
  const cases = [
    ["argument-hint: [from] [to]\n", 'argument-hint: "[from] [to]"\n'],
    ['license: see: "COPYING"\n', 'license: "see: \\"COPYING\\""\n'],
    ["author: Kim\nmetadata:\n  author: Kim\n", "metadata:\n  author: Kim\n"],
    ["license:MIT\n", 'license: "MIT"\n'],
    ["license: MIT\nlicense: MIT\n", "license: MIT\n"],
    ["version: 1.10 # next\nlicense: MIT\n", 'license: MIT\nmetadata:\n  version: "1.10" # next\n'],
    [
      "# apart\n\n# Bump it\n# each time\nversion: v1\n# Ours\nlicense: MIT\n",
      "# apart\n\n# Ours\nlicense: MIT\nmetadata:\n  # Bump it\n  # each time\n  version: v1\n",
    ],
    ["metadata:\n  a: b\n# Ask first\nauthor: Kim\n", "metadata:\n  a: b\n  # Ask first\n  author: Kim\n"],
    ["license: |\n  # MIT\nauthor: Kim\n", "license: |\n  # MIT\nmetadata:\n  author: Kim\n"],
    ["metadata:\n    a: b\nauthor: Kim\n", "metadata:\n    a: b\n    author: Kim\n"],
    ["metadata:\nauthor: >-\n  Kim\n", "metadata:\n  author: >-\n    Kim\n"],
    ["tags:\n- maps # first\n- day trips\n", 'metadata:\n  # first\n  tags: "maps, day trips"\n'],
    [
      "metadata:\n  tags: [day trips]\n  stable: true\n",
      'metadata:\n  tags: "day trips,"\n  stable: "true"\n',
    ],
    ["metadata:\n  note: a: b\n", 'metadata:\n  note: "a: b"\n'],
  ];
  for (const [before, after] of cases) {
    for (const lineEnd of ["\n", "\r\n"]) {
      assert.equal(
        fix(withKeys(before).replaceAll("\n", lineEnd)),
        withKeys(after).replaceAll("\n", lineEnd),
      );
    }
  }
});

Deno.test("--fix leaves a comment at the top of the front matter where it is", () => {
  const rest = "name: hike\ndescription: Use for hikes.\n";
  assert.equal(
    fix(`---\n# Copyright\nauthor: Kim\n${rest}---\n`),
    `---\n# Copyright\n${rest}metadata:\n  author: Kim\n---\n`,
  );
});

Deno.test("--fix leaves alone what takes a decision", () => {
  const cases = [
    "license: MIT\nlicense: ISC\n",
    "author: Kim\nmetadata:\n  author: Lee\n",
    "tags: [maps, boats\n",
    "tags: ['a, b']\n",
    "tools: Read, Bash\n",
    "user-invocable: false\n",
    "license: MIT\n  owner: Kim\n",
  ];
  for (const keys of cases) assert.equal(fix(withKeys(keys)), withKeys(keys));
});

Deno.test("--fix keeps every value, comment and line end, and a second run changes nothing", async () => {
  let changed = 0;
  await fc.assert(
    fc.property(skillFileText, (text) => {
      const fixed = fix(text);
      if (fixed === text) return;
      changed++;
      assert.deepEqual(load(fixed).skill, load(text).skill);
      assert.equal(fix(fixed), fixed);
      assert.ok(fixed.endsWith(text.slice(parseSkillDocument(text).close)));
      assert.equal(/(?<!\r)\n/.test(fixed), !text.includes("\r\n"));
      for (const comment of ["# kept", "# a remark"]) {
        assert.equal(fixed.includes(comment), text.includes(comment));
      }
      const before = !text.includes("*a") && strictly(text);
      if (!before) return;
      const after = strictly(fixed);
      for (
        const [key, value] of Object.entries(before).filter(([key, value]) =>
          key !== "metadata" && typeof value === "string"
        )
      ) {
        if (!/^(~|null)$/i.test(value)) assert.equal(after[key] ?? after.metadata[key], value);
      }
    }),
    SEEDED,
  );
  assert.ok(changed > SEEDED.numRuns / 10);
});

Deno.test("a skill with no error always loads, here and in a strict reader", async () => {
  let passed = 0;
  await fc.assert(
    fc.property(skillFileText, (text) => {
      if (checkDocument(open(text)).some(({ rule }) => rule.severity === "error")) return;
      passed++;
      const { skill, problems } = load(text);
      assert.deepEqual([skill.name, problems], ["hike", []]);
      assert.equal(strictly(text).name, "hike");
    }),
    SEEDED,
  );
  assert.ok(passed > SEEDED.numRuns / 10);
});

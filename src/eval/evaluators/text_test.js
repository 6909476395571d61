import assert from "node:assert/strict";
import { patternProblem } from "../../support/pattern.ts";
import { rendered } from "./markdown.ts";
import { contains, matches } from "./text.ts";

const raw = String.raw;

Deno.test("a pattern means what its author meant, in Python or in JavaScript", () => {
  const examples = [
    [raw`^\p{Lu}`, "Été", ["été", "p{Lu}"]],
    [raw`^[\p{Lu}]+$`, "ÉTÉ", ["été"]],
    ["[A-Z]{3}-[0-9]+", "ABC-12", ["abc-12"]],
    [raw`^order [A-Z\d]+$`, "ORDER X1", ["order x1"]],
    ["^[^A-Z]+$", "quiet", ["Loud"]],
    ["(?i)^[A-Z]+$", "abc", ["12"]],
    ["^[a-z]+ [Tt]wo$", "One TWO", ["1 two"]],
    [raw`\Aone`, "one\ntwo", ["two\none", "Aone"]],
    [raw`one\Z`, "two\none", ["one\ntwo", "oneZ"]],
    [raw`^a{,2}$`, "aa", ["aaa", "a{,2}"]],
    [raw`(?P<n>\d)\k<n>`, "77", ["78"]],
    [raw`\bcafé\b`, "un café noir", ["cafés"]],
    [raw`\bber\b`, "ber", ["über"]],
    [raw`\b42\b`, "是42个", ["420"]],
    [raw`^\w+$`, "naïve", ["a b"]],
    [raw`^[^\W\d]+$`, "Köln", ["K2"]],
    [raw`^[\w-.]+@[a-c-]+$`, "a-b.c@b-a", ["a@d"]],
    [raw`^.$`, "😀", ["ab"]],
    [raw`{"a": \[1]}`, '{"a": [1]}', ["a"]],
    [raw`a\-b\ c\/d[(|)&&]`, "a-b c/d&", ["a-b c/d"]],
    [raw`a[^]*z`, "a\nz", ["z\na"]],
    ["12 kg", "12\u00a0kg", ["12kg"]],
    ["10–12 kg", "10–12\u00a0kg", ["10 12 kg"]],
    [raw`\P{ASCII}`, "It’s", ["It's"]],
    [raw`^\p{ASCII}*$`, "It's", ["It’s"]],
    [raw`a\r`, "a\r\n", ["a\n"]],
    ["don’t", "don't", ["dont"]],
    [raw`^[\x00-\x7f]*$`, "don't", ["don’t"]],
    ["[“”]", "“a”", ['"a"']],
  ];
  for (const [pattern, match, others] of examples) {
    assert.equal(patternProblem(pattern), undefined, pattern);
    assert.deepEqual([match, ...others].map((text) => matches(text, pattern)), [
      true,
      ...others.map(() => false),
    ], pattern);
  }
});

Deno.test("a class of capitals ignores case where that is asked for", () => {
  assert.ok(matches("abc", "[A-Z]{3}", false));
});

Deno.test("a pattern that JavaScript would read another way is refused", () => {
  for (
    const pattern of [
      raw`\h`,
      raw`\Qa\E`,
      raw`\pL`,
      raw`\1`,
      "[[:alpha:]]",
      "[]a]",
      raw`\[[^]]*\]`,
      "[a-z&&[^e]]",
      "/rain/i",
      "\brain\b",
      "a++",
      "(?x)a",
    ]
  ) {
    assert.equal(typeof patternProblem(pattern), "string", pattern);
  }
});

Deno.test("a search that backtracks without end is stopped, and the next one works", () => {
  assert.throws(() => matches(`${"sentence ".repeat(20)}!`, raw`^(\w+\s?)+$`), /was stopped after 2 s/);
  assert.ok(matches("rain", "rain"));
});

Deno.test("text that reads the same matches the same, and no other does", () => {
  const same = [
    "12\u00a0kg",
    "12\u202fkg",
    "12  kg",
    "12\r\nkg",
    "1\u200b2 k\u00adg",
    "１２ KG",
    "**12** kg",
    "__12__ kg",
    "***12*** kg",
    "`12` kg",
  ];
  for (const text of same) assert.ok(contains(rendered(text), "12 kg", false, "prose"), text);
  for (
    const [text, needle] of [["can’t", "can't"], ["can't", "can’t"], ["−5", "-5"], ["ﬁle", "file"], [
      "a\r\nb",
      "a\nb",
    ]]
  ) {
    assert.ok(contains(text, needle, true, "prose"), text);
  }
  for (
    const [text, needle] of [["10²", "102"], ["2*3*4", "234"], ["a b", "a\nb"], ["a-b", "—"], ['"a"', "“"], [
      "a",
      "\u200b",
    ]]
  ) {
    assert.ok(!contains(rendered(text), needle, false, "prose"), text);
  }
  assert.ok(
    !contains("print(“hi”)", 'print("hi")', true, "code") && !matches("print(“hi”)", '"hi"', true, "code"),
  );
});

import * as fc from "fast-check";

/** Generators of SKILL.md files, near enough to valid that every branch of the parser is met. */

export const SEEDED = {
  seed: Number(Deno.env.get("SEED") ?? 2718),
  numRuns: Number(Deno.env.get("RUNS") ?? 1500),
};

const often = (common, rare, weight = 5) =>
  fc.oneof({ arbitrary: common, weight }, { arbitrary: rare, weight: 1 });
const word = fc.constantFrom(
  "maps",
  "day trips",
  "Use when lost.",
  "1.10",
  "007",
  "1e3",
  "0x1F",
  "true",
  "2024-03-01",
  "é😀",
);
const noise = fc.constantFrom(
  ...[
    ": ",
    ":",
    " #",
    " # why",
    "'",
    "''",
    '"',
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    ", ",
    " ",
    "\t",
    "- ",
    "-",
    "---",
    "?",
    "!",
  ],
  ...[
    "&a ",
    "*a",
    "|",
    ">",
    "@",
    "%",
    "~",
    "null",
    "NULL",
    "tRUE",
    ".5",
    "\u00a0",
    "\u3000",
    "\u2028",
    "\u0085",
    "\n",
    "\n  ",
  ],
);
const text = often(word, fc.array(fc.oneof(word, noise), { maxLength: 4 }).map((parts) => parts.join("")), 3);
const scalar = often(
  text,
  fc.tuple(fc.constantFrom("'", '"'), text).map(([mark, inner]) => mark + inner + mark),
  3,
);
const several = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const indented = (lines, indent) =>
  lines.map((line) => `\n${indent}${line.replaceAll("\n", `\n${indent}`)}`).join("");

const value = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.tuple(scalar, often(fc.constant(""), fc.constant(" # kept"))).map(([a, b]) => ` ${a}${b}`),
  },
  { weight: 1, arbitrary: several(scalar).map((items) => ` [${items.join(", ")}]`) },
  {
    weight: 1,
    arbitrary: fc.tuple(several(scalar), fc.constantFrom("", "  ")).map(([items, indent]) =>
      indented(items.map((item) => `- ${item}`), indent)
    ),
  },
  {
    weight: 1,
    arbitrary: fc.tuple(fc.constantFrom(" >", " |", " >-", " |-", " |+", "", " a"), several(text)).map((
      [head, lines],
    ) => head + indented(lines, "  ")),
  },
);
const key = fc.constantFrom(
  "version",
  "author",
  "tags",
  "hosts",
  "license",
  "argument-hint",
  "owner",
  "allowed-tools",
  "True",
);
const entry = fc.tuple(key, value).map(([key, value]) => `${key}:${value}`);
const metadata = fc.tuple(several(entry), fc.constantFrom("  ", "    ")).map(([entries, indent]) =>
  `metadata:${indented(entries, indent)}`
);
const extra = often(
  fc.oneof(entry, entry, metadata),
  fc.constantFrom("", "# a remark", "metadata:", "metadata: {a: b}", "  stray"),
);

export const skillFileText = fc.record({
  above: often(fc.constant(""), fc.constantFrom("\n", "<!-- x -->\n"), 15),
  description: value,
  extras: fc.array(extra, { maxLength: 3 }),
  lineEnd: fc.constantFrom("\n", "\r\n"),
}).map(({ above, description, extras, lineEnd }) =>
  [
    `${above}---`,
    "name: hike",
    `description:${description}`,
    ...extras,
    "---",
    "",
    "Walk.  ",
    "---",
    "a: b",
    "",
  ]
    .join("\n").replaceAll("\n", lineEnd)
);

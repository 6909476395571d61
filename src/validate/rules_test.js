import assert from "node:assert/strict";
import { relative } from "node:path";
import { skillText, workspace } from "../../tests/support/cli.js";
import { BUILT_IN_TOOLS } from "../tools/builtin/names.ts";
import { createToolbox } from "../tools/toolbox.ts";
import { RULES } from "./rules/all.ts";
import { validate } from "./validate.ts";

const ABOUT = "Plans a hike. Use when the user asks for a route.";
const HIKE = skillText("hike", ABOUT);
const keys = (text) => skillText("hike", ABOUT, "Walk.\n", text);
const body = (text, files = {}) => ({ "SKILL.md": skillText("hike", ABOUT, `${text}\n`), ...files });
const other = (name, extra = "", about = `Use for ${name} alone.`) => skillText(name, about, "Go.\n", extra);
const tool = (name, properties, description = "Measures a route.") =>
  body("Go.", {
    "tools.ts": `export default [\n${
      JSON.stringify({ name, description, parameters: { type: "object", properties } }).slice(0, -1)
    }, run() {} }];`,
  });
const dataset = (evaluator, files = {}) =>
  body("Go.", {
    "evals/a.yaml": `cases:\n  - inputs: Hi\n    evaluators:\n      - ${evaluator}\n`,
    ...files,
  });
const REPOSITORY = Object.fromEntries(
  [".git/HEAD", ".github/ci.yml", "AGENTS.md", "docs/specs/upkeep.md"].map((path) => [`../../${path}`, ""]),
);
// Assembled, so that no scanner takes this file for a leak.
const TOKEN = "gh" + "p_" + "q7Lm2Xc9Rt4V".repeat(3);

/** A SKILL.md or a skill's files, the findings expected, and what the first one must say. */
const CASES = [
  [HIKE, []],
  [new Uint8Array([0xff, 0xfe, 45, 0]), ["unreadable 1:1"], /UTF-8/],
  [keys("a: &a [*a]\n"), ["front-matter-limit 1:1"]],
  ["# Hike\n", ["front-matter 1:1"]],
  ["---\nname: hike\n", ["front-matter 1:1"], /closing/],
  [`<!-- x -->\n${HIKE}`, ["text-above-front-matter 1:1"]],
  [skillText("hike", "Use when: lost."), ["invalid-yaml 3:22"], /A colon.*description: "…"/],
  [skillText("hike", "Use for these:"), ["invalid-yaml 3:27"], /A colon/],
  [skillText("hike", "[TODO: say when]"), ["field-type 3:1"], /Put the text in quotes/],
  [keys("license: MIT\nlicense: ISC\n"), ["duplicate-key 5:1"]],
  [{ "skill.md": HIKE }, ["file-name skill.md:1:1"]],
  [`\ufeff${HIKE}`, ["byte-order-mark 1:1"]],
  [`---\ndescription: ${ABOUT}\n---\nGo.`, ["name-missing 1:1"]],
  [skillText("h".repeat(65), ABOUT), ["name-length 2:7", "name-folder 2:7"]],
  [skillText("Day_Hike", ABOUT), ["name-format 2:7", "name-folder 2:7"], /Use "hike", the folder's name/],
  [skillText("прогулка", ABOUT), ["name-folder 2:7"]],
  ["---\nname: hike\n---\nGo.", ["description-missing 1:1"]],
  [skillText("hike", `Use when ${"😀".repeat(1015)}`), []],
  [skillText("hike", `Use when ${"😀".repeat(1016)}`), ["description-length 3:14"], /1025/],
  [skillText("hike", "Use when 😀 in #trails"), ["description-cut 3:28"], /#trails/],
  [skillText("hike", "Use when lost. # keep short"), []],
  [skillText("hike", "Plans a hike in the hills."), ["description-when 3:14"]],
  [skillText("hike", "Plant eine Wanderung, sobald jemand nach einer schönen Strecke fragt."), []],
  [keys("allowed-tools: [Read]\n"), ["field-type 4:1"], /spaces/],
  [keys("metadata:\n  version: 1.10\n"), ["metadata-type 5:3"], /"1.10"/],
  [keys("metadata: text\n"), ["metadata-type 4:1"]],
  [keys(`compatibility: ${"x".repeat(501)}\n`), ["compatibility-length 4:16"]],
  [keys("tags: maps\n"), ["extension-key 4:1"]],
  [keys("context: fork\n"), ["runtime-key 4:1"], /Claude Code/],
  [keys("licence: MIT\n"), ["unknown-key 4:1"], /Did you mean "license"/],
  [keys("metadata:\n  requires-skills: swim\n"), ["unknown-key 5:3"], /Did you mean "requires_skills"/],
  [keys("metadata:\n  User_Invocable: no\n"), ["unknown-key 5:3"], /Did you mean "user-invocable"/],
  [keys("metadata:\n  requires: git\n  related_skills: swim\n  host: a\n  when_to_use: Lost.\n"), []],
  [keys("type: x\n"), ["unknown-key 4:1"], /under `metadata`/],
  [body("Step.\n".repeat(501)), ["body-length 4:1"]],
  [body(""), ["body-empty 4:1"]],
  [
    body("See [a](map.md) and [b](map.md#x).", { "maps.md": "" }),
    ["broken-link 6:9"],
    /Did you mean "maps.md"/,
  ],
  [body("a | b\n--|--\nc | ![d](e.png)\n\n[f]: g.md"), ["broken-link 8:10", "broken-link 10:6"]],
  [body("[a](references/a.md)", { "references/a.md": "\n[b](b.md)" }), ["broken-link references/a.md:2:5"]],
  [
    body(
      "`[a](b.md)` <!-- [a](b.md) --> [a](url) [a]({x}.md) [a](https://x.example/b.md)\n\n~~~\n\n[a](b.md)\n~~~",
    ),
    [],
  ],
  [
    body("[a](<x y.md>) [a](x%20y.md#z) [a](x\\_(1).md) [a]({baseDir}/d) [a](d/)", {
      "x y.md": "",
      "x_(1).md": "",
      "d/e": "",
    }),
    [],
  ],
  [
    body("[a](references/Map.md)", { "references/map.md": "" }),
    ["link-case 6:5"],
    /Write references\/map.md/,
  ],
  [body("[a](d\\map.md)", { "d/map.md": "" }), ["link-case 6:5"], /Write d\/map.md/],
  [body("[a](../../notes.md) [b](/Users/kim/a.md)", { "../../notes.md": "" }), [
    "link-outside 6:5",
    "link-outside 6:25",
  ]],
  [body("[a](leak.md)", { "../../notes.md": "", "leak.md": { link: "../../notes.md" } }), [
    "link-outside 6:5",
  ]],
  [{ "SKILL.md": { link: "../../hike.md" }, "../../hike.md": `${HIKE}[a](gone.md)` }, ["broken-link 7:5"]],
  [body("[a](../swim/SKILL.md)", { "../swim/SKILL.md": other("swim") }), ["link-to-skill 6:5"]],
  // Source: c3lew/Skills#46.
  [
    body("See references/rules.md.", { ...REPOSITORY, "references/rules.md": "See `docs/specs/upkeep.md`." }),
    ["mentioned-outside references/rules.md:1:6"],
    /^docs\/specs\/upkeep.md is outside the skill/,
  ],
  [body("See `../../docs/specs/upkeep.md`, or `./docs/specs/upkeep.md`.", REPOSITORY), [
    "mentioned-outside 6:6",
  ]],
  [body("Write `out/report.md` in `docs/specs`. Edit `./AGENTS.md` and `.github/ci.yml`.", REPOSITORY), []],
  [
    body("See `docs/specs/upkeep.md`, or `skills/hike/SKILL.md`.", {
      ...REPOSITORY,
      "docs/specs/upkeep.md": "",
    }),
    [],
  ],
  [body("See [`docs/specs/upkeep.md`](https://example.com/upkeep.md).", REPOSITORY), []],
  [body("Go.", { ...REPOSITORY, "assets/form.md": "See `docs/specs/upkeep.md`." }), []],
  [body("Run `scripts/rout.py`.", { "scripts/route.py": "" }), ["missing-script 6:6"], /scripts\/route.py/],
  [body("Try `python scripts/script_name.py --help`."), []],
  [body("steps:\n  - run: python scripts/ship.py"), ["mentioned-script 7:17"]],
  [body("To ship, run: python scripts/ship.py"), ["missing-script 6:22"]],
  [body("- To check - run: python scripts/ship.py"), ["missing-script 6:26"]],
  [body("Run `python3 -u scripts/a.py`.\nnpx tsx scripts/b.ts"), [
    "missing-script 6:17",
    "missing-script 7:9",
  ]],
  ...["resample", "counterexamples", "sample-size", "two_sample_tests", "templated"].map((name) => [
    body("See references/.", { [`references/${name}.md`]: "[a](gone.md)" }),
    [`broken-link references/${name}.md:1:5`],
  ]),
  ...["report-template", "EXAMPLE_1", "prTemplate", "samples/a"].map((name) => [
    body("See references/.", { [`references/${name}.md`]: "[a](gone.md)" }),
    [],
  ]),
  ...[
    ["a.py", 'x = 1\nname = input("Name? ")\ninput()', "2:8"],
    ["a.py", "import getpass\r\nkey = getpass.getpass()", "2:7"],
    ["a.sh", '# Don\'t\nread -r -p "Sure? " answer', "2:1"],
    ["a.mjs", 'await rl.question("Name? ");', "1:7"],
    ["a.ps1", "$name = Read-Host", "1:9"],
    [
      "a.py",
      '"""Calls input()."""\nprint("2 input(s)")  # input()\nform.input()\nread_input()\ndef input(): 0',
    ],
    ["a.py", "if sys.stdin.isatty(): input()"],
    ["a.sh", "while read -r line; do :; done"],
  ].map(([name, text, place]) => [
    body("Go.", { [`scripts/${name}`]: text }),
    place ? [`interactive-script scripts/${name}:${place}`] : [],
  ]),
  [body("Read /Users/maria/maps.csv and /Users/maria/b."), ["home-path 6:6"], /\/Users\/maria is one/],
  [body("Go.", { "scripts/a.py": 'open("/home/kofi/a")' }), ["home-path scripts/a.py:1:7"]],
  [body("Read C:\\Users\\Li\\a or D:/Users/omar/b."), ["home-path 6:6", "home-path 6:23"]],
  [body("See [it](/Users/maria/a.md)."), ["link-outside 6:10"]],
  [body("/home/user/a /Users/<you>/a /home/$USER/a ~/a https://x.org/home/maria/a /home/runner/work"), []],
  [body("Go.", { "references/a.json": "{}", "scripts/a.py": 'open(HERE / "references" / "a.json")' }), []],
  [body("Go.", { "references/a.md": "", "scripts/test_a.py": "references/a.md" }), [
    "unused-reference references/a.md:1:1",
  ]],
  [body("Their repository has scripts/ci/build.sh."), ["mentioned-script 6:22"]],
  [body("Run scripts/own.sh or lib/scripts/a.py.", { "../../scripts/own.sh": "" }), []],
  [body("See references/a.md.", { "references/a.md": "", "references/b.md": "" }), [
    "unused-reference references/b.md:1:1",
  ]],
  [body("See references/data.md.", { "references/data.md": "", "references/a.md": "" }), [
    "unused-reference references/a.md:1:1",
  ]],
  [
    body("Read `references/map.md` or {baseDir}/references/b.md, then references/map.md.", {
      "references/maps.md": "",
    }),
    ["mentioned-reference 6:7", "mentioned-reference 6:39", "unused-reference references/maps.md:1:1"],
    /Did you mean "references\/maps.md"/,
  ],
  [body("[`references/a.md`](references/a.md), swim/references/b.md, references/c.md.j2"), [
    "broken-link 6:21",
  ]],
  [body("Read references/<region>.md.", { "references/alps.md": "" }), []],
  [body("See a.md.", { "references/a.md": "See b.md.", "references/b.md": "" }), [
    "reference-depth references/b.md:1:1",
  ]],
  [body("Go.", { "run.sh": `\nKEY=${TOKEN}` }), ["credential run.sh:2:5"], /GitHub/],
  [
    body(
      `ghp_${"x".repeat(36)} AKIAIOSFODNN7EXAMPLE task-${"a1".repeat(20)} -----BEGIN PRIVATE KEY-----\n...`,
    ),
    [],
  ],
  [body(`Example: AIza${"SyA1B2C3D4E5F6G7H8I9J0K1L2M3N4O5P6Q"}`), []],
  [body(`"a\\n${TOKEN}"\n?t%3D${TOKEN}`), ["credential 6:5", "credential 7:6"]],
  [skillText("hike", `\0 ${ABOUT}`, TOKEN), ["credential 6:1"]],
  [body(`Example: ${TOKEN}`), ["credential 6:10"]],
  [
    body("a\u202eb\u200b\nc\u{e0041}\u{e0042}"),
    ["invisible-character 6:2", "invisible-character 7:2"],
    /U\+202E/,
  ],
  [
    body("👩\u200d🚒 ❤️\u200d🔥 می\u200cخواهم 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}", {
      "a.csv": "\ufeffa",
    }),
    [],
  ],
  [body("Go.", { "big.txt": "x".repeat(2 ** 22 + 1), "a.dat": `\0${TOKEN}` }), [
    "credential a.dat:1:1",
    "unchecked-file big.txt:1:1",
  ]],
  [body("Go.", { "../swim/SKILL.md.txt": other("swim"), "../ski/SKILLS.md": other("ski") }), [
    "stray-skill ../ski/SKILLS.md:1:1",
    "stray-skill ../swim/SKILL.md.txt:1:1",
  ], /Rename it to SKILL.md/],
  [body("Go.", { "../swim.md": other("swim") }), ["stray-skill ../swim.md:1:1"], /folder of its own/],
  [body("Go.", { "../README.md": "# Skills", "../../SKILLS.md": "A list.", "SKILL.md.txt": HIKE }), []],
  [body("Go.", { "../z/hike/SKILL.md": HIKE }), ["duplicate-name ../z/hike/SKILL.md:2:7"]],
  [body("Go.", { "../../.claude/skills/hike/SKILL.md": HIKE }), [
    "shadowed-name ../../.claude/skills/hike/SKILL.md:2:7",
  ]],
  [{ "SKILL.md": HIKE, "../../.claude/skills/hike/SKILL.md": HIKE }, []],
  [keys("metadata:\n  requires_skills: swim\n"), ["missing-dependency 5:20"]],
  [
    {
      "SKILL.md": keys("metadata:\n  requires_skills: swim\n"),
      "../swim/SKILL.md": other("swim", "metadata:\n  requires_skills: hike\n"),
    },
    ["dependency-cycle 5:20"],
    /hike → swim → hike/,
  ],
  [body("Go.", { "../walk/SKILL.md": other("walk", "", ABOUT) }), ["same-description ../walk/SKILL.md:3:14"]],
  [body("Go.", { "../walk/SKILL.md": other("walk", "", ABOUT.replace("hike", "walk")) }), [
    "similar-description ../walk/SKILL.md:3:14",
  ]],
  [keys("metadata:\n  tools: http_gett, read_file, kubectl\n"), ["unknown-tool 5:10"], /"http_get"/],
  [body("Go.", { "tools.ts": "export default 3;" }), ["tool-load tools.ts:1:1"]],
  [
    body("Go.", { "tools.ts": 'export default [{\n  a: "😀" b: 2 }];' }),
    ["tool-load tools.ts:2:10"],
    /expected ","/,
  ],
  [body("Go.", { "tools.ts": 'import "./lib/a.ts";', "lib/a.ts": "\r\nlet a = ;" }), [
    "tool-load lib/a.ts:2:9",
  ]],
  [tool("measure route", {}), ["tool-load tools.ts:1:1"], /"measure route".*letters, digits/],
  [
    tool("measure_route", { km: { type: "float", description: "Length." } }),
    ["tool-schema tools.ts:2:9"],
    /"float"/,
  ],
  [tool("run", {}), ["tool-name tools.ts:2:9"]],
  [tool("measure_route", { km: { type: "number" } }), ["tool-description tools.ts:2:9"], /km/],
  [tool("measure_route", Object.fromEntries([..."abcdefghi"].map((key) => [key, { enum: [1] }]))), [
    "tool-parameter-count tools.ts:2:9",
  ]],
  [
    body("Go.", {
      "evals/a.yaml": "cases:\n  - inputs: Hi\n    evaluators:\n      - SkillWasLoaded: hiek\n",
    }),
    ["dataset evals/a.yaml:4:25"],
  ],
  [
    body("Go.", { "evals/evals.json": '[{"prompt": "Far?", "assertions": [{"type": "sql_rows"}]}]' }),
    ["dataset-unsupported evals/evals.json:1:36"],
    /"sql_rows"/,
  ],
  [dataset("ToolNotCalled: read_fiel"), ["dataset-tool evals/a.yaml:4:24"], /Did you mean "read_file"/],
  [
    dataset("TrajectoryMatch: [load_skill_tool, measure_rout]", tool("measure_route", {})),
    ["dataset-tool evals/a.yaml:4:44"],
    /Did you mean "measure_route"/,
  ],
  [dataset("ToolCorrectness: { expected_tools: [read_files, web_search] }", tool("read_files", {})), [
    "dataset-doubt evals/a.yaml:4:57",
  ], /no tool "web_search"|built-in tool/],
  [dataset("ResponseContains: issue #7"), ["dataset evals/a.yaml:4:33"], /"issue #7"/],
  [dataset("ResponseContains: issue #top"), ["dataset-doubt evals/a.yaml:4:33"], /"issue #top"/],
  [dataset("SkillWasLoaded: weather"), ["dataset-skill evals/a.yaml:4:25"], /--include-skills bundled/],
  [dataset("SkillWasLoaded: weather", { "SKILL.md": keys("metadata:\n  requires_skills: weather\n") }), []],
];

async function findingsFor(content) {
  const files = typeof content === "string" || content instanceof Uint8Array
    ? { "SKILL.md": content }
    : content;
  using space = workspace(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`skills/hike/${path}`, text])),
  );
  const { findings } = await validate(["."], { workingFolder: space.folder, runTools: true });
  return findings.map((finding) => ({ ...finding, file: relative(space.path("skills/hike"), finding.file) }));
}

for (const [index, [content, expected, wording]] of CASES.entries()) {
  Deno.test(`case ${index + 1} gives ${expected.join(", ") || "no finding"}`, async () => {
    const findings = await findingsFor(content);
    const found = findings.map(({ rule, file, line, column }) =>
      `${rule} ${file === "SKILL.md" ? "" : `${file}:`}${line}:${column}`
    );
    assert.deepEqual(found, expected);
    if (wording) assert.match(`${findings[0].message} ${findings[0].hint}`, wording);
  });
}

/** What a range or an edit covers in `text`, as offsets in code points. */
function offsetsIn(text, ...positions) {
  const lines = text.split("\n").map((line) => [...line].length + 1);
  return positions.map(({ line, column }) => lines.slice(0, line - 1).reduce((a, b) => a + b, column - 1));
}

async function findingsIn(files) {
  using space = workspace(files);
  return (await validate(["."], { workingFolder: space.folder })).findings
    .map((finding) => ({ ...finding, file: relative(space.folder, finding.file).replaceAll("\\", "/") }));
}

Deno.test("a reference is used if an agent, a command or a hook of the plugin names it", async () => {
  const references = Object.fromEntries(["a", "b", "c", "d", "e", "f"].map((name) => [
    `skills/hike/references/${name}.md`,
    name === "a" ? "Then b.md." : "",
  ]));
  const findings = await findingsIn({
    ...references,
    "skills/hike/SKILL.md": HIKE,
    "agents/scout.md": "Read {baseDir}/references/a.md, and skills/swim/references/e.md.",
    "commands/plan/go.md": "Read c.md of the hike skill.",
    "hooks/start.sh": 'cat "${CLAUDE_PLUGIN_ROOT}/skills/hike/references/d.md"',
    "README.md": "references/f.md",
  });
  assert.deepEqual(findings.map(({ rule, file }) => `${rule} ${file}`), [
    "unused-reference skills/hike/references/e.md",
    "unused-reference skills/hike/references/f.md",
  ]);
});

Deno.test("the hints about a name agree, and keep the name or the folder if it is valid", async () => {
  const cases = [
    ["hike", "H".repeat(65), `Use "hike", the folder's name.`],
    ["My Hike", "walk", 'Rename the folder to "walk".'],
    ["My Hike", "Day_Hike", 'Use "day-hike", for the folder too.'],
    ["hike", "walk", "Rename one to match the other."],
  ];
  for (const [folder, name, hint] of cases) {
    const findings = await findingsIn({ [`${folder}/SKILL.md`]: skillText(name, ABOUT) });
    assert.deepEqual(new Set(findings.map(({ hint }) => hint)), new Set([hint]));
  }
});

Deno.test("a finding's range covers what is wrong", async () => {
  const text = skillText(
    "Hike",
    ABOUT,
    `🥾 See [it](gone.md), a\u200bb and ${TOKEN} here.\n`,
    "colour: red\n",
  );
  const covered = (await findingsFor(text)).map((finding) =>
    [...text].slice(...offsetsIn(text, finding, finding.end)).join("")
  );
  assert.deepEqual(covered, ["Hike", "Hike", "colour: red", "gone.md", "\u200b", TOKEN]);
});

Deno.test("a finding's edits fix it, and never show a credential", async () => {
  const text = skillText("hike", ABOUT, "Go.\n", "version: 1.10\n");
  const [{ edits }] = await findingsFor(text);
  const fixed = [...text];
  for (const edit of edits.toReversed()) {
    const [start, end] = offsetsIn(text, edit.start, edit.end);
    fixed.splice(start, end - start, edit.text);
  }
  assert.equal(fixed.join(""), skillText("hike", ABOUT, "Go.\n", 'metadata:\n  version: "1.10"\n'));
  const findings = await findingsFor(skillText("hike", ABOUT, "Go.\n", `version: ${TOKEN}\n`));
  assert.deepEqual(findings.map(({ fixable, edits }) => [fixable, edits]), [[true, []], [false, []]]);
});

Deno.test("a credential is found after a look-alike that runs into it", async () => {
  const findings = await findingsFor(body(`task-proj-${"a1".repeat(16)}-${TOKEN}`));
  assert.deepEqual(findings.map(({ rule, column }) => [rule, column]), [["credential", 44]]);
});

Deno.test("a flood of one finding is cut short, and says so", async () => {
  const findings = await findingsFor(body("a\u200b\n".repeat(300)));
  assert.equal(findings.length, 100);
  assert.match(findings.at(-1).hint, /not listed/);
});

Deno.test("every rule has a case, but those of targets, audits and archives, which have their own", () => {
  const covered = new Set(CASES.flatMap(([, expected]) => expected.map((finding) => finding.split(" ")[0])));
  assert.deepEqual(
    [...covered].sort(),
    RULES.map(({ id }) => id).filter((id) => !/^(target|audit|archive)-/.test(id)).sort(),
  );
});

Deno.test("each kind of credential is found", async () => {
  const random = (length) => "q7Lm2Xc9Rt4V".repeat(9).slice(0, length);
  const lengths = {
    "AIza": 35,
    ...Object.fromEntries([..."pousr"].map((kind) => [`gh${kind}_`, 36])),
    "github_pat_": 82,
    "glpat-": 20,
    "sk-": 48,
    "sk-proj-": 60,
    "sk-or-v1-": 64,
    "nvapi-": 64,
    "hf_": 34,
    "npm_": 36,
    "xoxb-1234567890-": 24,
    "sk_live_": 24,
  };
  const secrets = Object.entries(lengths).map(([prefix, length]) => prefix + random(length));
  secrets.push(...["AK", "AS"].map((start) => `${start}IA${random(16).toUpperCase()}`));
  secrets.push(`-----BEGIN RSA ${"PRIVATE"} KEY-----\n${random(64)}`);
  for (const secret of secrets) {
    assert.deepEqual(
      (await findingsFor(body(`Use ${secret}`))).map(({ rule }) => rule),
      ["credential"],
      secret,
    );
  }
});

Deno.test("the tools that a skill may name are the toolbox's and the loop's", async () => {
  const toolbox = createToolbox({
    registry: () => undefined,
    workingFolder: Deno.cwd(),
    grants: { hosts: [] },
    env: {},
  });
  assert.deepEqual(BUILT_IN_TOOLS.filter((name) => !toolbox.find(name)), [
    "load_skill",
    "search_skills",
    "search_tools",
    "delegate",
  ]);
  await toolbox.close();
});

Deno.test("a skill that is installed in its repository may name that repository's files", async () => {
  const text = skillText("hike", ABOUT, "See `docs/a.md`.\n");
  using space = workspace({ ".git/HEAD": "", "docs/a.md": "" });
  for (const [folder, rules] of [[".claude/skills/hike", []], ["skills/hike", ["mentioned-outside"]]]) {
    space.write({ [`${folder}/SKILL.md`]: text });
    const { findings } = await validate([space.path(folder)], { workingFolder: space.folder });
    assert.deepEqual(findings.map(({ rule }) => rule), rules);
  }
});

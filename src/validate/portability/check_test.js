import assert from "node:assert/strict";
import { relative } from "node:path";
import { below, markOf, oddSkill } from "../../../scripts/runtimes/odd_skills.ts";
import { skillText, workspace } from "../../../tests/support/cli.js";
import { QUIRKS } from "../../runtimes/quirks.ts";
import { RUNTIME_NAMES, RUNTIMES } from "../../runtimes/table.ts";
import { targets as group } from "../rules/targets.ts";
import { validate } from "../validate.ts";

const ABOUT = "Plans a hike. Use when the user asks for a route.";
const HIKE = skillText("hike", ABOUT);
const [CLAUDE, AGENTS] = [".claude/skills/hike", ".agents/skills/hike"];
const at = (folder, text, files = {}) => below(folder, { "SKILL.md": text, ...files });
const keys = (text, folder = CLAUDE) => at(folder, skillText("hike", ABOUT, "Walk.\n", text));
const body = (text, extra = "") => at(CLAUDE, skillText("hike", ABOUT, text, extra));
const settings = (text, extra = "") => ({ ...keys(extra, AGENTS), [`${AGENTS}/agents/openai.yaml`]: text });
const many = (count, folder, extra, prefix = "s") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [
    `${folder}/${prefix}${n}/SKILL.md`,
    skillText(`${prefix}${n}`, `Use for ${n} `.padEnd(300, "x"), "Go.\n", extra),
  ]));
const NAMES = "target-names-only 1:1";
const HIDING = "policy:\n  allow_implicit_invocation: false\n";
const HOOKS =
  "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: ls\n";

/** The targets, the files, the findings of their rules, and what the last must say. */
const CASES = [
  ["claude opencode claude-api", at(CLAUDE, HIKE), []],
  ["codex", at(AGENTS, HIKE), [NAMES]],
  [
    "claude gemini pi",
    at("skills/hike", HIKE),
    ["target-install 1:1"],
    /^Claude Code, Gemini CLI and pi .*For Claude Code: .*\.claude/,
  ],
  [
    "gemini",
    many(3, ".claude/skills"),
    ["target-folder 1:1"],
    /not look in \.claude\/skills\. This holds for 2 more/,
  ],
  ["gemini", { ...at(CLAUDE, HIKE), [AGENTS]: { link: `../../${CLAUDE}` } }, []],
  ["claude", { ...at("skills/out/hike", HIKE), [CLAUDE]: { link: "../../skills/out/hike" } }, []],
  ["claude", at("skills/out/hike", HIKE), ["target-install 1:1", "target-folder 1:1"], /subfolder/],
  ["claude", { ...at("skills/out/hike", HIKE), ".claude/skills": { link: "../skills" } }, [
    "target-dropped 1:1",
  ]],
  ["claude", { ...at(CLAUDE, HIKE), ...at(".claude/skills/old/hike", HIKE) }, ["target-dropped 1:1"]],
  ["pi", at(AGENTS, skillText("hike", "Use when: lost.")), ["target-dropped 3:22"], /unquoted colon/],

  ["claude", keys("context: frok\n"), ["target-value 4:10"], /"context".*fork/],
  ["claude", keys("hooks: 7\n"), ["target-value 4:8"]],
  [
    "claude",
    keys(`context: fork\nagent: Plan\neffort: max\nuser-invocable: no\npaths: ["*.md"]\nmodel:\n${HOOKS}`),
    [],
  ],
  ["claude", keys(HOOKS.replace("type: command", "type: shell")), ["target-value 8:9"], /hooks\.0"/],
  ["claude", keys("hooks:\n  Stop:\n    - command: ls\n"), ["target-value 6:5"]],
  ["claude", keys("argument-hint: [a] [b]\nshell: zsh\n"), ["target-value 5:8"]],
  ["claude", keys("allowed-tools: Bash(git *x)\neffort: huge\n"), ["target-value 5:9"]],
  ["claude", keys("allowed-tools:\n  Bash: git *x\n"), ["target-value 5:3"]],
  ["claude", keys("x: &a fork\ncontext: *a\n"), []],
  ["claude", keys("disable-model-invocation: maybe\n"), ["target-value 4:27"]],
  ["claude", keys("agent: Plan\n"), ["target-ignored 4:1"], /context: fork/],
  ["claude", keys("metadata:\n  when_to_use: Lost.\n"), ["target-ignored 5:3"], /out of `metadata`/],
  [
    "gemini pi",
    keys("context: frok\n", AGENTS),
    ["target-ignored 4:1"],
    /^Gemini CLI and pi would ignore "context"/,
  ],
  ["pi", at(AGENTS, HIKE, { "tools.ts": "export default [];" }), ["target-ignored tools.ts:1:1"]],

  ["codex", settings("interface: [\n"), [NAMES, "target-value agents/openai.yaml:2:1"], /not valid YAML/],
  ["codex", settings("- a\n"), [NAMES, "target-value agents/openai.yaml:1:1"], /key: value/],
  ["codex", settings(HIDING.replace("false", '"false"')), [NAMES, "target-value agents/openai.yaml:2:30"]],
  [
    "codex",
    settings("polcy: {}\n"),
    [NAMES, "target-value agents/openai.yaml:1:1"],
    /Did you mean "policy"/,
  ],
  ["codex", settings("\ufeffinterface:\r\n  display_name: 2048\r\n  brand_color:\r\npolicy:\r\n"), [NAMES]],
  ["codex", settings(""), [NAMES]],
  ["gemini", settings("interface: [\n"), []],

  ["claude", keys("disable-model-invocation: true\n"), []],
  [
    "codex",
    keys("disable-model-invocation: true\n", AGENTS),
    [NAMES, "target-invocation 4:1"],
    /allow_implicit/,
  ],
  ["codex pi", settings(HIDING, "disable-model-invocation: true\n"), []],
  ["pi", settings(HIDING), ["target-invocation 1:1"], /disable-model-invocation: true/],
  ["claude", keys("metadata:\n  disable-model-invocation: true\n"), ["target-invocation 5:3"]],

  ["codex", at(AGENTS, skillText("hike", "x".repeat(1024))), [NAMES]],
  [
    "codex",
    at(AGENTS, skillText("hike", "x".repeat(1025))),
    [NAMES, "target-description 3:14"],
    /1025 .* 1024/,
  ],
  ["claude", keys(`when_to_use: ${"x".repeat(1500)}\n`), ["target-description 3:14"], /to 1536/],
  ["claude", many(60, ".claude/skills"), []],
  ["claude opencode", many(90, ".claude/skills"), ["target-list 1:1"], /^Claude Code would not fit.*89 more/],
  ["claude", many(90, ".claude/skills", "disable-model-invocation: true\n"), []],

  [
    "claude opencode",
    body("It costs $5.\n\n```sh\nawk '{print $1}'\n```\n"),
    ["target-argument 9:13"],
    /^Claude Code would/,
  ],
  ["claude", body("Run `echo $2`, not `echo ${2} $20 \\$2`.\n"), ["target-argument 6:11"]],
  ["claude", body("Run `gh issue view $0`.\n", "argument-hint: issue\n"), []],

  [
    "claude-api",
    at(CLAUDE, skillText("hike", "Use for <a> tags.")),
    ["target-dropped 3:14"],
    /angle bracket/,
  ],
  ["claude-api", at(CLAUDE, skillText("claude-hike", ABOUT)), ["target-dropped 2:7"], /reserved/],
  ["claude-api", at(CLAUDE, skillText("прогулка", ABOUT)), ["target-dropped 2:7"], /ASCII/],
  ["claude-api", keys("license: MIT\nversion: 1\n"), ["target-dropped 5:1"], /"version"/],
  ["claude-api", at(CLAUDE, skillText("hike", ">\n  Use when lost.")), []],

  ["pi", at(AGENTS, skillText("hike", ABOUT, "Do $ARGUMENTS.\n!`ls`\n")), [
    "target-ignored 6:4",
    "target-ignored 7:1",
  ]],
  ["claude pi", { ...keys("disable-model-invocation: yes\n"), [AGENTS]: { link: `../../${CLAUDE}` } }, [
    "target-invocation 4:1",
  ], /^pi/],
  ["claude", keys(HOOKS.replace("command: ls", "comand: ls")), ["target-value 8:9"]],
  ["claude", keys(HOOKS.replace("PreToolUse", "PreTooluse")), ["target-value 5:3"], /"PreToolUse"/],
  ["claude", keys("x: &a frok\ncontext: *a\n"), ["target-value 5:10"]],
  ["claude", keys("hooks:\n  !!merge <<: 1\n"), ["target-value 5:15"]],
  ["codex", { ...at(AGENTS, HIKE), [`${AGENTS}/agents/openai.yml`]: HIDING }, [
    NAMES,
    "target-value agents/openai.yml:1:1",
  ]],
  ["codex", { ...many(40, ".agents/skills"), ...many(40, ".codex/skills") }, [NAMES]],
  ["codex", { ...many(40, ".agents/skills"), ...many(40, ".codex/skills", "", "t") }, [
    NAMES,
    "target-list 1:1",
  ]],
  ["gemini", { ...at(CLAUDE, HIKE), ".agents/skills/walk": { link: `../../${CLAUDE}` } }, []],
  ["gemini", { ...at(CLAUDE, HIKE), ...at(AGENTS, skillText("hike", "Use for maps.")) }, [
    "target-folder 1:1",
  ]],
  ["claude", { "skills/me/hike/.git/HEAD": "", ...at("skills/me/hike", HIKE) }, ["target-install 1:1"]],
  ["claude", {
    ".claude-plugin/plugin.json": '{"skills": ["./skills/out/"]}',
    ...at("skills/out/hike", HIKE),
  }, ["target-install 1:1"]],
];

async function check(targets, files, rules) {
  using space = workspace(files);
  const { findings, portability } = await validate(["."], { workingFolder: space.folder, targets, rules });
  const own = findings.filter(({ rule }) => rule.startsWith("target-"));
  return {
    portability,
    findings: own.map((item) => ({ ...item, file: relative(space.path(AGENTS), item.file) })),
  };
}

for (const [index, [targets, files, expected, wording]] of CASES.entries()) {
  Deno.test(`case ${index + 1} gives ${targets}: ${expected.join(", ") || "no finding"}`, async () => {
    const { findings } = await check(targets.split(" "), files);
    const found = findings.map(({ rule, file, line, column }) =>
      `${rule} ${file.endsWith("SKILL.md") ? "" : `${file}:`}${line}:${column}`
    );
    assert.deepEqual(found, expected);
    if (wording) assert.match(`${findings.at(-1).message} ${findings.at(-1).hint}`, wording);
  });
}

Deno.test("every rule of targets has a case, and none applies unasked", async () => {
  const covered = new Set(
    CASES.flatMap(([, , expected]) => expected.map((finding) => finding.split(" ")[0])),
  );
  assert.deepEqual([...covered].sort(), group.rules.map(({ id }) => id).sort());
  assert.deepEqual(await check(undefined, keys("context: frok\n")), { findings: [], portability: undefined });
});

Deno.test("a rule that is off for one skill still holds for the others of its folder", async () => {
  const rules = { ignores: () => false, levelOf: (_, file) => /s0.SKILL/.test(file) ? "off" : undefined };
  const { findings } = await check(["gemini"], many(3, ".claude/skills"), rules);
  assert.deepEqual(findings.map(({ message }) => /for 1 more skill/.test(message)), [true]);
});

Deno.test("the table shows no credential, and no unread skill as fine", async () => {
  const token = "gh" + "p_" + "q7Lm2Xc9Rt4V".repeat(3);
  const files = { ...settings(`${token}: 1\n`), ".agents/skills/old/SKILL.md": new Uint8Array([45, 0xe9]) };
  const [hike, old] = (await check(["codex"], files)).portability.map(({ differences }) => differences.codex);
  assert.deepEqual([hike.length, hike[0].includes("q7Lm2Xc9"), old], [1, false, ["not checked"]]);
});

for (const name of RUNTIME_NAMES) {
  Deno.test(`each odd skill is judged as ${name} was measured to treat it`, async () => {
    const { folders, drops, hidesDescription } = RUNTIMES[name];
    for (const quirk of Object.keys(QUIRKS)) {
      using space = workspace(below(folders[0], oddSkill(quirk)));
      const { portability } = await validate([folders[0]], { workingFolder: space.folder, targets: [name] });
      const briefs = portability.find(({ file }) => file.includes(markOf(quirk))).differences[name];
      assert.deepEqual(
        [quirk, briefs.includes("left out"), briefs.includes("no description")],
        [quirk, drops.includes(quirk), hidesDescription.includes(quirk)],
      );
    }
  });
}

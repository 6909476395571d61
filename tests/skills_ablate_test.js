import assert from "node:assert/strict";
import { following, GOOD, interrupted } from "./support/authoring.js";
import { skillText, workspace } from "./support/cli.js";
import { call, datasetFile, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const FILE = "skills/tables/SKILL.md";
const ABLATE = ["skills", "ablate", "tables"];
const check = (prompt, text) => [prompt, { SkillWasLoaded: "tables" }, { ResponseContains: text }];

const PLANTED = {
  [FILE]: skillText(
    "tables",
    GOOD,
    "# Tables\n\n## Units\n\nUse metres.\n\n## Clock\n\nRound to the hour.\n\n" +
      "## History\n\n```sh\n# <script>no heading</script>\n```\n",
  ),
  "skills/tables/references/ports.md": "Oslo is NOOSL.\n",
  "skills/tables/references/unused.md": "Nobody reads this.\n",
  ...datasetFile({
    height: check("height", "4 metres"),
    // It needs one section, and another spoils it.
    time: check("time", "4 metres at 12:10"),
    port: check("port", "NOOSL"),
    choice: ["choice", { SkillWasLoaded: "tables" }],
  }),
};

const sailor = following((told, prompt, { messages }) => {
  if (prompt === "port" && messages.length === 4) {
    return call("read_skill_file", { skill_name: "tables", file_path: "references/ports.md" });
  }
  const [unit, time] = [
    told.includes("Use metres") ? "metres" : "",
    told.includes("Round") ? "12:00" : "12:10",
  ];
  return `4 ${unit} at ${time} ${/NOOSL/.exec(told)}`;
});

async function ablate(files, replies, args = ["--json"]) {
  using space = workspace(files);
  await using provider = scriptedProvider(replies);
  const result = await space.agent([...ABLATE, ...args], { env: provider.env });
  assert.equal(space.read(FILE), files[FILE]);
  const html = args.includes("out.html") && space.read("out.html");
  return { ...result, html, requests: provider.requests };
}

const effects = (result) =>
  Object.fromEntries(result.json().parts.map(({ title, effect }) => [title, effect]));

Deno.test("ablate finds a needed, a harmful and an idle part, however the file was saved", async () => {
  for (const text of [PLANTED[FILE], `\ufeff${PLANTED[FILE].replaceAll("\n", "\r\n")}`]) {
    const result = await ablate({ ...PLANTED, [FILE]: text }, sailor);
    assert.equal(result.code, 0, result.stderr);
    const parts = result.json().parts.map((
      part,
    ) => [part.title, part.lines, part.effect, part.needed_by, part.harms]);
    assert.deepEqual(parts, [
      ["Units", [8, 10], "needed", ["height"], []],
      ["Clock", [12, 14], "harmful", [], ["time"]],
      ["History", [16, 20], "untested", [], []],
      ["references/ports.md", [1, 1], "needed", ["port"], []],
      ["references/unused.md", [1, 1], "untested", [], []],
    ]);
    assert.ok(!result.requests.some((body) => promptOf(body) === "choice"));
  }
});

Deno.test("the reports give each part, and never call an untested one safe to delete", async () => {
  const { stdout, html } = await ablate(PLANTED, sailor, ["--output", "out.html"]);
  assert.match(stdout, /^Units +8-10 +6 +needed +fail without it: height$/m);
  assert.match(stdout, /^references\/unused.md +1-1 +5 +untested +no case read it$/m);
  assert.match(
    stdout,
    /^untested: 2 parts, \d+ tokens. No case changed. That does not make it safe to delete/m,
  );
  assert.match(html, /class="entry harmful"><b>harmful<\/b>.*<pre>## Clock/);
  assert.ok(html.includes("# Tables") && html.includes("&lt;script&gt;") && !html.includes("<script>"));
});

Deno.test("20 sections of which 2 matter take under half the calls of removing each in turn", async () => {
  const cases = Object.fromEntries(
    [0, 1, 2, 3, 4, 5].map((at) => [`c${at}`, check(`c${at}`, `word${at % 2}`)]),
  );
  for (const planted of [[0, 19], [9, 10], [17, 4]]) {
    const sections = Array.from({ length: 20 }, (_, at) => `## S${at}\nSay word${planted.indexOf(at)}.\n`);
    const files = { [FILE]: skillText("tables", GOOD, sections.join("\n")), ...datasetFile(cases) };
    const result = await ablate(files, following((told) => told));
    const needed = Object.entries(effects(result)).filter(([, effect]) => effect !== "untested");
    assert.deepEqual(new Set(needed.map(String)), new Set(planted.map((at) => `S${at},needed`)));
    const eachInTurn = 20 * 6 * 2;
    assert.ok(result.requests.length < eachInTurn / 2, `${result.requests.length} calls`);

    const dry = await ablate(files, [], ["--dry-run", "--json"]);
    assert.equal(dry.requests.length, 0);
    assert.ok(Math.abs(dry.json().model_calls.expected / result.requests.length - 1) < 0.2, dry.stdout);
  }
});

Deno.test("a case that fails for a while by itself leaves a part undecided, not needed", async () => {
  const answers = ["heads", "tails", "tails", "tails", "tails"];
  const files = { [FILE]: PLANTED[FILE], ...datasetFile({ toss: check("toss", "heads") }) };
  const result = await ablate(files, following(() => answers.shift() ?? "heads"));
  assert.deepEqual(new Set(Object.values(effects(result))), new Set(["undecided", "untested"]));
});

Deno.test("ablate concludes nothing without a case that loads the skill, and protects the skill from --output", async () => {
  const unloaded = await ablate(PLANTED, () => "No idea.");
  assert.deepEqual([unloaded.code, unloaded.stdout], [3, ""]);
  assert.match(unloaded.stderr, /No case loaded tables/);
  const noCases = await ablate({ [FILE]: PLANTED[FILE] }, []);
  assert.deepEqual([noCases.code, /skills draft/.test(noCases.stderr)], [2, true]);
  const over = await ablate(PLANTED, [], ["--output", FILE]);
  assert.deepEqual([over.code, over.requests.length], [2, 0]);
});

Deno.test("the copy has the skill's packages and links, and not its tests", async () => {
  const { "evals/set.yaml": _, ...files } = PLANTED;
  using space = workspace({
    ...files,
    "shared.txt": "linked",
    "skills/tables/lib.txt": { link: "../../shared.txt" },
    "skills/tables/node_modules/a.txt": "installed",
    "skills/tables/scripts/tide.sh": 'cd "$(dirname "$0")/.."; cat lib.txt node_modules/a.txt checks/*',
    "skills/tables/checks/set.yaml": datasetFile({
      run: [...check("run", "linkedinstalled"), { ResponseNotContains: "evaluators" }],
    })["evals/set.yaml"],
  });
  const script = call("run_skill_script", { skill_name: "tables", script: "scripts/tide.sh" });
  await using provider = scriptedProvider(
    following((told, _, { messages }) => messages.length === 4 ? script : told),
  );
  const args = ["--json", "--allow", "scripts", "--dataset", "skills/tables/checks/set.yaml"];
  const result = await space.agent([...ABLATE, ...args], { env: provider.env });
  assert.deepEqual(result.json().cases.passing, ["run"]);
});

Deno.test({
  name: "ablate goes on after Ctrl-C or the cost limit, and pays for no run twice",
  ignore: Deno.build.os === "windows",
  async fn() {
    const args = ["--json", "--concurrency", "1"];
    const whole = await ablate(PLANTED, sailor, args);
    using space = workspace(PLANTED);
    const stopped = await interrupted(space, [...ABLATE, ...args], sailor, 20);
    assert.deepEqual([stopped.code, /--resume/.test(stopped.stderr)], [130, true]);
    await using provider = scriptedProvider((body) => {
      const reply = sailor(body);
      return { ...reply.calls ? reply : { text: reply }, usage: { input: 1, output: 1, cost: 1 } };
    });
    const resume = (...more) => space.agent([...ABLATE, ...args, "--resume", ...more], { env: provider.env });
    const limited = await resume("--max-cost", "4");
    assert.deepEqual([limited.code, limited.stdout], [1, ""]);
    assert.deepEqual((await resume()).json().parts, whole.json().parts);
    // The run that was interrupted had made up to two calls.
    assert.ok(20 + provider.requests.length <= whole.requests.length + 2);
  },
});

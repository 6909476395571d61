import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { SKILLS } from "./support/conversation.js";

const own = ["--skills-dir", "skills"];
const names = (result) => result.json().map(({ name }) => name);

Deno.test("an empty folder has the sixteen bundled skills", async () => {
  using space = workspace();
  const result = await space.agent(["skills", "list", "--json"]);
  assert.deepEqual([result.json().map(({ source }) => source), result.stderr], [
    Array(16).fill("bundled"),
    "",
  ]);
});

Deno.test("a slow first start says so once, and the next says nothing", async () => {
  using space = workspace(Object.fromEntries(
    Array.from(
      { length: 1000 },
      (_, at) => [`skills/s${at}/SKILL.md`, skillText(`s${at}`, `Restarts ${at}.`)],
    ),
  ));
  const stderrOf = async (...args) => (await space.agent(["skills", ...args, ...own])).stderr;
  assert.match(await stderrOf("search", "restart"), /^Indexing 1,000 skills\.[^\n]*\n$/);
  assert.equal(await stderrOf("search", "restart"), "");
});

Deno.test("the project wins over home, and home over bundled; only the first is reported", async () => {
  const weather = (whose) => skillText("weather", `${whose}. Use for weather.`);
  using space = workspace({
    ".claude/skills/weather/SKILL.md": weather("Project"),
    "../home/.agents/skills/weather/SKILL.md": weather("Home"),
  });
  const result = await space.agent(["skills", "list", "--json"]);
  const { source, path } = result.json().find(({ name }) => name === "weather");
  assert.deepEqual([source, path], ["project", space.path(".claude/skills/weather")]);
  assert.match(result.stderr, /^warning: .*\.agents.* was not loaded: .*\n$/);
});

Deno.test("each skill that fails is named, and many defective ones fold into a line", async () => {
  const defective = ["a", "b", "c", "d"].map((
    name,
  ) => [`skills/${name}/SKILL.md`, skillText(name, "Sorts. Use when: due.")]);
  using space = workspace({
    ...Object.fromEntries(defective),
    "skills/bare/SKILL.md": "---\nname: bare\n---\n",
  });
  const result = await space.agent(["skills", "list", "--json", ...own]);
  assert.deepEqual(names(result), ["a", "b", "c", "d"]);
  assert.match(
    result.stderr,
    /^.*bare.SKILL\.md was not loaded: .*description.*\n.*4 skills.*agent validate.*\n$/,
  );
});

Deno.test("flags beat the environment, which beats .env, however it was saved", async () => {
  const skill = (name) => [`${name} dir/${name}/SKILL.md`, skillText(name, "Does it. Use for it.")];
  using space = workspace({
    ...Object.fromEntries(["flag", "env", "file"].map(skill)),
    ".env": '\ufeffexport SKILLS_DIR = "file dir" # ours\r\n\r\nLLM_MODEL=\r\n',
  });
  const list = (flags, env) => space.agent(["skills", "list", "--json", ...flags], { env });
  const env = { SKILLS_DIR: "env dir" };
  assert.deepEqual(
    [await list([]), await list([], env), await list(["--skills-dir", "flag dir"], env)].map(names),
    [["file"], ["env"], ["flag"]],
  );
});

Deno.test("list filters by category and tag", async () => {
  using space = workspace({
    ...SKILLS,
    "skills/radio/SKILL.md": skillText(
      "radio",
      "Calls. Use on VHF.",
      "x\n",
      "category: safety\ntags: [vhf]\n",
    ),
  });
  for (const filter of [["--category", "Safety"], ["--tag", "vhf"]]) {
    assert.deepEqual(names(await space.agent(["skills", "list", "--json", ...own, ...filter])), ["radio"]);
  }
});

Deno.test("show gives the details, files, tools and body", async () => {
  using space = workspace(SKILLS);
  assert.match(
    (await space.agent(["skills", "show", "Tides"])).stdout,
    /references\/datum\.md[^]*TIDES BODY/,
  );
  assert.deepEqual(
    (await space.agent(["skills", "show", "calculator", "--json"])).json().tools.map(({ name }) => name),
    ["calculate"],
  );
});

Deno.test("search says why a skill matched, and answers each line of stdin", async () => {
  using space = workspace(SKILLS);
  assert.match(
    (await space.agent(["skills", "search", "tying", "rope", ...own])).stdout,
    /knots[^]*matched .*rope \(description/,
  );
  const batch = await space.agent(["skills", "search", "-", "--json", "--limit", "1", ...own], {
    stdin: "rope\r\n\r\nhigh water",
  });
  assert.deepEqual(batch.jsonLines().map((matches) => matches.map(({ name }) => name)), [["knots"], [], [
    "tides",
  ]]);
});

Deno.test("skills new warns only of a namesake that would load beside it", async () => {
  using space = workspace({
    ".agents/skills/tides/SKILL.md": skillText("sea-levels", "Use for the sea."),
    ".agents/skills/other/SKILL.md": skillText("Day_Hike", "Use for walks."),
  });
  const warns = async (...args) => /warning/.test((await space.agent(["skills", "new", ...args])).stderr);
  assert.equal(await warns("tides"), false);
  assert.equal(await warns("day-hike", "--dir", "drafts"), false);
  assert.equal(await warns("day-hike"), true);
});

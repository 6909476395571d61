import assert from "node:assert/strict";
import { stringify } from "yaml";
import { skillText } from "./support/cli.js";
import { call, evalJson, load, promptOf } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const DESCRIPTIONS = {
  tides: "Tide times: high water and low water at a harbour.",
  moorings: "Books a mooring or berth at a harbour marina.",
  recipes: "Cooking recipes: dinner, soup, cake.",
  taxes: "Income tax returns, deductions, refunds.",
  voyage: "Plans sailing voyages.",
};
const skill = (name, description = DESCRIPTIONS[name], body) => ({
  [`skills/${name}/SKILL.md`]: skillText(
    name,
    description,
    body,
    name === "voyage" ? "requires_skills: [tides]\n" : "",
  ),
});
const queries = (...texts) => JSON.stringify(texts.map((query) => ({ query, should_trigger: true })));
const wants = (name, inputs, wanted, more) => ({
  name,
  inputs,
  evaluators: [{ SkillWasLoaded: wanted }],
  ...more,
});
const CASES = [
  wants("tide", "When is high water?", "tides"),
  wants("trip", "Plan sailing voyages", "voyage"),
  wants("soup", "Soup recipes, please", "recipes", { files: ["files/pantry"] }),
  wants("refund", "Income tax refunds?", "taxes", {
    http: [{ url: "https://tax.example/*", file: "files/rate.json" }],
  }),
  { name: "poem", inputs: "Write a limerick on kittens", evaluators: ["NoSkillLoaded"] },
];
const dataset = (cases) => ({ "evals/set.yaml": stringify({ cases }) });
const PROJECT = {
  ...Object.assign({}, ...Object.keys(DESCRIPTIONS).map((name) => skill(name))),
  ...dataset(CASES),
  "skills/moorings/evals/eval_queries.json": queries("Book a marina berth"),
  "evals/files/pantry/leeks.txt": "3",
  "evals/files/pantry/AGENTS.md": { link: "../../../notes/rules.md" },
  "evals/files/rate.json": "{}",
  "notes/rules.md": "Be brief.",
};
const ALL = ["tide", "trip", "soup", "refund", "poem", "query-1"];
const BODY_EDIT = skill("recipes", undefined, "Add salt.\n");
const remove = (path) => (space) => Deno.removeSync(space.path(path), { recursive: true });

const repository = (files) => gitWorkspace({ ...PROJECT, ...files });

const SINCE = ["--since", "main"];
const namesIn = ({ report }) => report.cases.map(({ name }) => name);
const affected = async (space, ...flags) => namesIn(await evalJson(space, ["--dry-run", ...SINCE, ...flags]));

/** It loads the skill that each case wants. */
function model() {
  const wanted = {
    ...Object.fromEntries(CASES.map((item) => [item.inputs, item.evaluators[0].SkillWasLoaded])),
    "Book a marina berth": "moorings",
  };
  return scriptedProvider((body) =>
    wanted[promptOf(body)] && body.messages.at(-1).role === "user" ? load(wanted[promptOf(body)]) : "Done."
  );
}

const CHANGES = {
  "files that no case meets": [{
    "README.md": "New",
    "AGENTS.md": "New",
    "docs/SKILL.md": skillText("kittens", "Limerick on kittens."),
  }, []],
  "a body: its own cases and those of what requires it": [skill("tides", undefined, "Marina berth.\n"), [
    "tide",
    "trip",
  ]],
  "a new reference": [{ "skills/taxes/references/rates.md": "20%" }, ["refund"]],
  "a description: its neighbours too": [skill("tides", `${DESCRIPTIONS.tides} Also springs.`), [
    "tide",
    "trip",
    "query-1",
  ]],
  "a description that could take a negative case": [skill("taxes", "Income tax. Any limerick on kittens."), [
    "refund",
    "poem",
  ]],
  "a new skill": [skill("broth", "Soup recipes."), ["soup"]],
  "a skill that no longer loads": [{ "skills/tides/SKILL.md": "No front matter" }, [
    "tide",
    "trip",
    "query-1",
  ]],
  "a removed skill": [remove("skills/moorings"), ["tide"]],
  "one case, and a new one": [
    dataset([wants("fresh", "Cake?", "recipes"), { ...CASES[0], inputs: "Low water?" }, ...CASES.slice(1)]),
    ["fresh", "tide"],
  ],
  "a dataset saved again by Windows, in another order": [
    {
      "evals/set.yaml": `\ufeff# Ours\n${stringify({ cases: CASES.toReversed() })}`.replaceAll("\n", "\r\n"),
    },
    [],
  ],
  "a check for every case": [{
    "evals/set.yaml": stringify({ cases: CASES, evaluators: [{ MaxDuration: 9 }] }),
  }, ALL.slice(0, -1)],
  "a query added at the top": [{
    "skills/moorings/evals/eval_queries.json": queries("Moor me", "Book a marina berth"),
  }, ["query-1"]],
  "a file gone from a fixture": [remove("evals/files/pantry/leeks.txt"), ["soup"]],
  "an AGENTS.md that a fixture links to": [{ "notes/rules.md": "Be kind." }, ["soup"]],
  "a mock's file": [{ "evals/files/rate.json": "[]" }, ["refund"]],
  "a .env that git sees": [{ ".env": "LLM_CONTEXT_WINDOW=4096" }, ALL],
};

for (const [name, [change, expected]] of Object.entries(CHANGES)) {
  Deno.test(`--since, after ${name}`, async () => {
    using space = repository();
    if (typeof change === "function") change(space);
    else space.write(change);
    assert.deepEqual(await affected(space), expected);
  });
}

Deno.test("--since runs a case whose prompt the old description took", async () => {
  using space = repository(skill("taxes", "Income tax. Any limerick on kittens."));
  space.write(skill("taxes"));
  const { report } = await evalJson(space, SINCE);
  assert.match(
    report.since.affected.find(({ name }) => name === "poem").why,
    /taxes changed, and it ranked high/,
  );
});

Deno.test("--since runs a case that names no skill after an edit to any", async () => {
  using space = repository(
    dataset([...CASES, { name: "any", inputs: "Hello", evaluators: [{ ResponseContains: "salt" }] }]),
  );
  space.write(BODY_EDIT);
  assert.deepEqual(await affected(space), ["soup", "any"]);
});

Deno.test("--since sees through a link to a skill, and sees the link come and go", async () => {
  const shared = (body) => ({ "shared/verse/SKILL.md": skillText("verse", "A limerick on kittens.", body) });
  using space = repository({ ...shared(), "shared/verse/evals/eval_queries.json": queries("Rhyme", "Scan") });
  const link = { "skills/verse": { link: "../shared/verse" } };
  space.write(link);
  assert.deepEqual(await affected(space), ["poem", "query-1", "query-2"]);
  space.commit();
  space.write(shared("Rhyme.\n"));
  assert.deepEqual(await affected(space), ["query-1", "query-2"]);
  space.commit();
  remove("skills/verse")(space);
  assert.deepEqual(await affected(space), ["poem"]);
});

Deno.test("--since runs the cases of a skill that git cannot see, and all after an edit to the MCP configuration", async () => {
  const servers = (args) => ({
    "servers.json": JSON.stringify({ mcpServers: { a: { command: "true", args } } }),
  });
  using space = repository({
    ...servers([]),
    "../outside/verse/SKILL.md": skillText("verse", "Sonnets."),
    "../outside/verse/evals/eval_queries.json": queries("Rhyme"),
  });
  const outside = await evalJson(space, [...SINCE, "--skills-dir", "skills", "--skills-dir", "../outside"]);
  assert.deepEqual(outside.report.cases.map((item) => item.dataset), ["verse/eval_queries"]);
  assert.deepEqual(await affected(space, "--mcp-config", "servers.json"), []);
  space.write(servers(["b"]));
  assert.deepEqual(await affected(space, "--mcp-config", "servers.json"), ALL);
});

Deno.test("nothing affected is exit 0, with a report in every format", async () => {
  using space = repository();
  const outputs = ["r.json", "r.xml", "r.md", "r.html"];
  const flags = [...SINCE, "--min-pass-rate", "1", "--fail-on-skip", "--log", "../r.jsonl"];
  const { code, stdout, stderr } = await space.agent([
    "eval",
    ...flags,
    ...outputs.flatMap((file) => ["--output", file]),
  ]);
  assert.equal(code, 0);
  const merged = await space.agent(["eval", "--merge", "../r.jsonl", "--format", "github"]);
  for (const text of [stdout, stderr, merged.stdout, ...outputs.slice(1).map(space.read)]) {
    assert.match(
      text,
      /affect none of 6 cases\. Left out, as they, their files and every skill are unchanged/,
    );
  }
  const { cases, since } = JSON.parse(space.read("r.json"));
  assert.deepEqual([merged.code, cases, since.left_out.map(({ name }) => name)], [0, [], ALL]);
  for (
    const more of [["--runtime", "claude"], ["--shard", "2/2"], ["--dry-run"], [
      "--compare",
      "r.json",
      "r.json",
    ]]
  ) {
    const result = await space.agent(["eval", ...SINCE, ...more], { env: { PATH: "/usr/bin:/bin" } });
    assert.equal(result.code, 0, `${more}: ${result.stderr}`);
  }
});

Deno.test("--since never falls back on the bundled datasets, and names a bad ref", async () => {
  using space = gitWorkspace(skill("tides"));
  for (const flags of [SINCE, ["--no-bundled"]]) {
    const result = await space.agent(["eval", ...flags]);
    assert.deepEqual([result.code, /This project has no datasets/.test(result.stderr)], [2, true]);
  }
  space.write({ "evals/set.yaml": "cases: [{ inputs: Hi, evaluators: [NoSkillLoaded] }]" });
  const { code, stderr } = await space.agent(["eval", "--since", "nope"]);
  assert.deepEqual([code, /no commit named "nope"/.test(stderr)], [2, true]);
});

Deno.test("--since records only what it must, and leaves a recording that replays whole", async () => {
  using space = repository();
  await using provider = model();
  const record = async (...flags) => {
    provider.requests.length = 0;
    assert.equal((await evalJson(space, ["--record", "tapes", ...flags], { env: provider.env })).code, 0);
    return new Set(provider.requests.map(promptOf)).size;
  };
  await record();
  space.commit();
  space.write(BODY_EDIT);
  const stale = await evalJson(space, ["--replay", "tapes", ...SINCE]);
  assert.deepEqual([stale.code, namesIn(stale)], [3, ["soup"]]);
  assert.equal(await record(...SINCE), 1);
  assert.equal(space.git("diff", "--name-only", "--", "tapes"), "tapes/set/soup.json\n");
  space.commit();

  // The model was shown this description in every case.
  space.write(skill("taxes", "Income tax."));
  assert.equal(await record(...SINCE), ALL.length);
  assert.equal((await evalJson(space, ["--replay", "tapes"])).report.summary.passed, ALL.length);
  space.commit();

  remove("tapes/set/poem.json")(space);
  assert.deepEqual(namesIn(await evalJson(space, ["--replay", "tapes", ...SINCE])), ["poem"]);
});

Deno.test("a narrowed run keeps the recorded trials of two cases with one prompt apart", async () => {
  const twins = (text) =>
    dataset(
      ["a", text].map((note) => ({
        inputs: "Hello",
        files: { "AGENTS.md": note },
        evaluators: ["NoSkillLoaded"],
      })),
    );
  using space = repository(twins("b"));
  await using provider = model();
  await evalJson(space, ["--record", "tapes"], { env: provider.env });
  space.commit();
  space.write(twins("c"));
  assert.deepEqual(namesIn(await evalJson(space, ["--record", "tapes", ...SINCE], { env: provider.env })), [
    "Case 2",
  ]);
  assert.equal((await evalJson(space, ["--replay", "tapes"])).code, 0);
});

Deno.test("--since gates and compares on the affected cases alone", async () => {
  using space = repository();
  await space.agent(["eval", "--log", "../before.jsonl"]);
  space.write(skill("recipes", "Knitting patterns."));
  space.git("switch", "--quiet", "--create", "change");
  space.write(dataset(CASES.with(2, { ...CASES[2], inputs: "Soup, please" })));
  space.commit();
  const run = await evalJson(space, [...SINCE, "--min-pass-rate", "0.5", "--log", "../narrow.jsonl"]);
  assert.deepEqual([run.code, namesIn(run), run.report.pass_rate], [1, ["soup"], 0]);
  await space.agent(["eval", "--log", "../whole.jsonl"]);
  for (const flags of [["../narrow.jsonl"], ["../whole.jsonl", ...SINCE]]) {
    const compared = await evalJson(space, ["--compare", "../before.jsonl", ...flags]);
    assert.deepEqual([compared.code, namesIn(compared), compared.report.left_out], [1, ["soup"], 5]);
  }
});

Deno.test("--since narrows another runtime, and counts its command's script", async () => {
  using space = repository({
    ...dataset([{ ...CASES[2], evaluators: [...CASES[2].evaluators, { ResponseContains: "soup" }] }]),
    "agent.sh": "cat",
  });
  const flags = [...SINCE, "--runtime-command", `sh ${space.path("agent.sh")}`, "--allow", "commands"];
  space.write(BODY_EDIT);
  const run = await evalJson(space, [...flags, "--no-fail-on-skip"]);
  assert.deepEqual([run.code, namesIn(run), run.report.runtime], [0, ["soup"], "command"]);
  space.write({ "agent.sh": "cat -" });
  assert.deepEqual(namesIn(await evalJson(space, flags)), ["soup", "query-1"]);
});

Deno.test("with a recording, --since finds each case whose shortlist an edit changes", async () => {
  const filler = Array.from(
    { length: 30 },
    (_, index) => skill(`filler-${index}`, `Number ${index}. ${"Lorem ipsum. ".repeat(70)}`),
  );
  using space = repository(Object.assign({}, ...filler));
  await using provider = scriptedProvider(() => "Done.");
  await evalJson(space, ["--record", "tapes"], { env: provider.env });
  space.commit();
  space.write(skill("taxes", undefined, "Mind the kittens.\n"));
  assert.deepEqual(await affected(space), ["refund"]);
  for (const flags of [[], SINCE]) {
    const { report } = await evalJson(space, ["--replay", "tapes", ...flags]);
    assert.deepEqual(report.cases.filter(({ stale }) => stale).map(({ name }) => name), ["poem"]);
  }
});

Deno.test("--since runs a case that forbids a newly required skill, and follows a link out of a skill", async () => {
  using space = repository({
    ...dataset([...CASES, {
      name: "dry",
      inputs: "Soup recipes",
      evaluators: [{ SkillNotLoaded: "moorings" }],
    }]),
    "skills/taxes/rates.sh": { link: "../../rates.sh" },
    "rates.sh": "echo 20",
  });
  space.write({ "rates.sh": "echo 30" });
  assert.deepEqual(await affected(space), ["refund"]);
  space.commit();
  const file = "skills/recipes/SKILL.md";
  space.write({ [file]: space.read(file).replace("description:", "requires_skills: [moorings]\n$&") });
  assert.ok((await affected(space)).includes("dry"));
});

Deno.test("with a recording, --since leaves out no stale case: of a repeat, a search, or a renamed dataset", async () => {
  const named = (cases) => stringify({ name: "same", cases });
  using space = repository({ "skills/tides/evals/a.yaml": named([wants("own", "Ebb?", "tides")]) });
  let poems = 0;
  await using provider = scriptedProvider((body) => {
    if (body.messages.at(-1).role !== "user") return "Done.";
    if (promptOf(body) === "Income tax refunds?") return call("search_skills", { query: "salt" });
    return promptOf(body).includes("limerick") && ++poems === 2 ? load("recipes") : "Done.";
  });
  await evalJson(space, ["--record", "tapes", "--repeat", "2", "--concurrency", "1"], { env: provider.env });
  space.commit();
  space.write({ ...BODY_EDIT, "skills/tides/evals/b.yaml": named([wants("other", "Flood?", "tides")]) });
  for (const flags of [[], SINCE]) {
    const { report } = await evalJson(space, ["--replay", "tapes", ...flags]);
    const stale = new Set(report.cases.filter(({ stale }) => stale).map(({ name }) => name));
    assert.deepEqual([...stale], ["refund", "poem", "own", "other"]);
  }
});

Deno.test("--since runs the cases of a skill outside the usual folders once it no longer loads", async () => {
  using space = repository({
    "lib/knots/SKILL.md": skillText("knots", "Ties knots."),
    "lib/knots/evals/set.yaml": stringify({
      cases: [{ name: "knot", inputs: "Hi", evaluators: [{ MaxToolCalls: 3 }] }],
    }),
  });
  const flags = ["--dataset", "lib/knots/evals/set.yaml"];
  assert.deepEqual(await affected(space, ...flags), []);
  space.write({ "lib/knots/SKILL.md": "No front matter." });
  const { report } = await evalJson(space, ["--dry-run", ...SINCE, ...flags]);
  assert.deepEqual(report.since.affected.map(({ why }) => why), ["knots is gone"]);
});

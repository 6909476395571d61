import assert from "node:assert/strict";
import { draftDataset, readSettings, tuneSkill } from "../src/mod.ts";
import { chooseByWord, GOOD, harbour, isWriter, proposing, queries, VAGUE } from "./support/authoring.js";
import { skillText, workspace } from "./support/cli.js";
import { datasetFile, promptOf } from "./support/eval_project.js";
import { captured, fakeRuntimes, printing } from "./support/fake_runtime.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const FILE = "skills/tables/SKILL.md";

async function tune(files, replies, args = [], edit = () => {}) {
  using space = workspace(files);
  await using provider = scriptedProvider((body) => (edit(space, body), replies(body)));
  const result = await space.agent(["skills", "tune", "tables", ...args], { env: provider.env });
  const saved = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(space.path(FILE)));
  return { ...result, saved, requests: provider.requests };
}

const fates = (result) => result.json().search.candidates.map(({ fate }) => fate);

Deno.test("tune shows the diff and the held-out figures, and changes nothing without --write", async () => {
  const files = harbour(VAGUE);
  const { code, stdout, saved } = await tune(files, proposing([GOOD]));
  assert.equal(code, 0);
  assert.equal(saved, files[FILE]);
  assert.ok(stdout.includes(`-description: ${VAGUE}\n+description: "${GOOD}"\n`), stdout);
  assert.match(stdout, /6 to propose from, 6 to choose on, 12 held out/);
  assert.match(stdout, /Before +4 of 12, 33% \(95% interval 14.*61%\); triggers 0 of 8, near misses 4 of 4/);
  assert.match(stdout, /After +12 of 12, 100% /);
  assert.match(stdout, /8 better, 0 worse; p = 0\.0039/);
  assert.match(stdout, /^Better\./m);
});

Deno.test("tune --write replaces the description alone, however the file was saved", async () => {
  const forms = {
    plain: ` ${VAGUE} # why\r\n`,
    quoted: ` '${VAGUE}'\r\n`,
    folded: ` >-\r\n  Helps with things.\r\n  Use when needed.\r\n\r\n`,
    "on the next line": `\r\n  ${VAGUE}\r\n`,
  };
  const description = `Gives tide times: "high" & low #1. Use when asked.`;
  const text = (value) => `\ufeff---\r\nname: tables\r\ndescription:${value}license: MIT\r\n---\r\nBody.\r\n`;
  for (const [form, value] of Object.entries(forms)) {
    const { saved, stderr } = await tune(
      { ...harbour(VAGUE), [FILE]: text(value) },
      proposing([description]),
      [
        "--write",
      ],
    );
    const expected = value.replace(/>-[^]*\.|'.*'|Helps.*\./, JSON.stringify(description));
    assert.equal(saved, text(expected), `${form}: ${stderr}`);
  }
});

Deno.test("the writer sees only the part for proposals, and the held-out part runs once, at the end", async () => {
  const { requests } = await tune(harbour(VAGUE), proposing(["Does ebb. Use when asked.", GOOD]));
  const all = queries("tide", 16, true).map(({ query }) => query);
  const lastProposal = requests.findLastIndex(isWriter);
  const shown = all.filter((query) =>
    requests.some((body) => isWriter(body) && promptOf(body).includes(query))
  );
  const runs = (query, bodies) => bodies.filter((body) => promptOf(body) === query).length;
  const heldOut = all.filter((query) => runs(query, requests.slice(0, lastProposal)) === 0);
  assert.equal(shown.length, 4);
  assert.deepEqual(shown.map((query) => runs(query, requests)), [1, 1, 1, 1]);
  assert.equal(heldOut.length, 8);
  for (const query of heldOut) assert.equal(runs(query, requests), 2);
});

Deno.test("a candidate that takes a neighbour's queries is turned down, and the writer is told", async () => {
  const greedy = "Gives tide and wind. Use when asked.";
  const result = await tune(harbour(VAGUE), proposing([greedy, GOOD]), ["--json"]);
  assert.deepEqual(fates(result), ["takes_queries", "leads"]);
  assert.equal(result.json().search.candidates[0].reason, "It takes 4 requests from weather.");
  assert.equal(result.json().description.after, GOOD);
  assert.match(promptOf(result.requests.findLast(isWriter)), /should not have been:\n- wind near/);
});

Deno.test("a neighbour's queries count from a project's dataset too, the closest first", async () => {
  const cases = {
    ...Object.fromEntries(["Rain today", "Is it going to be sunny", "Snow chances"].map((prompt) => [
      prompt,
      [prompt, { SkillWasLoaded: "weather" }],
    ])),
    gale: ["gale warning please", { SkillWasLoaded: "weather" }],
  };
  const files = { ...harbour(VAGUE), ...datasetFile(cases) };
  const result = await tune(files, proposing(["Gives tide and gale times. Use when asked."]), [
    ...["--json", "--write", "--candidates", "1", "--neighbour-queries", "1"],
  ]);
  assert.deepEqual(fates(result), ["takes_queries"]);
  assert.equal(result.json().verdict, "no_better");
  assert.equal(result.saved, files[FILE]);
});

Deno.test("a candidate must be valid", async () => {
  const invalid = [
    `Gives tide times. Use when ${"asked ".repeat(200)}`,
    "Gives <b>tide</b> times. Use when asked.",
    "Gives tide times.\u202e Use when asked.",
  ];
  const result = await tune(harbour(VAGUE), proposing([...invalid, VAGUE, ""]), ["--json"]);
  assert.deepEqual(fates(result), ["invalid", "invalid", "invalid", "repeated", "unusable"]);
  assert.equal(result.json().description.after, null);
});

Deno.test("a good description is no better, and costs no proposal", async () => {
  const { code, stdout, requests } = await tune(harbour(GOOD), proposing([]));
  assert.equal(code, 0);
  assert.match(stdout, /As it is +12 of 12/);
  assert.match(stdout, /^No better/m);
  assert.equal(requests.filter(isWriter).length, 0);
});

Deno.test("a gain within noise is no better, and is not written", async () => {
  const files = harbour(VAGUE, [...queries("tide", 8, true), ...queries("poem", 8, false)]);
  const { stdout, saved } = await tune(files, proposing([GOOD]), ["--write"]);
  assert.match(stdout, /4 better, 0 worse; p = 0\.063\n[^]*No better: the gain is within noise/);
  assert.equal(saved, files[FILE]);
});

Deno.test("runs that the original never finished make no gain", async () => {
  let isProposed = false;
  const script = proposing([GOOD]);
  const result = await tune(harbour(VAGUE), (body) => {
    isProposed ||= isWriter(body);
    const isCut = isProposed && body.messages[0].content.includes(VAGUE) && promptOf(body).startsWith("tide");
    return isCut ? { text: "Let me", finish: "length" } : script(body);
  }, ["--json"]);
  assert.deepEqual(fates(result), ["leads"]);
  assert.equal(result.json().verdict, "no_better");
  assert.equal(result.json().held_out.before.of, 4);
});

Deno.test("one provider error is tried again, and a lasting one gives no verdict", async () => {
  let faults = 1;
  const broken = (body) => faults-- > 0 ? { status: 400 } : chooseByWord(body);
  assert.equal((await tune(harbour(VAGUE), proposing([GOOD], broken), ["--json"])).json().verdict, "better");
  faults = Infinity;
  const { code, stdout, stderr } = await tune(harbour(VAGUE), proposing([GOOD], broken));
  assert.deepEqual([code, stdout], [3, ""]);
  assert.match(stderr, /nothing can be concluded/);
});

Deno.test("--max-cost holds the writer and the queries together, and keeps enough for the report", async () => {
  const costing = (script) => (body) => {
    const reply = script(body);
    return {
      ...typeof reply === "string" ? { text: reply } : reply,
      usage: { input: 1, output: 1, cost: 1 },
    };
  };
  const poor = ["a", "b", "c", "d"].map((letter) => `Does ${letter}. Use when asked.`);
  const spend = (dollars, more = []) =>
    tune(harbour(VAGUE), costing(proposing(poor)), [
      "--json",
      "--concurrency",
      "1",
      "--max-cost",
      dollars,
      ...more,
    ]);
  const enough = await spend("55");
  assert.equal(enough.json().search.ending, "cost");
  assert.equal(enough.json().cost, enough.requests.length);
  assert.ok(enough.requests.length <= 55 && enough.requests.some(isWriter));
  const little = await spend("3", ["--write"]);
  assert.deepEqual([little.code, little.requests.length, little.stdout], [1, 3, ""]);
  assert.match(little.stderr, /--max-cost was reached/);
  const unknown = await tune(harbour(VAGUE), proposing([GOOD]), ["--max-cost", "5"]);
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /--price/);
});

Deno.test("an edit during the run is kept", async () => {
  const editing = (text) => (space, body) => isWriter(body) && space.write({ [FILE]: text });
  const body = await tune(
    harbour(VAGUE),
    proposing([GOOD]),
    ["--write"],
    editing(skillText("tables", VAGUE, "New.\n")),
  );
  assert.equal(body.saved, skillText("tables", JSON.stringify(GOOD), "New.\n"));
  const mine = skillText("tables", "My own words.");
  const description = await tune(harbour(VAGUE), proposing([GOOD]), ["--write"], editing(mine));
  assert.deepEqual([description.code, description.saved], [2, mine]);
  assert.match(description.stderr, /edited meanwhile/);
});

Deno.test("too few queries, or none that must stay out, are refused before any call", async () => {
  const { "skills/weather/evals/eval_queries.json": _, ...alone } = harbour(VAGUE, queries("tide", 16, true));
  for (const files of [harbour(VAGUE, queries("tide", 6, true)), alone]) {
    const { code, stderr, requests } = await tune(files, proposing([GOOD]));
    assert.deepEqual([code, requests.length], [2, 0]);
    assert.match(stderr, /too few queries.*skills draft/);
  }
});

Deno.test({
  name: "tune --runtime installs each candidate for that runtime, and the provider only writes",
  ignore: Deno.build.os === "windows",
  async fn() {
    using space = workspace({
      "skills/tides/SKILL.md": skillText("tides", VAGUE),
      "skills/tides/evals/eval_queries.json": harbour(VAGUE)["skills/tables/evals/eval_queries.json"],
    });
    const { env } = fakeRuntimes(space, {
      claude: `if grep '^description' .claude/skills/tides/SKILL.md | grep -q "\${prompt%% *}"; then
${printing(captured("claude", "positive"))}else
${printing(captured("claude", "negative"))}fi`,
    });
    await using provider = scriptedProvider(proposing([GOOD]));
    const result = await space.agent(["skills", "tune", "tides", "--runtime", "claude", "--json"], {
      env: { ...env, ...provider.env },
    });
    const { runtime, verdict, held_out } = result.json();
    assert.deepEqual([runtime, verdict, held_out.before.right, held_out.after.right], [
      "claude",
      "better",
      4,
      12,
    ]);
    assert.ok(provider.requests.every(isWriter));
  },
});

Deno.test("no candidate wins by losing the near misses, a project's negatives, or a neighbour's look-alike", async () => {
  const greedy = (word) => proposing([`Gives tide and ${word}. Use when asked.`]);
  const jokes = datasetFile({ joke: ["joke about cats", "NoSkillLoaded"] });
  const mirror = {
    "skills/weather/evals/eval_queries.json": JSON.stringify([{
      query: "tide Oslo near?",
      should_trigger: true,
    }]),
  };
  const runs = [
    [harbour(VAGUE), greedy("poem"), "no_better"],
    [{ ...harbour(VAGUE), ...jokes }, greedy("joke"), "takes_queries"],
    [{ ...harbour(VAGUE), ...mirror }, proposing([GOOD]), "takes_queries"],
  ];
  for (const [files, replies, fate] of runs) {
    const result = await tune(files, replies, ["--json", "--candidates", "1"]);
    assert.deepEqual([fates(result), result.json().verdict], [[fate], "no_better"]);
  }
});

Deno.test("tune gives no verdict if no run shows a choice, and refuses setup commands before any call", async () => {
  const cut = await tune(harbour(VAGUE), () => ({ text: "So", finish: "length" }));
  assert.deepEqual([cut.code, cut.stdout], [3, ""]);
  const built = { inputs: "tide at last", setup: "true", evaluators: [{ SkillWasLoaded: "tables" }] };
  const { code, stderr, requests } = await tune(
    { ...harbour(VAGUE), ...datasetFile({ built }) },
    chooseByWord,
  );
  assert.deepEqual([code, requests.length], [2, 0]);
  assert.match(stderr, /The case built of evals\/set.yaml runs ".*--allow commands/);
});

Deno.test("a program tunes a description and drafts a dataset with one call each", async () => {
  using space = workspace(harbour(VAGUE));
  const tuning = proposing([GOOD]);
  const requests = JSON.stringify({ requests: ["When is the next ebb?"] });
  await using provider = scriptedProvider((body) =>
    promptOf(body).includes('"requests"') ? requests : tuning(body)
  );
  const folders = { workingFolder: space.folder, homeFolder: space.home, dataFolder: space.home };
  const settings = readSettings({ ...folders, env: { ...space.env, ...provider.env } });

  const { best, isWritten } = await tuneSkill("tables", { write: true }, settings);
  assert.deepEqual([best.isGain, isWritten, space.read(FILE).includes(GOOD)], [true, true, true]);
  const { dataset, triggers } = await draftDataset("tables", { queries: 1, tasks: 0 }, settings);
  assert.deepEqual([triggers.length, space.read("skills/tables/evals/drafted.yaml")], [1, dataset.text]);
});

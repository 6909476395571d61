import assert from "node:assert/strict";
import MarkdownIt from "markdown-it";
import { byPrompt, call, evalJson, evalProject, promptOf } from "./support/eval_project.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const HOSTILE =
  "\x1b[31m</pre><script>alert(1)</script> | ![x](https://a.test/x.png) **b** @me ]]> \x00\u202e\n# Title";

Deno.test("every format reports the run, and model output stays text in each", async () => {
  using space = evalProject({
    "<b>odd</b>": ["odd", { Equals: "plain" }],
    good: ["good", { Equals: "plain" }],
    down: ["down", { Equals: "plain" }],
    idle: ["good", "EqualsExpected"],
  });
  await using provider = scriptedProvider(
    byPrompt({ odd: [HOSTILE], good: ["plain"], down: [{ status: 400 }] }),
  );
  const outputs = ["r.json", "r.xml", "r.md", "out/r.html"];
  const run = await space.agent(["eval", "--verbose", ...outputs.flatMap((file) => ["--output", file])], {
    env: provider.env,
  });
  const [json, junit, markdown, html] = outputs.map(space.read);
  for (const text of [run.stdout, json, junit, markdown, html]) {
    assert.ok(["\x1b", "\x00", "\u202e"].every((character) => !text.includes(character)));
    assert.match(text, /scripted[^]*tools/);
  }

  assert.match(
    run.stdout,
    /✓ Equals: the answer is "plain"[^]*4 cases: 1 passed, 1 failed, 1 errored, 1 skipped/,
  );
  assert.equal(JSON.parse(json).cases[0].answer, HOSTILE);
  assert.match(junit, /<testsuites name="agent eval" tests="4" failures="1" errors="1" skipped="1"/);
  assert.match(junit, /<failure message="answer wrong[^]*<error message="provider error[^]*<skipped/);
  for (const text of [junit, html]) assert.doesNotMatch(text, /<script|<b>odd|\]\]>/);
  assert.match(html, /<pre>&lt;\/pre&gt;&lt;script&gt;/);
  assert.doesNotMatch(html, /\s(src|href)="[^#]/);

  const rendered = new MarkdownIt({ html: true, linkify: true }).render(markdown);
  const row = /<tr>\n<td>✗[^]*?<\/tr>/.exec(rendered)[0];
  assert.deepEqual(new Set(row.match(/<\w+/g)), new Set(["<tr", "<td"]));
  assert.match(row, /# Title/);
  assert.doesNotMatch(row, /@me/);
});

const FORMATS = ["r.json", "r.xml", "r.md", "r.html"];
const TO_FILES = FORMATS.flatMap((file) => ["--output", file]);

Deno.test("a run with an ungraded case does not lead with the pass rate of the rest", async () => {
  using space = evalProject({ up: ["Up?", { Equals: "Yes." }], down: ["Down?", "ResponseNotEmpty"] });
  await using provider = scriptedProvider((body) => promptOf(body) === "Up?" ? "Yes." : { status: 400 });
  const { code, stdout } = await space.agent(["eval", ...TO_FILES], { env: provider.env });
  assert.equal(code, 3);
  for (const text of [stdout, space.read("r.md"), space.read("r.html")]) {
    assert.match(text, /unknown, as some cases were not graded. So far 100%.*from 1 of 2 cases/);
  }
  assert.match(space.read("r.html"), /<b>–<\/b><small>pass rate/);
});

Deno.test("every format marks a partly checked case, which fails the run", async () => {
  using space = evalProject({
    rain: ["Weather forecast: rain?", { SkillWasLoaded: "weather" }, { ResponseContains: "Oslo" }],
    wordy: ["Hello", "ResponseNotEmpty"],
    whole: ["Hello", "NoSkillLoaded"],
  });
  const run = await space.agent(["eval", ...TO_FILES]);
  const [json, ...others] = FORMATS.map(space.read);
  assert.deepEqual(JSON.parse(json).cases.map(({ partly_checked }) => partly_checked), [true, false, false]);
  for (const text of [run.stdout, ...others]) assert.match(text, /partly checked: 1 of 2 checks skipped/);
  for (const text of [run.stdout, ...others.slice(1)]) {
    assert.match(text, /100%.*from 1 of 3 cases, leaving out 1 partly checked; 2 of 4 checks/);
  }
  const strict = (...args) => space.agent(["eval", "--fail-on-skip", "--min-pass-rate", "0", ...args]);
  const codes = [run, await strict("--filter", "rain"), await strict("--filter", "whole")].map(({ code }) =>
    code
  );
  assert.deepEqual(codes, [1, 1, 0]);
});

Deno.test("a failure shows its prompt, the end of its answer, its files and a command that reruns it alone", async () => {
  const name = "it's  $(odd) *.";
  using space = evalProject({
    [name]: ["Count the sheep", { Equals: "3" }],
    [`${name}2`]: ["fine", "NoSkillLoaded"],
  });
  await using provider = scriptedProvider(byPrompt({
    "Count the sheep": [
      call("write_file", { path: "<i>.txt", content: "<b>two</b>" }),
      `${"Baa. ".repeat(200)}So two.`,
    ],
    fine: ["Fine."],
  }));
  const { stdout } = await space.agent(["eval", "--failures", "--max-steps", "5", ...TO_FILES], {
    env: provider.env,
  });
  const [json, junit, markdown, html] = FORMATS.map(space.read);
  for (const text of [stdout, junit, markdown, html]) {
    assert.match(
      text,
      /Count the sheep[^]*So two\.[^]*agent eval --max-steps 5 --dataset evals.set\.yaml --filter/,
    );
    assert.doesNotMatch(text, /\*\.2/);
  }
  assert.match(html, /&lt;i&gt;\.txt.*<pre>&lt;b&gt;two/);
  assert.deepEqual([JSON.parse(json).cases.length, JSON.parse(json).summary.passed], [1, 1]);
  assert.match(
    (await space.agent(["eval", "--compare", "r.json", "r.json"])).stderr,
    /written with --failures/,
  );

  if (Deno.build.os === "windows") return;
  const words = new Deno.Command("sh", {
    args: ["-c", `printf '%s\\n' ${/rerun: +agent eval (.*)/.exec(stdout)[1]}`],
  });
  const args = new TextDecoder().decode(words.outputSync().stdout).trimEnd().split("\n");
  assert.deepEqual(Object.keys((await evalJson(space, args, { env: provider.env })).cases), [name]);
});

Deno.test("a comparison labels its change, and shows the answers that changed", async () => {
  using space = evalProject({ sheep: ["Count the sheep", { Equals: "Three." }] });
  await using provider = scriptedProvider(({ model }) => model === "large" ? "Three." : "Seven.");
  const { stdout } = await space.agent(["eval", "--model", "large", "--model", "small", ...TO_FILES], {
    env: provider.env,
  });
  for (const text of [stdout, space.read("r.md")]) assert.match(text, /Count the sheep.*Three\..*Seven\./);
  assert.match(space.read("r.html"), /class="sides"[^]*<pre>Three\.[^]*<pre>Seven\./);
  assert.match(stdout, /Change in pass rate[^]*-100 points/);
});

Deno.test(
  "the page has its transcripts when the log is thrown away",
  { ignore: Deno.build.os === "windows" },
  async () => {
    using space = evalProject({ hi: ["Good morning", "NoSkillLoaded"] });
    await space.agent(["eval", "--log", "/dev/null", "--output", "r.html"]);
    assert.match(space.read("r.html"), /<pre>Good morning/);
  },
);

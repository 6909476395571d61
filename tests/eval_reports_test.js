import assert from "node:assert/strict";
import MarkdownIt from "markdown-it";
import { byPrompt, evalProject } from "./support/eval_project.js";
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

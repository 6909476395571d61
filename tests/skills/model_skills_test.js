import assert from "node:assert/strict";
import { openSkill } from "./harness.js";

const CODE_REPLY = "Here:\n```python\n# Greets.\nprint('hi')\n```\nIt prints a greeting.";

Deno.test("check_fact gives a schema-checked verdict and says what it rests on", async () => {
  let reply = { explanation: "It is Canberra.", verdict: "false", confidence: 0.9 };
  await using skill = await openSkill("fact-checker", { model: () => reply });
  const claim = "Sydney is Australia's capital";
  assert.deepEqual(await skill.json("check_fact", { claim }), {
    ...reply,
    basis: "the model's own knowledge; no source was consulted",
  });
  assert.equal((await skill.json("check_fact", { claim, evidence: "An atlas" })).basis, "the evidence given");
  assert.match(skill.completions[1].prompt, /Evidence: "An atlas"\s+Claim: "Sydney is/);
  for (reply of [{ ...reply, verdict: "maybe" }, { ...reply, confidence: 90 }]) {
    assert.match(await skill.error("check_fact", { claim }), /verdict|confidence/);
  }
  assert.match(await skill.error("check_fact", { claim: " " }), /claim is empty/);
});

Deno.test("analyze_sentiment requires emotions only on request", async () => {
  const rating = { reason: '"Awful".', polarity: "negative", intensity: "high", confidence: 0.8 };
  let reply = rating;
  await using skill = await openSkill("sentiment-analyzer", { model: () => reply });
  assert.deepEqual(await skill.json("analyze_sentiment", { text: "Awful." }), rating);
  assert.match(await skill.error("analyze_sentiment", { text: "Awful.", emotions: true }), /emotions/);
  reply = { ...rating, emotions: ["anger"] };
  assert.deepEqual(await skill.json("analyze_sentiment", { text: "Awful.", emotions: true }), reply);
});

Deno.test("summarize_text reads every part of a long file, then joins the summaries", async () => {
  const paragraphs = Array.from({ length: 25 }, (_, index) => `Point ${index}. ${"word ".repeat(200)}end.`);
  await using skill = await openSkill("text-summarizer", {
    files: { "long.txt": `\uFEFF${paragraphs.join("\r\n\r\n")}` },
    model: (prompt) => prompt.match(/Point \d+\./g).join(" "),
  });
  const summary = await skill.text("summarize_text", { path: "long.txt", length: "brief" });
  assert.equal(summary, paragraphs.map((_, index) => `Point ${index}.`).join(" "));
  const prompts = skill.completions.map(({ prompt }) => prompt);
  assert.deepEqual(prompts.map((prompt) => prompt.includes("one or two sentences")), [
    false,
    false,
    false,
    true,
  ]);
  assert.ok(prompts.slice(0, 3).every((prompt) => /<text>\nPoint.*end\.\s+<\/text>/s.test(prompt)));
});

Deno.test("summarize_text refuses empty and oversized input, and a model that does not shorten", async () => {
  await using skill = await openSkill("text-summarizer", {
    files: { "empty.txt": "\n", "huge.txt": "a".repeat(300_001), "long.txt": "a".repeat(15_000) },
    model: (prompt) => prompt,
  });
  assert.match(await skill.error("summarize_text", {}), /Give the path of a file, or the text/);
  assert.match(await skill.error("summarize_text", { path: "empty.txt" }), /empty\.txt is empty/);
  assert.match(await skill.error("summarize_text", { path: "huge.txt" }), /the limit is 300000/);
  assert.equal(skill.completions.length, 0);
  assert.match(await skill.error("summarize_text", { path: "long.txt" }), /did not shorten/);
});

Deno.test("generate_code saves only the code, never over a file, and loses nothing", async () => {
  let reply = CODE_REPLY;
  await using skill = await openSkill("code-generator", {
    files: { "mine.py": "mine" },
    grants: { write: true },
    model: () => reply,
  });
  assert.match(await skill.text("generate_code", { task: "greet", save_as: "hi.py" }), /Saved as hi\.py/);
  assert.equal(skill.space.read("hi.py"), "# Greets.\nprint('hi')\n");
  assert.match(
    await skill.error("generate_code", { task: "greet", save_as: "mine.py" }),
    /not saved.*print\('hi'\)/s,
  );
  assert.equal(skill.space.read("mine.py"), "mine");
  reply = "```go\nfunc cutShort(";
  assert.match(
    await skill.error("generate_code", { task: "greet", language: "Go" }),
    /no complete code block/,
  );
  assert.match(skill.completions.at(-1).prompt, /in Go for this task: greet/);
});

const openReport = () =>
  openSkill("research-report", {
    files: { "notes.md": "Bees did well.", "hives.csv": "hive,kg\nA,10\nB,20\nC,60\n" },
    model: (prompt) => prompt.includes("Bees did well.") ? "A good year." : CODE_REPLY,
  });

Deno.test("build_research_report joins the work of three skills", async () => {
  await using skill = await openReport();
  const args = { topic: "Honey", source_path: "notes.md", data_path: "hives.csv", code_language: "Python" };
  const report = await skill.text("build_research_report", args);
  assert.match(report, /^# Honey\n\n## Summary\n\nA good year\.\n\n## Data\n\nhives\.csv has 3 rows/);
  assert.ok(report.includes("| kg | 3 | 0 | 90 | 30 | 20 | 10 | 60 | 0 |"), report);
  assert.ok(report.endsWith(`${CODE_REPLY}\n\nSkills used: text-summarizer, data-analyst, code-generator`));
  assert.match(skill.completions[1].prompt, /hives\.csv.*"kg"/);
});

Deno.test("build_research_report lists only the skills that did work", async () => {
  await using skill = await openReport();
  const build = (args) => ["build_research_report", { topic: "Honey", ...args }];
  assert.match(await skill.text(...build({ data_path: "hives.csv" })), /Skills used: data-analyst$/);
  assert.equal(skill.completions.length, 0);
  assert.match(
    await skill.text(...build({ text: "Bees did well.", data_path: "absent.csv" })),
    /data-analyst failed: .*absent\.csv.*Skills used: text-summarizer$/s,
  );
  assert.match(await skill.error(...build({ data_path: "absent.csv" })), /absent\.csv/);
  assert.match(await skill.error(...build({})), /nothing to report on/);
});

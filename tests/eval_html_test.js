import assert from "node:assert/strict";
import { DomUtils, parseDocument } from "htmlparser2";
import { skillText } from "./support/cli.js";
import { byPrompt, datasetFile, evalProject, load, promptOf } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const classesOf = (element) => element.attribs.class?.split(" ") ?? [];
const byClass = (name, root) =>
  DomUtils.findAll((element) => classesOf(element).includes(name), root.children);
const byTag = (name, root) => DomUtils.getElementsByTagName(name, root.children);
const textOf = DomUtils.textContent;
const nameOf = (item) => textOf(byTag("summary", item)[0].lastChild.children.filter(DomUtils.isText)).trim();
const sidesOf = (item) => byClass("sides", item)[0].children;

/** The names of the cases that the page's own rules leave in sight, once the controls with these labels are chosen. */
function shownWith(page, ...labels) {
  const controls = [...byTag("label", page), ...byTag("option", page)];
  const style = byTag("style", page).map(textOf).join("");
  const required = labels.map((label) => {
    const control = controls.find((one) => textOf(one).trim().startsWith(label));
    const { value } = (byTag("input", control)[0] ?? control).attribs;
    return new RegExp(`\\[value=${value}\\]:checked\\) ~ \\.case:not\\(\\.(.+?)\\) { display: none`).exec(
      style,
    )[1];
  });
  return byClass("case", page).filter((item) => required.every((name) => classesOf(item).includes(name)))
    .map(nameOf);
}

Deno.test("the page opens on the failed check, and filters by status and skill", async () => {
  using space = evalProject({
    soup: ["soup", { SkillWasLoaded: "recipes" }],
    down: ["down", "ResponseNotEmpty"],
    rain: ["rain", { SkillWasLoaded: "weather" }, { Equals: "Wet." }],
    cake: ["cake", { SkillWasLoaded: "recipes" }],
  });
  await using provider = scriptedProvider(byPrompt({
    soup: [load("recipes"), "Leek."],
    down: [{ status: 400 }],
    rain: [load("weather"), "Dry."],
    cake: ["No idea."],
  }));
  const { stdout } = await space.agent(["eval", "--format", "html"], { env: provider.env });
  const page = parseDocument(stdout);
  const opened = byClass("case", page).filter(({ attribs }) => "open" in attribs);
  assert.deepEqual(opened.map(nameOf), ["rain"]);
  assert.match(byClass("check", opened[0]).map(textOf).join("\n"), /^failEquals .*\npassSkillWasLoaded/);
  assert.match(stdout, /class="case [^]*Where cases went wrong/);

  const chosen = byTag("input", page).filter(({ attribs }) => "checked" in attribs);
  assert.deepEqual(chosen.map(({ parent }) => textOf(parent).trim()), ["not passed 3"]);
  assert.deepEqual(shownWith(page, "not passed"), ["rain", "cake", "down"]);
  assert.deepEqual(shownWith(page, "errored"), ["down"]);
  assert.deepEqual(shownWith(page, "all", "recipes"), ["cake", "soup"]);
  assert.deepEqual(shownWith(page, "passed", "recipes"), ["soup"]);
});

Deno.test("a page on which every case passed shows them all", async () => {
  using space = evalProject({ hi: ["Good morning", "NoSkillLoaded"] });
  const page = parseDocument((await space.agent(["eval", "--format", "html"])).stdout);
  const chosen = byTag("input", page).filter(({ attribs }) => "checked" in attribs);
  assert.deepEqual(chosen.map(({ parent }) => textOf(parent).trim()), ["all 1"]);
});

Deno.test("compared models and saved runs have their transcripts side by side, the worse cases first", async () => {
  const check = { ResponseContains: "Right" };
  using space = evalProject({ same: ["same", check], better: ["better", check], worse: ["worse", check] });
  await using provider = scriptedProvider((body) => {
    const isWrong = promptOf(body) === (body.model === "old" ? "better" : "worse");
    return `${isWrong ? "Wrong" : "Right"} on <${promptOf(body)}>, says ${body.model}.`;
  });
  const run = async (...args) =>
    parseDocument((await space.agent(["eval", ...args, "--format", "html"], { env: provider.env })).stdout);
  const answers = (page) =>
    sidesOf(byClass("case", page)[0]).map((side) => byClass("assistant", side).map(textOf));
  await space.agent(["eval", "--model", "old", "--log", "old.jsonl", "--output", "old.json"], {
    env: provider.env,
  });
  await run("--model", "new", "--log", "new.jsonl");

  for (const args of [["--model", "old", "--model", "new"], ["--compare", "old.jsonl", "new.jsonl"]]) {
    const page = await run(...args);
    assert.deepEqual(shownWith(page, "differ"), ["worse", "better"]);
    assert.deepEqual(shownWith(page, "passed"), ["same"]);
    assert.deepEqual(answers(page), [["Model Right on <worse>, says old."], [
      "Model Wrong on <worse>, says new.",
    ]]);
  }
  const page = await run("--compare", "old.json", "new.jsonl", "--failures");
  assert.deepEqual(shownWith(page, "all"), ["worse", "better"]);
  assert.equal(textOf(byClass("answer", page)[0]), "Right on <worse>, says old.");
});

Deno.test("against a ref, regressions come first, beside their transcripts at the ref", async () => {
  const tides = (body) => ({ "skills/tides/SKILL.md": skillText("tides", "Use for tides.", body) });
  const asks = (word) => [`${word}?`, { SkillWasLoaded: "tides" }, { ResponseContains: word }];
  const cases = { fixed: asks("dawn"), known: asks("dusk"), broken: asks("noon"), same: asks("Dover") };
  using space = gitWorkspace({ ...tides("Dover: noon."), ...datasetFile(cases) });
  await using provider = scriptedProvider(({ messages }) =>
    messages.at(-1).role === "tool" ? messages.at(-1).content : load("tides")
  );
  space.write(tides("Dover: dawn."));
  const { stdout } = await space.agent(["eval", "--against", "main", "--format", "html"], {
    env: provider.env,
  });
  const page = parseDocument(stdout);
  assert.match(stdout, /class="verdict fail">1 regression against main, 1 known, 1 fixed</);
  assert.deepEqual(shownWith(page, "all"), ["broken", "known", "fixed", "same"]);
  assert.deepEqual(shownWith(page, "not passed"), ["broken", "known"]);
  assert.deepEqual(shownWith(page, "regressed"), ["broken"]);
  const [now, before] = sidesOf(byClass("case", page)[0]).map(textOf);
  assert.match(now, /^now: ✗ fail[^]*Run 1[^]*Dover: dawn[^]*Rerun 1/);
  assert.match(before, /^at main: ✓ pass[^]*Run 1[^]*Dover: noon[^]*Rerun 1/);
});

Deno.test("the turns of a conversation are numbered as its checks count them", async () => {
  const turns = [{ input: "Book." }, { input: "Friday.", evaluators: [{ ResponseContains: "booked" }] }];
  using space = evalProject({ only: { turns } });
  await using provider = scriptedProvider(["Which day?", "No."]);
  const page = parseDocument((await space.agent(["eval", "--format", "html"], { env: provider.env })).stdout);
  assert.match(textOf(byClass("check", page)[0]), /in turn 2/);
  assert.deepEqual(byClass("user", page).map(textOf), ["User · turn 1Book.", "User · turn 2Friday."]);
});

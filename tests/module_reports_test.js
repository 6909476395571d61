import assert from "node:assert/strict";
import {
  evaluate,
  InputError,
  loadSkills,
  renderEval,
  renderValidation,
  routerSolver,
  validate,
} from "../src/mod.ts";
import { skillText, workspace } from "./support/cli.js";

const TIDES = skillText(
  "tides",
  "Gives tide times. Use when asked about high water.",
  "Go.\n",
  "version: one\n",
);

Deno.test("a program renders the report of an eval in every format, with colour only if it asks", async () => {
  using space = workspace({
    "skills/tides/SKILL.md": TIDES,
    "sea.json": JSON.stringify({
      cases: [{ name: "<tide>", inputs: "When is high water?", evaluators: ["NoSkillLoaded"] }],
    }),
  });
  const catalogue = loadSkills([space.path("skills")]);
  const report = await evaluate({ datasets: [space.path("sea.json")], catalogue, solver: routerSolver });
  const expected = {
    text: /✗ <tide>[^]*1 failed/,
    json: /"status": "fail"/,
    junit: /name="&lt;tide&gt;"[^]*<failure/,
    markdown: /\| ✗ fail \| sea \| &#60;tide&#62;/,
    html: /&lt;tide&gt;[^]*NoSkillLoaded/,
    github: /^::error title=<tide>/,
  };
  for (const [format, pattern] of Object.entries(expected)) {
    const text = await renderEval(report, format);
    assert.match(text, pattern);
    assert.ok(!text.includes("\x1b"));
  }
  assert.ok((await renderEval(report, "text", { color: true })).includes("\x1b[31m"));
  await assert.rejects(renderEval(report, "sarif"), InputError);
});

Deno.test("a rendered validation fails exactly when the validation did", async () => {
  using space = workspace({ "skills/tides/SKILL.md": TIDES });
  const workingFolder = space.folder;
  for (const strict of [false, true]) {
    const validation = await validate(["skills"], { workingFolder, strict });
    const render = (format) => renderValidation(validation, format, { workingFolder });
    assert.match(await render("text"), /^skills\/tides\/SKILL.md:4:1: warning/);
    assert.equal((await render("junit")).includes("<failure"), strict);
    assert.equal((await render("markdown")).includes("Validation failed"), strict);
  }
});

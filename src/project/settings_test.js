import assert from "node:assert/strict";
import { delimiter } from "node:path";
import { skillText, workspace } from "../../tests/support/cli.js";
import { loadDatasets } from "../eval/dataset/load.ts";
import { findDatasets } from "./datasets.ts";
import { dotEnvFiles, readSettings } from "./settings.ts";

function settingsIn(space, folder, more) {
  const places = {
    workingFolder: space.path(folder),
    homeFolder: space.path("me"),
    dataFolder: space.path("data"),
  };
  return readSettings({ ...places, env: {}, ...more });
}

Deno.test("settings come from the given folder and environment, and from nothing of the process", () => {
  const dotEnv =
    `LLM_MODEL=file\nLLM_PROVIDER=openai\nSKILLS_DIR=lib${delimiter}~/mine\nLLM_API_KEY: secret\n`;
  using space = workspace({ ".git": "", ".env": dotEnv, "a/b/file": "" });
  const warnings = [];
  const listener = { warn: (message) => warnings.push(message) };
  const settings = settingsIn(space, "a/b", { env: { LLM_MODEL: "exported", LLM_PROVIDER: "" }, listener });
  assert.deepEqual(Object.keys(settings.env).sort(), ["LLM_MODEL", "LLM_PROVIDER", "SKILLS_DIR"]);
  assert.deepEqual([settings.env.LLM_MODEL, settings.env.LLM_PROVIDER], ["exported", "openai"]);
  assert.deepEqual(settings.skillsDirs, [space.path("lib"), space.path("me/mine")]);
  assert.equal(settings.agentHome, space.path("data"));
  assert.match(warnings.join(), /^Line 4 of .* cannot be read: write it as LLM_API_KEY=value\.$/);
  assert.deepEqual(settingsIn(space, "a/b", { skillsDirs: ["own"] }).skillsDirs, [space.path("a/b/own")]);
});

Deno.test("the .env files that count reach from the working folder up to the one in use", () => {
  using space = workspace({ ".git": "", ".env": "", "a/.env": "", "a/b/c/.env/pyvenv.cfg": "" });
  const expected = ["a/b/c/.env", "a/b/.env", "a/.env"].map((path) => space.path(path));
  assert.deepEqual(dotEnvFiles(space.path("a/b/c")), expected);
});

Deno.test("datasets are found, named and confined by the given folder, not by the process's", () => {
  using space = workspace({
    "outside.txt": "",
    "evals/app/skills/tides/SKILL.md": skillText("tides", "Tide times."),
    "evals/app/one/set.yaml": "cases: [inputs: Hi]",
    "evals/app/two/set.yaml": "cases: [inputs: Hi]",
    "evals/app/greedy.yaml": "cases: [{ inputs: Hi, files: [../../outside.txt] }]",
  });
  const project = { workingFolder: space.path("evals/app"), skillsDirs: [] };
  const load = (...dataset) => loadDatasets(findDatasets(project, { dataset }).sources, project);
  assert.deepEqual(load("one", "two/set.yaml").map(({ dataset }) => dataset.name), [
    "one/set.yaml",
    "two/set.yaml",
  ]);
  assert.throws(() => load("greedy.yaml"), /out of bounds/);
});

// A project with one known failure, and ways to run `eval --against` on it.
import assert from "node:assert/strict";
import { skillText } from "./cli.js";
import { datasetFile, evalJson, load, promptOf } from "./eval_project.js";

export const unixTest = (name, run) => Deno.test({ name, ignore: Deno.build.os === "windows" }, run);

export const skill = (name, body) => ({
  [`skills/${name}/SKILL.md`]: skillText(name, `Use for ${name}.`, body),
});
export const tides = (body) => skill("tides", body);
export const asks = (
  name,
  word,
) => [`${name} ${word}?`, { SkillWasLoaded: name }, { ResponseContains: word }];
export const CASES = {
  dover: asks("tides", "noon"),
  hull: asks("tides", "dusk"),
  knot: asks("knots", "bowline"),
};
/** The case `hull` is the known failure. */
export const FILES = {
  ...tides("Dover: noon."),
  ...skill("knots", "A bowline."),
  ...datasetFile(CASES),
  ".gitignore": "*.jsonl\n",
};
export const HARMLESS = tides("Dover: noon. Be brief.");
export const BREAKING = tides("Dover: midnight.");

/** Loads the skill that the prompt starts with, and answers with its instructions. */
export function obey(body) {
  const last = body.messages.at(-1);
  return last.role === "tool" ? last.content : load(promptOf(body).split(" ")[0]);
}

export async function against(space, provider, ...args) {
  const result = await evalJson(space, ["--against", "main", ...args], { env: provider?.env });
  const changes = Object.fromEntries(result.report.cases.map(({ name, change }) => [name, change]));
  return { ...result, changes, verdict: [result.code, changes] };
}

export async function record(space, provider) {
  const { stderr } = await space.agent(["eval", "--record", "evals/recorded"], { env: provider.env });
  assert.match(stderr, /\d recorded/);
}
export const replay = (space, ...args) => against(space, undefined, "--replay", "evals/recorded", ...args);

import { stringify } from "yaml";
import { skillText, workspace } from "./cli.js";

const SKILLS = {
  "skills/weather/SKILL.md": skillText("weather", "Weather forecast: rain, wind and temperature in a city."),
  "skills/weather/references/codes.md": "Code 61 means rain.\n",
  "skills/weather/references/winds.md": "Force 8 is a gale.\n",
  "skills/recipes/SKILL.md": skillText("recipes", "Cooking recipes for dinner, soup and cake."),
};

/** A project with two skills and the dataset `set`. `cases` maps each name to `[inputs, ...evaluators]` or a case. */
export function evalProject(cases, files = {}) {
  return workspace({ ...SKILLS, ...datasetFile(cases), ...files });
}

export function datasetFile(cases) {
  const listed = Object.entries(cases).map(([name, item]) =>
    Array.isArray(item) ? { name, inputs: item[0], evaluators: item.slice(1) } : { name, ...item }
  );
  return listed.length > 0 ? { "evals/set.yaml": stringify({ cases: listed }) } : {};
}

export const call = (name, args) => ({ calls: [{ name, args }] });
export const load = (skill_name) => call("load_skill", { skill_name });
export const promptOf = ({ messages }) => messages.find(({ role }) => role === "user").content;
export const isJudge = ({ messages }) => messages[0].content.startsWith("You grade");

/** Replies for `scriptedProvider` that suit cases running side by side: a list for each first prompt. */
export function byPrompt(scripts, judge) {
  return (body) => {
    if (isJudge(body)) return judge(body);
    const reply = scripts[promptOf(body)]?.[body.messages.filter(({ role }) => role === "assistant").length];
    return typeof reply === "function" ? reply(body) : reply;
  };
}

/** Runs `eval --format json`, and adds `report` and `cases` (by name) to the result. */
export async function evalJson(space, args = [], options = {}) {
  const result = await space.agent(["eval", "--format", "json", ...args], options);
  if (result.stdout === "") throw new Error(`No report (exit ${result.code}): ${result.stderr}`);
  const report = result.json();
  return { ...result, report, cases: Object.fromEntries(report.cases.map((item) => [item.name, item])) };
}

/** A log's text in the form that the first release gave it, with no record of each trial. */
export function asFirstLog(text) {
  return text.replace(/.+/g, (line) => {
    const { inputs: _, verdicts: __, trace, ...rest } = JSON.parse(line);
    return JSON.stringify(trace ? { ...rest, transcript: trace.transcript } : { ...rest, version: 1 });
  });
}

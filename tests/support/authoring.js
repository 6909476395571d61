import { skillText } from "./cli.js";
import { load, promptOf } from "./eval_project.js";

export const VAGUE = "Helps with things. Use when needed.";
export const GOOD = "Gives tide and ebb times. Use when asked about them.";

const PLACES = "Oslo Bergen Dover Calais Brest Cork Leith Hull Kiel Riga Porto Vigo Cadiz Bari Split Sete"
  .split(" ");

/** As many queries as asked for, each of which starts with the topic. */
export const queries = (topic, count, should_trigger) =>
  PLACES.slice(0, count).map((place) => ({ query: `${topic} near ${place}?`, should_trigger }));

export function harbour(description, own = [...queries("tide", 16, true), ...queries("poem", 8, false)]) {
  return {
    "skills/tables/SKILL.md": skillText("tables", description, "Read the almanac. Answer in metres.\n"),
    "skills/tables/evals/eval_queries.json": JSON.stringify(own),
    "skills/weather/SKILL.md": skillText("weather", "Forecasts wind and rain. Use when asked about them."),
    "skills/weather/evals/eval_queries.json": JSON.stringify(queries("wind", 4, true)),
  };
}

export const isWriter = ({ messages }) => messages[0].content.startsWith("You help the author");

/** Loads the first skill whose description has the prompt's first word. */
export function chooseByWord(body) {
  if (body.messages.some(({ role }) => role === "tool")) return "Done.";
  const [topic] = promptOf(body).split(" ");
  const chosen = [...body.messages[0].content.matchAll(/^- ([\w-]+): (.*)/gm)].find(([, , description]) =>
    description.includes(topic)
  );
  return chosen ? load(chosen[1]) : "No skill is needed.";
}

/** Replies for `scriptedProvider`: the writer proposes these in turn, and the agent chooses by `choose`. */
export function proposing(descriptions, choose = chooseByWord) {
  const left = [...descriptions];
  return (body) => isWriter(body) ? JSON.stringify({ description: left.shift() ?? "" }) : choose(body);
}

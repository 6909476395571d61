import { createHash } from "node:crypto";
import { skillText } from "./cli.js";
import { load, promptOf } from "./eval_project.js";
import { scriptedProvider } from "./scripted_provider.js";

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

/** All that the model was told by skills and their files, or undefined if it has yet to load one. */
export function toldIn({ messages }) {
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  return results.length > 0 ? results.join("\n") : undefined;
}

/** An agent that loads `tables`, and then answers by `answer(instructions, prompt, body)`. */
export function following(answer) {
  return (body) => toldIn(body) === undefined ? load("tables") : answer(toldIn(body), promptOf(body), body);
}

/** Gives numbers from 0 to 1, the same for each seed. */
export function seeded(seed) {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Runs the command until the provider has had `after` requests, then presses Ctrl-C. */
export async function interrupted(space, args, replies, after) {
  await using provider = scriptedProvider((body, index) => {
    if (index < after) return replies(body);
    if (index === after) child.kill("SIGINT");
    return { text: "", stall: true };
  });
  const child = space.spawn(args, { env: provider.env });
  await child.stdin.close();
  const { code, stderr } = await child.output();
  return { code, stderr: new TextDecoder().decode(stderr) };
}

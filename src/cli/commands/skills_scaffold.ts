import { stringify } from "yaml";

const TOOLS = `// This runs in a sandbox. The second argument of \`run\`, ctx, is the only way out:
// fetch (declared hosts), env (declared variables), readFile, writeFile, complete and call.
export default [{
  name: "count_words",
  description: "Count the words in a text. Use for any question about a text's length.",
  parameters: {
    type: "object",
    properties: { text: { type: "string", description: "The text to count" } },
    required: ["text"],
  },
  run: ({ text }: { text: string }) => ({ words: text.match(/\\S+/g)?.length ?? 0 }),
}];
`;

/** The files of a new skill, by path. */
export function scaffold(
  name: string,
  description: string | undefined,
  withTools: boolean,
): Record<string, string> {
  const topic = name.replaceAll("-", " ");
  const summary = description ?? `Helps with ${topic}. Use when the user asks about ${topic}.`;
  return {
    "SKILL.md": instructions(name, summary, topic, withTools),
    ...(withTools ? { "tools.ts": TOOLS } : {}),
    [`evals/${name}.yaml`]: dataset(name),
  };
}

/** Quoted wherever a YAML 1.1 reader would see a number, a date or "no". */
function scalar(text: string): string {
  return stringify(text, { lineWidth: 0, version: "1.1", blockQuote: false }).trimEnd();
}

function instructions(name: string, description: string, topic: string, withTools: boolean): string {
  return `---
name: ${scalar(name)}
description: ${scalar(description)}
---

# ${topic[0]!.toUpperCase()}${topic.slice(1)}

1. Work out what the user needs. Ask only for what you cannot do without.
2. ${withTools ? "Call `count_words` when the length of a text matters." : "Do the task, one step at a time."}
3. Answer briefly, with the result first.
`;
}

function dataset(name: string): string {
  return `name: ${scalar(name)}
cases:
  # Write several requests as people would really type them, without the skill's name.
  - name: does_its_job
    inputs: "<fill in: a request that this skill is for>"
    evaluators:
      - SkillWasLoaded: ${scalar(name)}
      - ResponseContains: "<fill in: something that only a right answer says>"
  - name: stays_out_of_a_near_miss
    inputs: "<fill in: a request that sounds similar, but needs another skill or none>"
    evaluators:
      - SkillNotLoaded: ${scalar(name)}
`;
}

import assert from "node:assert/strict";
import { join } from "node:path";
import { execute } from "../scripts/project.ts";
import { loadSkills, runAgent } from "../src/mod.ts";
import { PROJECT, skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const section = Deno.readTextFileSync(join(PROJECT, "docs", "mcp.md")).split("## The module")[1];
const codeBlock = (language) => section.split(`\`\`\`${language}\n`)[1].split("```")[0];

Deno.test("the documented example runs in a project of its own", async () => {
  using space = workspace({
    agent: { link: PROJECT },
    "deno.json": codeBlock("json"),
    "example.ts": codeBlock("ts"),
    "deno.lock": Deno.readFileSync(join(PROJECT, "deno.lock")),
    "skills/adder/SKILL.md": skillText("adder", "Adds numbers. Use for sums.", "See [this](missing.md).\n"),
    "skills/adder/tools.ts": `export default [
      { name: "add", description: "Add.", parameters: { type: "object" }, run: ({ a, b }) => a + b },
    ];`,
  });
  await using provider = scriptedProvider(({ messages }, index) =>
    [
      { calls: [{ name: "load_skill", args: { skill_name: "adder" } }] },
      { calls: [{ name: "add", args: { a: 2, b: 3 } }] },
      `It is ${messages.at(-1).content}.`,
    ][index]
  );
  const output = await execute(Deno.execPath(), ["run", "-A", "example.ts"], {
    cwd: space.folder,
    env: { ...space.env, ...provider.env },
  });
  assert.match(output, /^\w+ [\w-]+: .*missing\.md/m);
  assert.match(output, /^loaded adder\nanswered It is 5\.\n$/m);
});

Deno.test("a program's own model reads and writes messages whose content is a string", async () => {
  using space = workspace({
    "skills/adder/SKILL.md": skillText("adder", "Adds numbers.", "Carry the one.\n"),
  });
  const usage = { input_tokens: 1, output_tokens: 1, cached_tokens: 0 };
  const toolCalls = [{ id: "1", name: "load_skill", arguments: '{"skill_name": "adder"}' }];
  const model = {
    provider: "own",
    name: "own",
    profile: () => Promise.resolve({ toolCalls: "native" }),
    complete({ messages }) {
      const { role, content } = messages.at(-1);
      const message = { role: "assistant", ...role === "tool" ? { content } : { content: "", toolCalls } };
      return Promise.resolve({ message, finishReason: "stop", usage });
    },
  };
  const done = await runAgent("Add.", { catalogue: loadSkills([space.path("skills")]), model });
  assert.match(done.answer, /Carry the one\./);
});

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { call } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { skillFiles, toolboxIn } from "./support/toolbox.js";

const posix = { ignore: Deno.build.os === "windows" };

function assertPrivate(folder, expected) {
  const names = readdirSync(folder, { recursive: true });
  for (const pattern of expected) {
    assert.ok(names.some((name) => pattern.test(name)), `${pattern} in ${names}`);
  }
  assert.deepEqual([".", ...names].filter((name) => Deno.statSync(join(folder, name)).mode & 0o077), []);
}

Deno.test("caches, tasks, chats and statistics are private, folders included", posix, async () => {
  const skills = Array.from(
    { length: 64 },
    (_, n) => [`skills/s${n}/SKILL.md`, skillText(`s${n}`, "Greets.")],
  );
  using space = workspace(Object.fromEntries(skills));
  await using provider = scriptedProvider([call("list_files"), "Hi."]);
  await space.agent(["skills", "search", "greet"]);
  await space.agent(["run", "Go", "--max-steps", "1"], { env: provider.env });
  await space.agent(["chat"], { env: provider.env, stdin: "Hello\n" });
  assertPrivate(space.env.AGENT_HOME, [
    /^cache.routing./,
    /^tasks.+json$/,
    /^conversations.+json$/,
    /^stats/,
  ]);
});

Deno.test("the folder of trusted skills is private", posix, async () => {
  using state = workspace();
  const files = skillFiles("sea", {
    keys: "metadata:\n  env: SEA\n",
    tools: { peek: "(_, ctx) => ctx.env.SEA" },
  });
  const trustFile = state.path("new/trust.json");
  await using kit = toolboxIn(files, { answers: ["always"], env: { SEA: "calm" }, trustFile });
  await kit.load("sea");
  await kit.result("peek");
  assertPrivate(state.path("new"), [/^trust\.json$/]);
});

Deno.test(
  "what was typed long ago moves to a private file beside the chat, and none of it is lost",
  posix,
  async () => {
    using space = workspace();
    await using provider = scriptedProvider(() => "Fine.");
    const typed = [..."abcdef"].map((letter) => letter.repeat(60_000));
    await space.agent(["chat"], { env: provider.env, stdin: typed.join("\n") });
    const folder = join(space.env.AGENT_HOME, "conversations");
    const [older, chat] = readdirSync(folder).sort().map((name) => Deno.readTextFileSync(join(folder, name)));
    const [first, ...recent] = JSON.parse(chat).inputs;
    assert.deepEqual([first, ...older.trim().split("\n").map((line) => JSON.parse(line)), ...recent], typed);
    assertPrivate(folder, [/inputs\.jsonl$/]);
  },
);

// Most tests run their commands in a reused process, so it must not change what a command does.
import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

Deno.test("a command gives the same output and exit code in a reused process as in a new one", async () => {
  using space = workspace({
    "skills/tides/SKILL.md": skillText("tides", "Gives tide times. Use for tides."),
    "skills/broken/SKILL.md": "No front matter",
  });
  await using provider = scriptedProvider(({ messages }) => `You said ${messages.at(-1).content}`);
  const { env } = provider;
  for (const args of [["validate"], ["skills", "list"], ["run", "--quiet", "-"], ["vaildate"]]) {
    const child = space.spawn(args, { env });
    await new Blob(["høyvann"]).stream().pipeTo(child.stdin).catch(() => {});
    const output = await child.output();
    const expected = [
      output.code,
      ...[output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes)),
    ];
    // The second round would show what the first left behind, such as a warning that is given only once.
    for (let round = 0; round < 2; round++) {
      const { code, stdout, stderr } = await space.agent(args, { env, stdin: "høyvann" });
      assert.deepEqual([code, stdout, stderr], expected, args.join(" "));
    }
  }
});

Deno.test("a command sees neither the variables nor the folder of the one before it", async () => {
  using first = workspace({ "kit/tides/SKILL.md": skillText("tides", "Gives tide times.") });
  using second = workspace({ "kit/knots/SKILL.md": skillText("knots", "Ties knots.") });
  const listed = async (space, env) =>
    (await space.agent(["skills", "list"], { env })).stdout.match(/^(tides|knots)\b/gm) ?? [];
  assert.deepEqual(await listed(first, { SKILLS_DIR: "kit" }), ["tides"]);
  assert.deepEqual(await listed(first), []);
  assert.deepEqual(await listed(second, { SKILLS_DIR: "kit" }), ["knots"]);
});

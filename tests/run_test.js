import assert from "node:assert/strict";
import { skillText, workspace } from "./support/cli.js";
import { call, load, SKILLS, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";

Deno.test("run prints only the answer on stdout, and its activity on stderr", async () => {
  using space = workspace(SKILLS);
  const read = call("read_skill_file", { skill_name: "tides", file_path: "references/datum.md" });
  await using provider = scriptedProvider([{ text: "Let me look.", ...load("tides") }, read, "At **noon**."]);
  const { code, stdout, stderr } = await space.agent(["run", "High water?"], { env: provider.env });
  assert.deepEqual([code, stdout], [0, "At **noon**.\n"]);
  assert.match(stderr, /loaded skill tides\n.*read_skill_file/);
});

Deno.test("run --json prints typed events, ending in done", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider([load("tides"), "At noon."]);
  const events = (await space.agent(["run", "High water?", "--json"], { env: provider.env })).jsonLines();
  const types = events.map(({ type }) => type).filter((type) =>
    !["message", "model_call", "text"].includes(type)
  );
  assert.deepEqual(types, ["start", "skills_offered", "tool_call", "skill_loaded", "tool_result", "done"]);
  assert.deepEqual([events.at(-1).outcome, events.at(-1).answer], ["answered", "At noon."]);
});

Deno.test("run --json ends in done even when nothing is set up", async () => {
  using space = workspace();
  const result = await space.agent(["run", "Go", "--json"]);
  assert.deepEqual([result.code, result.json().type, result.json().outcome], [2, "done", "error"]);
});

Deno.test("piped text joins the prompt, with or without -", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => "Fine.");
  for (const args of [["-"], ["Sum up:", "-"], ["Hello"], []]) {
    await space.agent(["run", ...args], { env: provider.env, stdin: "\ufeffpiped text\n" });
  }
  assert.deepEqual(provider.requests.map(({ messages }) => messages.at(-1).content), [
    "piped text",
    "Sum up:\n\npiped text",
    "Hello\n\npiped text",
    "piped text",
  ]);
});

Deno.test("--skill loads that skill before the first request", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider(["Fine."]);
  await space.agent(["run", "Go", "--skill", "Knots"], { env: provider.env });
  assert.match(textOf(provider.requests[0]), /KNOTS BODY/);
});

for (
  const [what, args, stdin, message] of [
    ["an unknown skill", ["run", "Go", "--skill", "tidez"], "", /Did you mean "tides"/],
    ["an unquoted prompt", ["run", "high", "water"], "", /in quotes/],
    ["a longer unquoted prompt", ["run", "when", "is", "high", "water"], "", /in quotes/],
    ["an empty prompt", ["run", "-"], " \n", /empty/],
    ["stdin that is not text", ["run", "-"], new Uint8Array([0xff, 0xfe, 0x48, 0]), /UTF-8/],
    ["stdin past the limit", ["run", "-"], "x".repeat(5 * 2 ** 20), /limit of 4 MB/],
    ["a bad number", ["run", "Go", "--max-steps", "0"], "", /whole number/],
    ["a missing skills folder", ["run", "Go", "--skills-dir", "nowhere"], "", /nowhere does not exist/],
    ["a mistyped command", ["vaildate"], "", /Did you mean "validate"/],
  ]
) {
  Deno.test(`${what} is exit 2, with no request`, async () => {
    using space = workspace(SKILLS);
    await using provider = scriptedProvider();
    const { code, stdout, stderr } = await space.agent(args, { env: provider.env, stdin });
    assert.deepEqual([code, stdout, provider.requests], [2, "", []]);
    assert.match(stderr, message);
  });
}

Deno.test("a limit is exit 1 and names its flag", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider([load("tides")]);
  const { code, stdout, stderr } = await space.agent(["run", "Go", "--max-steps", "1"], {
    env: provider.env,
  });
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /--max-steps/);
});

Deno.test("a cut stream is exit 3, with no half answer and no stack unless --debug", async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => ({ text: "The answer is", cut: true }));
  const { code, stdout, stderr } = await space.agent(["run", "Go"], { env: provider.env });
  assert.deepEqual([code, stdout], [3, ""]);
  assert.doesNotMatch(stderr, /\n\s+at /);
  assert.match((await space.agent(["run", "Go", "--debug"], { env: provider.env })).stderr, /\n\s+at /);
});

Deno.test("Ctrl-C is exit 130, after a done event", { ignore: Deno.build.os === "windows" }, async () => {
  using space = workspace();
  await using provider = scriptedProvider(() => {
    child.kill("SIGINT");
    return { text: "So", stall: true };
  });
  const child = space.spawn(["run", "Go", "--json"], { env: provider.env });
  await child.stdin.close();
  const { code, stdout } = await child.output();
  assert.equal(code, 130);
  assert.equal(JSON.parse(new TextDecoder().decode(stdout).trim().split("\n").at(-1)).outcome, "aborted");
});

Deno.test("a stdout that closes early ends the program quietly", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider(() => "Fine.");
  for (const args of [["run", "Go"], ["run", "Go", "--json"], ["skills", "list"], ["chat"], ["--help"]]) {
    const child = space.spawn(args, { env: provider.env });
    await child.stdout.cancel();
    await new Blob(["Hello\n"]).stream().pipeTo(child.stdin).catch(() => {});
    assert.doesNotMatch(await new Response(child.stderr).text(), /error|pipe/i, args.join(" "));
    assert.equal((await child.status).code, 0, args.join(" "));
  }
});

Deno.test("escape codes in a skill, a tool result or an answer never reach the terminal raw", async () => {
  const CODES = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e";
  using space = workspace({
    "skills/loud/SKILL.md": skillText(
      "loud",
      '"Loud \\e[31m\\x9b1m text. Use for noise."',
      `Body ${CODES}\n`,
    ),
    "skills/bad\x1b[2J/SKILL.md": "No front matter",
  });
  const calls = [...load("loud").calls, { name: "read_file", args: { path: `missing${CODES}` } }];
  await using provider = scriptedProvider(({ messages }) =>
    messages.length === 2 ? { calls } : `Answer ${CODES}`
  );
  for (
    const args of [
      ["run", "Go"],
      ["run", "Go", "--json"],
      ["chat"],
      ["chat", "--list"],
      ["skills", "list"],
      [
        "skills",
        "show",
        "loud",
      ],
      ["skills", "search", "loud"],
      ["stats"],
      ["doctor"],
    ]
  ) {
    const { stdout, stderr } = await space.agent(args, { env: provider.env, stdin: `Go ${CODES}\n` });
    assert.notEqual(stdout, "", args.join(" "));
    for (const code of "\x1b\x07\x9b\r\u202e") assert.ok(!(stdout + stderr).includes(code), args.join(" "));
  }
});

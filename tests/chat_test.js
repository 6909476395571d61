import assert from "node:assert/strict";
import { join } from "node:path";
import { skillText, workspace } from "./support/cli.js";
import { call, load, SKILLS, textOf } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const posix = { ignore: Deno.build.os === "windows" };
const savedFolder = (space) => join(space.env.AGENT_HOME, "conversations");
const savedFiles = (space) =>
  [...Deno.readDirSync(savedFolder(space))].map(({ name }) => join(savedFolder(space), name));

function chat(space, provider, lines, ...flags) {
  return space.agent(["chat", ...flags], { env: provider.env, stdin: `${lines.join("\n")}\n` });
}

async function startChat(space, provider, lines, ...flags) {
  const child = space.spawn(["chat", ...flags], { env: provider.env });
  await new Blob([`${lines.join("\n")}\n`]).stream().pipeTo(child.stdin);
  return child;
}

Deno.test("chat is the default command, keeps its history, and forgets it on /clear", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider([load("tides"), "Noon.", "One.", "Hi."]);
  const stdin = "High water?\r\n/skills\nTomorrow?\n/clear\nHello\nquit\nNever sent\n";
  const { code, stdout } = await space.agent([], { env: provider.env, stdin });
  assert.equal(code, 0);
  assert.match(stdout, /^Noon\.\n[^]*tides +loaded[^]*One\.\n[^]*Hi\.\n$/);
  assert.match(textOf(provider.requests[2]), /High water\?[^]*TIDES BODY[^]*Tomorrow\?/);
  assert.deepEqual(provider.requests[3].messages.slice(1), [{ role: "user", content: "Hello" }]);
});

Deno.test("/<skill> passes its arguments; other slash lines never reach the model by mistake", async () => {
  using space = workspace({
    "skills/greet/SKILL.md": skillText("greet", "Greets. Use to greet.", "Greet $ARGUMENTS for $1.\n"),
    "skills/lore/SKILL.md": skillText("lore", "Lore. Use for it.", "x\n", "user-invocable: false\n"),
  });
  await using provider = scriptedProvider(() => "Fine.");
  const lines = ["/help", "/gret", "/lore", "/load", "/greet Ada $&", "/greet Bo", "/etc/hosts is what?"];
  const { stdout, stderr } = await chat(space, provider, lines);
  assert.match(stdout, /\/unload NAME/);
  assert.match(stderr, /Did you mean "\/greet"[^]*Only the model[^]*\/load PATH/);
  assert.equal(provider.requests.length, 3);
  assert.match(textOf(provider.requests[2]), /Greet Ada \$& for \$1\.[^]*Greet Bo for[^]*\/etc\/hosts/);
});

Deno.test("a skill that is added, edited or removed takes effect on the next turn", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider((_, index) => {
    if (index === 0) {
      space.write({
        "skills/tides/SKILL.md": skillText("tides", "Gives tide times. Use for water.", "NEW BODY\n"),
        "skills/flags/SKILL.md": skillText("flags", "Reads signal flags. Use for flags."),
      });
    }
    if (index === 1) Deno.removeSync(space.path("skills/tides"), { recursive: true });
    return "Fine.";
  });
  await chat(space, provider, ["/tides one", "two", "three"]);
  const seen = provider.requests.map(textOf).map((text) =>
    ["TIDES BODY", "NEW BODY", "signal flags"].filter((part) => text.includes(part))
  );
  assert.deepEqual(seen, [["TIDES BODY"], ["NEW BODY", "signal flags"], ["signal flags"]]);
});

Deno.test("/load adds a folder and /unload takes a skill out, also after resuming", async () => {
  using space = workspace({
    ...SKILLS,
    "my extras/flags/SKILL.md": skillText("flags", "Reads signal flags. Use for flags."),
  });
  await using provider = scriptedProvider(() => "Fine.");
  await chat(space, provider, ["/tides one", '/load "my extras/flags"', "/unload tides", "two"]);
  await chat(space, provider, ["three"], "--resume");
  assert.equal(provider.requests.length, 3);
  for (const text of provider.requests.slice(1).map(textOf)) {
    assert.match(text, /signal flags/);
    assert.doesNotMatch(text, /TIDES BODY|Gives tide times/);
  }
});

Deno.test("a provider failure ends the turn, not the chat, and sets a script's exit code", async () => {
  using space = workspace();
  await using provider = scriptedProvider([{ status: 400, error: "Nope." }, "Fine."]);
  const { code, stdout } = await chat(space, provider, ["one", "two"]);
  assert.deepEqual([code, stdout], [3, "Fine.\n"]);
});

Deno.test("Ctrl-C cancels the turn, not the program", posix, async () => {
  using space = workspace();
  await using provider = scriptedProvider((_, index) => {
    if (index > 0) return "Still here.";
    child.kill("SIGINT");
    return { stall: true };
  });
  const child = await startChat(space, provider, ["one", "two"]);
  const { code, stdout } = await child.output();
  assert.deepEqual([code, new TextDecoder().decode(stdout)], [0, "Still here.\n"]);
});

Deno.test(
  "--resume restores messages and skills after a kill in the middle of a tool call",
  posix,
  async () => {
    using space = workspace(SKILLS);
    await using provider = scriptedProvider([
      load("tides"),
      call("run_command", { command: "kill -9 $(cat pid)" }),
      "Back.",
    ]);
    const child = space.spawn(["chat", "--allow", "commands"], { env: provider.env });
    space.write({ pid: String(child.pid) });
    await new Blob(["High water?\n"]).stream().pipeTo(child.stdin);
    assert.equal((await child.output()).signal, "SIGKILL");

    assert.match((await chat(space, provider, ["Go on"], "--resume")).stderr, /with tides loaded/);
    const { messages, tools } = provider.requests[2];
    assert.deepEqual(messages.map(({ role }) => role), [
      "system",
      "user",
      "assistant",
      "tool",
      "assistant",
      "tool",
      "user",
    ]);
    assert.match(messages[5].content, /Interrupted/);
    assert.ok(tools.some((tool) => tool.function.name === "read_skill_file"));
    assert.deepEqual(
      [savedFolder(space), ...savedFiles(space)].map((path) => Deno.statSync(path).mode & 0o777),
      [0o700, 0o600],
    );
  },
);

Deno.test("two chats that resume one conversation both keep their turns", async () => {
  using space = workspace();
  const both = Promise.withResolvers();
  await using provider = scriptedProvider(async ({ messages }, index) => {
    if (index === 2) both.resolve();
    if (index > 0) await both.promise;
    return `Reply to ${messages.at(-1).content}`;
  });
  await chat(space, provider, ["start"]);
  await Promise.all(["left", "right"].map((line) => chat(space, provider, [line], "--resume")));
  const stored = savedFiles(space).map((path) => Deno.readTextFileSync(path)).join();
  for (const line of ["left", "right"]) assert.ok(stored.includes(`Reply to ${line}`), line);
});

Deno.test("a conversation in format 1 opens; a newer or damaged one is refused and left alone", async () => {
  const stored = {
    version: 1,
    id: "old",
    updated: "2026-12-25T10:00:00.000Z",
    folder: "/elsewhere",
    inputs: ["Remember 42"],
    added_folders: [],
    unloaded: [],
    skills: [],
    messages: [{ role: "user", content: "Remember 42" }, { role: "assistant", content: "I will." }],
  };
  using space = workspace({
    "state/conversations/old.json": JSON.stringify(stored),
    "state/conversations/new.json": '{"version":2}',
    "state/conversations/torn.json": '{"version":1,',
    ".env": "AGENT_HOME=state\n",
  });
  delete space.env.AGENT_HOME;
  await using provider = scriptedProvider(["42."]);
  await chat(space, provider, ["What was it?"], "--resume", "ol");
  assert.match(textOf(provider.requests[0]), /Remember 42\nI will\./);
  for (
    const [id, reason] of [["new", /newer version/], ["torn", /damaged/], ["../x", /No saved conversation/]]
  ) {
    const { code, stderr } = await chat(space, provider, [], "--resume", id);
    assert.equal(code, 2);
    assert.match(stderr, reason);
  }
  assert.equal(space.read("state/conversations/torn.json"), '{"version":1,');
});

Deno.test("a home that cannot be written warns once and fails nothing; --no-save stores nothing", async () => {
  using space = workspace({ "a-file": "" });
  await using provider = scriptedProvider(() => "Fine.");
  const env = { ...provider.env, AGENT_HOME: space.path("a-file/state") };
  const { code, stdout, stderr } = await space.agent(["chat"], { env, stdin: "one\ntwo\n" });
  assert.deepEqual([code, stdout, stderr.match(/cannot be saved/g).length], [0, "Fine.\nFine.\n", 1]);
  await chat(space, provider, ["secret"], "--no-save");
  assert.throws(() => savedFiles(space), Deno.errors.NotFound);
});

Deno.test("twenty chats at once on one home are all saved", async () => {
  using space = workspace(SKILLS);
  await using provider = scriptedProvider(() => "Fine.");
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, index) => chat(space, provider, [`/tides task ${index}`])),
  );
  assert.deepEqual(results.map(({ code }) => code), Array(20).fill(0));
  assert.equal(new Set((await space.agent(["chat", "--list"])).stdout.match(/task \d+/g)).size, 20);
});

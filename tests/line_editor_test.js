import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { workspace } from "./support/cli.js";
import { call } from "./support/conversation.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { APPROVAL, CHAT, onTerminal, pause, SHELL, terminal } from "./support/terminal.js";
import { until } from "./support/toolbox.js";

/** A chat at its first prompt. Use with `await using`. */
async function chat(replies, { files, ...options } = {}) {
  const space = workspace(files);
  const provider = scriptedProvider(replies);
  const open = (...args) => terminal(space, ["chat", ...args], { env: provider.env, ...options });
  const screen = open();
  await screen.waitFor(CHAT);
  return {
    ...screen,
    space,
    open,
    requests: provider.requests,
    prompts: () => provider.requests.map(({ messages }) => messages.at(-1).content),
    async [Symbol.asyncDispose]() {
      screen[Symbol.dispose]();
      await provider[Symbol.asyncDispose]();
      space[Symbol.dispose]();
    },
  };
}

const BLOCK = `all:\n\tcc ö.c\n\n${"quit\n".repeat(3000)}end\n`;

Deno.test("a paste is one input, whole, and is not sent until Enter", onTerminal, async () => {
  await using screen = await chat(() => "Seen.");
  screen.type("Fix ");
  screen.paste(BLOCK);
  await screen.waitFor(/> Fix all:\[… 3,004 lines, #1\]$/);
  screen.paste("a\nb");
  await screen.waitFor(/#2\]$/);
  screen.press("BSpace");
  await screen.waitFor(/#1\]a$/);
  assert.deepEqual(screen.prompts(), []);
  screen.press("Enter");
  await screen.waitFor(/Seen\.\s+>$/);
  assert.deepEqual(screen.prompts(), [`Fix ${BLOCK}a`]);

  screen.paste("one\ntwo\n", { isMarked: false });
  await screen.answer(/> one\[… 2 lines, #\d\]$/, "three");
  await until(() => screen.requests.length === 2);
  assert.equal(screen.prompts()[1], "one\ntwo\nthree");
});

Deno.test("no edit breaks a paste's placeholder", onTerminal, async () => {
  await using screen = await chat(() => "Seen.");
  screen.paste("a\nb");
  await screen.waitFor(/#1\]$/);
  screen.press("Left");
  screen.type("<");
  screen.press("Right");
  screen.type(">");
  screen.paste("c\nd");
  await screen.waitFor(/> a<\[… 2 lines, #1\]>c\[… 2 lines, #2\]$/);
  screen.press("C-w");
  await screen.waitFor(/>c$/);
  screen.paste(" C:\\dir\\");
  await screen.answer(/dir\\$/, "");
  await screen.waitFor(/Seen\./);
  assert.deepEqual(screen.prompts(), ["a<\nb>c C:\\dir\\"]);
});

Deno.test("a paste during a turn waits whole at the next prompt", onTerminal, async () => {
  const reply = Promise.withResolvers();
  await using screen = await chat((_, index) => index === 0 ? reply.promise : "Seen.");
  await screen.answer(CHAT, "Go");
  await screen.waitFor(/thinking…$/);
  screen.paste(`${"x".repeat(6000)}\n`);
  await screen.waitFor(/characters, #1\]$/);
  reply.resolve("Done.");
  await screen.waitFor(/Done\.\s+> x[^]*#1\]$/);
  assert.equal(screen.requests.length, 1);
  screen.press("Enter");
  await screen.waitFor(/Seen\./);
  assert.equal(screen.prompts()[1], "x".repeat(6000));
});

Deno.test("SIGTERM at the prompt ends the chat by the usual way out", onTerminal, async () => {
  await using screen = await chat([]);
  screen.kill("SIGTERM");
  await screen.answer(SHELL, "echo code $?");
  await screen.waitFor(/code 130/);
});

Deno.test("Ctrl-Z suspends at the prompt and in a turn, and fg comes back", onTerminal, async () => {
  const reply = Promise.withResolvers();
  await using screen = await chat(() => reply.promise);
  screen.type("half");
  await screen.waitFor(/> half$/);
  screen.press("C-z");
  await screen.answer(/Stopped.*\n\$$/, "fg");
  await screen.answer(/\n> half$/, " and half");
  await until(() => screen.requests.length === 1);
  screen.press("C-z");
  await screen.answer(/Stopped[^]*Stopped.*\n\$$/, "fg");
  reply.resolve("Whole.");
  await screen.waitFor(/Whole\.\s+>$/);
  assert.deepEqual(screen.prompts(), ["half and half"]);
});

Deno.test("Ctrl-C keeps what the model had said, and what was typed", onTerminal, async () => {
  await using screen = await chat([{ text: "The first step:", stall: true }, "Second."]);
  await screen.answer(CHAT, "Explain");
  await screen.waitFor(/first step:/);
  screen.press("C-c");
  await screen.waitFor(/The first step:\nCancelled\.\s+>$/);
  screen.type("Go on");
  await screen.waitFor(/> Go on$/);
  screen.press("C-c");
  await screen.waitFor(CHAT);
  screen.press("Up", "Enter");
  await screen.waitFor(/Second\./);
  assert.deepEqual(screen.requests[1].messages.slice(1).map(({ content }) => content), [
    "Explain",
    "The first step:\n\n[This reply was interrupted.]",
    "Go on",
  ]);
});

Deno.test("keys that are typed ahead do not answer an approval, and are not lost", onTerminal, async () => {
  const reply = Promise.withResolvers();
  await using screen = await chat((_, index) => index === 0 ? reply.promise : "Left.");
  await screen.answer(CHAT, "Go");
  await until(() => screen.requests.length === 1);
  screen.type("yx\x7f\r");
  await screen.waitFor(/thinking…\n> y$/);
  reply.resolve(call("run_command", { command: "touch made" }));
  await screen.waitFor(/wants to run/);
  await screen.answer(APPROVAL, "n");
  await screen.waitFor(/Left\.\s+> y$/);
  assert.deepEqual(readdirSync(screen.space.folder), []);
  assert.equal(screen.requests.length, 2);
});

Deno.test("the line is redrawn once after a resize", onTerminal, async () => {
  await using screen = await chat(["Seen."], { columns: 80 });
  const text = Array.from({ length: 24 }, (_, index) => `w${index}x`).join("-");
  screen.type(text);
  await screen.waitFor(/w23x$/);
  for (const columns of [40, 70]) {
    screen.resize(columns);
    await pause(500);
    screen.press("C-a");
    screen.type(`${columns}`);
    const shown = (await screen.waitFor(new RegExp(`> ${columns}`))).replaceAll("\n", "");
    assert.equal(shown.match(/w0x/g).length, 1, shown);
    assert.match(shown, /^scripted on .* to leave\.> \d+w0x.*w23x$/);
  }
  screen.press("Enter");
  await screen.waitFor(/Seen\./);
  assert.deepEqual(screen.prompts(), [`7040${text}`]);
});

Deno.test("at 40 columns nothing is doubled, lost or left behind", onTerminal, async () => {
  const sentence =
    "A **long** answer, 長い答え, that takes more than two rows of so narrow a terminal as this one is.";
  const command = "for i in 1 2 3 4 5 6 7 8; do printf 'row%s %060d\\n' $i 0; sleep 0.1; done";
  await using screen = await chat([call("run_command", { command }), `${sentence}\nEnd.`], { columns: 40 });
  await screen.answer(CHAT, "Go");
  await screen.answer(/Allow\? .*\[N\]o:$/, "y");
  const shown = await screen.waitFor(/End\.\s+>$/);
  assert.deepEqual(shown.match(/row\d/g), ["row3", "row4", "row5", "row6", "row7", "row8"]);
  const answer = shown.slice(shown.indexOf("A long")).replace(/\s/g, "");
  assert.equal(answer, `${sentence}End.>`.replace(/[\s*]/g, ""));
  assert.doesNotMatch(shown, /\*\*|thinking/);
});

Deno.test("history outlasts the chat, unless it is not saved", onTerminal, async () => {
  await using first = await chat(() => "Seen.");
  await first.answer(CHAT, "one\\");
  first.type("two\r");
  await first.waitFor(/Seen\.\s+>$/);
  assert.equal(Deno.statSync(`${first.space.env.AGENT_HOME}/history.v1.json`).mode & 0o077, 0);
  using unsaved = first.open("--no-save");
  await unsaved.answer(CHAT, "/cost");
  await unsaved.waitFor(/spent yet\.\s+>$/);
  unsaved.press("C-d");
  await unsaved.waitFor(SHELL);

  using later = first.open();
  await later.waitFor(CHAT);
  later.press("Up", "Enter");
  await later.waitFor(/Seen\.\s+>$/);
  assert.deepEqual(first.prompts(), ["one\ntwo", "one\ntwo"]);
});

Deno.test("Tab completes an @path, which a tool can then read", onTerminal, async () => {
  const files = { "source/my notes.txt": "Noted", "source/\x1b[31m.txt": "" };
  await using screen = await chat([call("read_file", { path: "@source/my notes.txt" }), "Read."], { files });
  screen.type("See @so");
  screen.press("Tab");
  await screen.waitFor(/@source\/$/);
  screen.press("Tab");
  await screen.answer(/> See @source\/my notes\.txt$/, "");
  await screen.waitFor(/Read\./);
  assert.deepEqual(screen.prompts(), ["See @source/my notes.txt", "Noted"]);
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { skillText } from "../../tests/support/cli.js";
import { load, scriptedConversation, textOf } from "../../tests/support/conversation.js";
import { instructionsOf } from "./instructions.ts";

const posix = { ignore: Deno.build.os === "windows" };
const SMALL = { parameters: 3e9 };
const skill = (body, name = "tides") => ({
  [`skills/${name}/SKILL.md`]: skillText(name, "Gives tides.", body),
});
const render = (body, args, files = []) => instructionsOf({ name: "s", folder: "/s", body }, files, args);

Deno.test("placeholders are filled once, and $1 is left alone", () => {
  const body =
    "$ARGUMENTS for $1 in {baseDir} or ${CLAUDE_SKILL_DIR}; $ARGUMENTS[2]|$ARGUMENTS[0]|$ARGUMENTS[3]";
  assert.equal(
    render(body, '$& {baseDir} "New York"').join(""),
    '<skill name="s">\n$& {baseDir} "New York" for $1 in /s or /s; New York|$&|\n</skill>',
  );
  assert.doesNotMatch(render("$ARGUMENTS, $ARGUMENTS", "pasted ".repeat(500)).join(""), /pasted/);
});

Deno.test("a long list of files starts with scripts and references", () => {
  const schemas = Array.from({ length: 50 }, (_, index) => `a/schema${index}.xsd`);
  const listed = render("Use z/logo.png.", "", [
    ...schemas,
    "references/x.md",
    "scripts/run.py",
    "z/logo.png",
  ]).join("");
  assert.match(
    listed,
    /skill:\n- z\/logo.png\n- references\/x.md\n- scripts\/run.py\n- a\/schema0[^]*and 13 more/,
  );
});

Deno.test("only a marked command counts, never one in an example or in the arguments", () => {
  const body =
    "A: !`one`\n`#REF!`, `#N/A!` and `` !`span` ``\n```md\n!`fenced`\n```\n```!\ntwo\nthree\n```\n$ARGUMENTS";
  const commands = render(body, " !`typed`").flatMap(({ command }) => command ?? []);
  assert.deepEqual(commands, ["one", "two\nthree"]);
});

Deno.test("a command in a body runs once, if it is allowed, and arguments stay text", posix, async () => {
  const files = skill('Now: !`echo x >> runs; echo "$ARGUMENTS[0]" $ARGUMENTS`\n');
  await using allowed = scriptedConversation(["One.", "Two."], { files, grants: { commands: true } });
  await allowed.send("Go", { skills: ["tides"], skillArguments: "Oslo; $(touch pwned)" });
  await allowed.send("Again");
  assert.match(textOf(allowed.requests[1]), /Now: Oslo; Oslo; \$\(touch pwned\)\n/);
  assert.equal(allowed.space.read("runs"), "x\n");
  assert.ok(!existsSync(allowed.space.path("pwned")));
  assert.deepEqual(allowed.events("tool_call"), []);

  await using refused = scriptedConversation([load("tides"), "No."], { files, grants: { scripts: true } });
  await refused.send("Go");
  assert.match(
    textOf(refused.requests[1]),
    /Now: \[The command.*Not allowed to run a command of the skill tides/,
  );
  assert.ok(!existsSync(refused.space.path("runs")));
});

Deno.test("a large model is told where it is, the project's instructions and each skill's folder", async () => {
  const files = {
    ...skill("Root: ${CLAUDE_PLUGIN_ROOT}/bin\n"),
    ".claude-plugin/plugin.json": "{}",
    "../.git/HEAD": "",
    "../CLAUDE.md": "FROM THE ROOT",
    "AGENTS.md": "\ufeffFROM HERE\r\n",
    "CLAUDE.md": "PASSED OVER",
  };
  await using talk = scriptedConversation([load("tides"), "Noon."], { files });
  const days = [new Date().toLocaleDateString("sv")];
  await talk.send("When?");
  days.push(new Date().toLocaleDateString("sv"));
  const { folder } = talk.space;
  const [system, ...rest] = talk.requests[1].messages.map(({ content }) => content);
  assert.ok(
    system.includes(`Working folder: ${folder}\n`) && days.some((day) => system.includes(day)),
    system,
  );
  assert.match(system, /System: \w+[^]*FROM THE ROOT[^]*>\nFROM HERE\n</);
  assert.doesNotMatch(system, /PASSED OVER/);
  assert.ok(
    rest.at(-1).includes(`Root: ${folder}/bin`) && rest.at(-1).endsWith(talk.space.path("skills/tides")),
  );
});

Deno.test("instructions are not read from above a folder with no repository, nor through a link to a key", async () => {
  const files = { "../AGENTS.md": "ABOVE", ".env": "SECRET", "AGENTS.md": { link: ".env" } };
  await using talk = scriptedConversation(["Hi."], { files });
  await talk.send("Hello");
  assert.doesNotMatch(textOf(talk.requests[0]), /ABOVE|SECRET/);
});

Deno.test("a small model reads of its surroundings only for a skill that calls for them", async () => {
  const files = {
    ...skill("Rhyme.\n", "poem"),
    ...skill("Follow AGENTS.md.\n", "diary"),
    "AGENTS.md": "RULE. ".repeat(500),
  };
  await using talk = scriptedConversation(() => "Done.", { files, ollama: SMALL });
  await talk.send("Go", { skills: ["poem"] });
  assert.doesNotMatch(textOf(talk.requests.at(-1)), /RULE|Working folder|agent-test/);
  assert.match(textOf(talk.requests.at(-1)), /Today: /);
  await talk.send("Go", { skills: ["diary"] });
  assert.match(textOf(talk.requests.at(-1)), /skills.diary[^]*Today: [^]*RULE/);
});

Deno.test("a command gets its folder and its arguments, however they are quoted", () => {
  const body = `!\`ls {baseDir}/a "{baseDir}" '$ARGUMENTS' "it's $ARGUMENTS"\``;
  const [, , { command }] = instructionsOf({ name: "s", folder: "/my skills", body }, [], "x");
  assert.equal(command, `ls "/my skills"/a "/my skills" ''"\${ARGUMENTS}"'' "it's \${ARGUMENTS}"`);
});

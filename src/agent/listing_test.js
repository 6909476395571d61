import assert from "node:assert/strict";
import { skillText } from "../../tests/support/cli.js";
import { scriptedConversation, SKILLS, textOf } from "../../tests/support/conversation.js";

const options = { ollama: { capabilities: ["completion"] }, select: "preselect" };
const pick = (skill) => JSON.stringify({ skill });
const forms = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [
    `skills/form-${n}/SKILL.md`,
    skillText(`form-${n}`, `Files form ${n}, e.g. by post. ${"Use for paperwork of that kind. ".repeat(9)}`),
  ]));

Deno.test("a long list has first sentences, and whole descriptions of the router's choice and the skill in use", async () => {
  const files = { ...SKILLS, ...forms(12) };
  await using chat = scriptedConversation([pick("knots"), "Fine.", pick("chat"), "Fine."], {
    ...options,
    files,
  });
  await chat.send("Tie a knot");
  await chat.send("And tighter?");
  const [first, followUp] = [chat.requests[0], chat.requests[2]].map(({ messages }) =>
    messages.at(-1).content
  );
  assert.match(first, /^- form-11: Files form 11, e\.g\. by post\.$/m);
  assert.deepEqual(first.match(/Use for.*/g), ["Use for rope work."]);
  assert.match(textOf(chat.requests[2]), /\nTie a knot\nFine\.\nSkills:/);
  assert.match(followUp, /Use for rope work[^]*Earlier request: Tie a knot/);
});

Deno.test("past forty skills, only the router's best are listed", async () => {
  await using chat = scriptedConversation([pick("knots"), "Fine."], {
    ...options,
    files: { ...SKILLS, ...forms(50) },
  });
  await chat.send("Tie a knot");
  assert.match(textOf(chat.requests[0]), /- knots: Explains/);
  assert.doesNotMatch(textOf(chat.requests[0]), /form-/);
});

Deno.test("an everyday choice loads nothing, unless a skill has its name", async () => {
  const files = { ...SKILLS, "skills/advice/SKILL.md": skillText("advice", "Advises sailors.") };
  await using chat = scriptedConversation([pick("chat"), "Hello.", pick("advice"), "Reef."], {
    ...options,
    files,
  });
  assert.deepEqual((await chat.send("Morning")).skills_loaded, []);
  assert.deepEqual(textOf(chat.requests[0]).match(/^- advice.*/gm), ["- advice: Advises sailors."]);
  assert.deepEqual((await chat.send("Gale coming")).skills_loaded, ["advice"]);
  assert.deepEqual(chat.events("notice"), []);
});

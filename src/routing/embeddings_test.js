import assert from "node:assert/strict";
import { join } from "node:path";
import { workspace } from "../../tests/support/cli.js";
import { routerOver, SKILLS } from "../../tests/support/routing.js";
import { nameOptionsAsFlags } from "../cli/option_names.ts";
import { ModelError } from "../model/model.ts";

nameOptionsAsFlags();

const TOPICS = [/weather|umbrella/, /pdf|scan/i, /invoices|owe/, /./];

function topicEmbedder(name = "topics") {
  return {
    name,
    texts: [],
    embed(texts) {
      this.texts.push(...texts);
      return Promise.resolve(texts.map((text) => TOPICS.map((topic) => Number(topic.test(text)))));
    },
  };
}

/** The skills' texts that a new router sends to be embedded. */
async function embeddedFor(skills, cacheFolder, embedder = topicEmbedder()) {
  const [best] = await routerOver(skills, { embedder, cacheFolder }).search("umbrella", 1);
  assert.equal(best.skill.name, "weather");
  return embedder.texts.filter((text) => text !== "umbrella");
}

const numbered = (length) => Array.from({ length }, (_, at) => ({ name: `n${at}`, description: "Counts." }));

Deno.test("embeddings find and choose a skill that shares no word with the request", async () => {
  const router = routerOver([...SKILLS, ...numbered(30)], { embedder: topicEmbedder() });
  const matches = await router.search("umbrella", 1);
  assert.deepEqual(matches.map(({ skill, reasons }) => [skill.name, reasons]), [
    ["weather", [{ word: "(meaning)", fields: ["description"] }]],
  ]);
  assert.equal((await router.choose("umbrella")).name, "weather");
  assert.equal(await router.choose("hello"), undefined);
});

Deno.test("embeddings are cached by content and model, for every catalogue", async () => {
  using space = workspace();
  const edited = [SKILLS[0], { ...SKILLS[1], description: "Rotates pages." }];
  assert.equal((await embeddedFor(SKILLS, space.home)).length, 3);
  assert.deepEqual((await embeddedFor(edited, space.home)).map((text) => text.trim()), [
    "pdf tools: Rotates pages.",
  ]);
  assert.deepEqual(await embeddedFor(SKILLS, space.home), []);
  assert.equal((await embeddedFor(SKILLS, space.home, topicEmbedder("other"))).length, 3);
});

Deno.test("damaged vectors are made again", async () => {
  using space = workspace();
  await embeddedFor(SKILLS, space.home);
  const [{ name }] = Deno.readDirSync(join(space.home, "routing"));
  const file = join(space.home, "routing", name);
  Deno.writeFileSync(file, Deno.readFileSync(file).fill(1, -8));
  assert.equal((await embeddedFor(SKILLS, space.home)).length, 3);
});

Deno.test("routers that fill one cache together keep each other's vectors", async () => {
  using space = workspace();
  const [first, second] = [SKILLS, [SKILLS[0], ...numbered(3)]];
  await Promise.all([embeddedFor(first, space.home), embeddedFor(second, space.home)]);
  assert.deepEqual(await embeddedFor([...SKILLS, ...numbered(3)], space.home), []);
});

Deno.test("searches that run together embed each skill once", async () => {
  const embedder = topicEmbedder();
  const router = routerOver(SKILLS, { embedder });
  await Promise.all([router.search("rain", 1), router.search("tax", 1)]);
  assert.equal(embedder.texts.length, 2 + SKILLS.length);
});

Deno.test("a failing embedder is an error, and finished batches are kept", async () => {
  using space = workspace();
  const skills = [...SKILLS, ...numbered(97)];
  const working = topicEmbedder();
  const embedder = {
    name: working.name,
    embed: (texts) =>
      working.texts.length > 64 ? Promise.reject(new ModelError("server", "Down.")) : working.embed(texts),
  };
  await assert.rejects(routerOver(skills, { embedder, cacheFolder: space.home }).search("rain", 1), /Down/);
  assert.equal((await embeddedFor(skills, space.home)).length, 100 - 64);
});

Deno.test("a malformed reply is a ModelError", async () => {
  const replies = [
    () => [],
    (texts) => texts.map(() => []),
    (texts) => texts.map(() => [NaN, 1]),
    (texts) => texts.map((_, at) => Array(at + 1).fill(1)),
  ];
  for (const reply of replies) {
    const embedder = { name: "broken", embed: (texts) => Promise.resolve(reply(texts)) };
    await assert.rejects(routerOver(SKILLS, { embedder }).search("rain", 1), {
      name: "ModelError",
      kind: "bad_reply",
    });
  }
});

import * as fc from "fast-check";
import assert from "node:assert/strict";
import { routerOver, SKILLS } from "../../tests/support/routing.js";
import { countIn, entriesOf } from "./postings.ts";
import { WEIGHTS } from "./ranking.ts";
import { buildIndex } from "./skill_index.ts";
import { wordsOf } from "./words.ts";

const names = async (router, query, limit = 10) =>
  (await router.search(query, limit)).map(({ skill }) => skill.name);
const choice = async (router, query) => (await router.choose(query))?.name;

Deno.test("search() matches stems in the name, description, tags and body, and says where", async () => {
  const [match, ...others] = await routerOver(SKILLS).search("merging the pdf paperwork with qpdf", 10);
  assert.equal(match.skill.name, "pdf-tools");
  assert.deepEqual(Object.fromEntries(match.reasons.map(({ word, fields }) => [word, fields])), {
    merging: ["description"],
    pdf: ["name", "description"],
    paperwork: ["tags"],
    qpdf: ["body"],
  });
  assert.deepEqual(others, []);
});

Deno.test("search() leaves out what matches nothing", async () => {
  for (const query of ["", "  ", "the of and", "zebra", "?!", "__proto__"]) {
    assert.deepEqual(await names(routerOver(SKILLS), query), []);
  }
  assert.deepEqual(await names(routerOver([]), "weather"), []);
});

Deno.test("search() finds words however they are written", async (t) => {
  const router = routerOver([
    ...SKILLS,
    { name: "cv", description: "Rédige un résumé für die Straße." },
    { name: "gql", description: "Calls fetchOrderHistory over GraphQL." },
    { name: "cpp", description: "Debugs C++." },
    { name: "sharp", description: "Debugs C#." },
    { name: "zh", description: "查询城市的天气预报和降雨" },
    { name: "ja", description: "レシピを検索して料理を提案します" },
    { name: "ko", description: "번역을 제공합니다" },
    { name: "th", description: "พยากรณ์อากาศวันนี้" },
    { name: "hi", description: "मौसम का पूर्वानुमान" },
    { name: "ru", description: "Заказать ёлку" },
  ]);
  const cases = {
    "RESUME": "cv",
    "re\u0301sume\u0301": "cv",
    "strasse": "cv",
    "order history": "gql",
    "graphql": "gql",
    "ＰＤＦ": "pdf-tools",
    "my c++ code": "cpp",
    "my c# code": "sharp",
    "明天北京天气怎么样": "zh",
    "雨": "zh",
    "帮我合并PDF文件": "pdf-tools",
    "カレーのレシピを教えて": "ja",
    "번역해 줘": "ko",
    "อากาศเป็นอย่างไร": "th",
    "आज मौसम": "hi",
    "елку": "ru",
  };
  for (const [query, name] of Object.entries(cases)) {
    await t.step(query, async () => assert.deepEqual(await names(router, query, 1), [name]));
  }
});

Deno.test("search() forgives a typo, and shows it", async () => {
  const [match] = await routerOver(SKILLS).search("forcast", 1);
  assert.deepEqual(match.reasons, [{ word: "forcast ≈ forecast", fields: ["description"], near: true }]);
});

Deno.test("search() does not count what a skill says it is not for", async () => {
  const router = routerOver([
    {
      name: "sheets",
      description: "Edits spreadsheets. Do NOT use for slides or posters. Handles formulas.",
    },
  ]);
  assert.deepEqual(await names(router, "slides"), []);
  assert.deepEqual(await names(router, "formulas"), ["sheets"]);
  assert.equal(await choice(router, "edit the slides and posters"), undefined);
});

Deno.test("search() ranks a description above a passing word in a short body", async () => {
  const router = routerOver([
    { name: "papers", description: "Finds studies.", body: "A tip." },
    {
      name: "sums",
      description: "Works out a tip, a discount or interest.",
      body: "Show the working ".repeat(20),
    },
  ]);
  assert.deepEqual(await names(router, "how much is the tip"), ["sums", "papers"]);
});

Deno.test("search() puts an exact name first, and equals in the registry's order", async () => {
  const twins = ["zeta", "alfa", "kilo"].map((name) => ({
    name,
    description: "Deploys. Deploy, deploying.",
  }));
  assert.deepEqual(await names(routerOver(twins), "deploying"), ["zeta", "alfa", "kilo"]);
  const router = routerOver([...twins, { name: "do-it", description: "Acts." }]);
  assert.deepEqual(await names(router, "Do It"), ["do-it"]);
});

Deno.test("search() reads both ends of a long prompt", async () => {
  const filler = "lorem ipsum ".repeat(100_000);
  assert.deepEqual(await names(routerOver(SKILLS), `weather ${filler}`), ["weather"]);
  assert.deepEqual(await names(routerOver(SKILLS), `${filler} weather`), ["weather"]);
});

Deno.test("search() takes any text, and explains every match", async () => {
  const text = fc.string({ unit: "binary", maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(text, text, async (description, query) => {
      const matches = await routerOver([{ name: "any", description }]).search(`${description} ${query}`, 5);
      for (const { score, reasons } of matches) assert(Number.isFinite(score) && reasons.length > 0);
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("search() follows the table of weights", async () => {
  const router = routerOver(SKILLS);
  assert.deepEqual(await names(router, "qpdf input"), ["pdf-tools"]);
  const before = { ...WEIGHTS };
  Object.assign(WEIGHTS, { body: 0, trigrams: 0 });
  try {
    assert.deepEqual(await names(router, "qpdf input"), []);
  } finally {
    Object.assign(WEIGHTS, before);
  }
});

Deno.test("the index holds what counting the words of each text plainly gives", () => {
  const pieces = [
    "C++",
    "c#",
    "a+b",
    "fetchURL",
    "the",
    "résumé",
    "天气",
    "—",
    "\ud800",
    "\ufeff",
    " ",
    "\n",
    "-",
  ];
  const text = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary" }), fc.lorem()));
  // This has more distinct words than the scanner has slots, so some must take over others' slots.
  const crowded = Array.from({ length: 15_000 }, (_, at) => `w${at % 9000} `);
  fc.assert(
    fc.property(fc.array(text, { maxLength: 4 }), (texts) => {
      const skills = texts.map((parts) => ({ name: "x", description: "", tags: [], body: parts.join("") }));
      const { body } = buildIndex(skills);
      skills.forEach((skill, row) => {
        const words = wordsOf(skill.body);
        assert.equal(body.lengths[row], words.length);
        for (const [term, { length }] of Map.groupBy(words, ({ term }) => term)) {
          assert.equal(countIn(entriesOf(body, term), row), length, term);
        }
      });
    }),
    { seed: 1, examples: [[[crowded]]] },
  );
});

Deno.test("choose() tells a request from small talk, whatever the catalogue's size", async (t) => {
  for (const size of [1, 2, 16, 10_000]) {
    await t.step(`${size} skills`, async () => {
      const others = Array.from({ length: size }, (_, at) => ({
        name: `service-${at}`,
        description: `Restarts server ${at}.`,
      }));
      const router = routerOver([...SKILLS, ...others].slice(0, size));
      for (
        const query of ["Weather in Oslo?", "what's the forecast for tomorrow", "Will it rain in Leeds?"]
      ) {
        assert.equal(await choice(router, query), "weather", query);
      }
      for (
        const query of ["", "hello", "Tell me a joke", "Which city has the oldest working tram network?"]
      ) {
        assert.equal(await choice(router, query), undefined, query);
      }
    });
  }
});

Deno.test("choose() is not put off by pasted material", async () => {
  const pasted = "The forecast is for rain and wind in the city, and the temperature will fall. ".repeat(3);
  const router = routerOver([...SKILLS, { name: "digest", description: "Summarizes text." }]);
  for (const joint of [": ", "\n\n", "\r\n\r\n"]) {
    assert.equal(await choice(router, `Summarize this${joint}${pasted}`), "digest");
    assert.equal(await choice(router, `My question${joint}${pasted}`), "weather");
  }
});

Deno.test("choose() never picks a skill that only the user may invoke", async () => {
  const router = routerOver([{ ...SKILLS[0], modelInvocable: false }, ...SKILLS.slice(1)]);
  for (const query of ["weather", "the weather forecast"]) {
    assert.deepEqual(await names(router, query), ["weather"]);
    assert.equal(await choice(router, query), undefined);
  }
});

Deno.test("one shared word is never a sure match, even with no other skill to compare", async () => {
  const router = routerOver([{
    name: "release-notes",
    description: "Writes release notes. Use for release notes.",
  }]);
  const sure = async (query) => (await router.choose(query, undefined, "sure"))?.name;
  assert.equal(await sure("Which notes?"), undefined);
  assert.equal(await sure("Release notes, please"), "release-notes");
});

import assert from "node:assert/strict";
import { openSkill } from "./harness.js";

const PAPER = {
  paperId: "a".repeat(40),
  title: "Moss on Roofs",
  year: 2021,
  authors: ["A. One", "B. Two", "C. Three", "D. Four"].map((name) => ({ authorId: "1", name })),
  venue: "Roof Letters",
  citationCount: 0,
  url: "https://example.org/moss",
  abstract: "Moss\ngrows. " + "Slowly. ".repeat(60),
  openAccessPdf: { url: "https://example.org/moss.pdf" },
};
const BARE = {
  paperId: null,
  title: "Untraced",
  year: null,
  authors: [],
  citationCount: null,
  abstract: null,
};
const NO_MATCH = { total: 0, offset: 0 };

const openScholar = (handler, env) =>
  openSkill("research-assistant", {
    env,
    hosts: {
      "api.semanticscholar.org": (request) => handler(request.path.replace("/graph/v1/", ""), request.query),
    },
  });

Deno.test("search_papers lists papers compactly, nulls included, and sends the key as a header", async () => {
  await using skill = await openScholar(() => ({ total: 71, data: [PAPER, BARE] }), {
    SEMANTIC_SCHOLAR_API_KEY: "k1",
  });
  const lines = (await skill.text("search_papers", { query: "roof-top moss", min_citations: 5 })).split("\n");
  assert.deepEqual(lines.toSpliced(4, 1), [
    '2 of 71 papers on "roof-top moss":',
    "1. Moss on Roofs (2021)",
    "   A. One, B. Two, C. Three et al. | Roof Letters | 0 citations | https://example.org/moss",
    "   PDF: https://example.org/moss.pdf",
    "2. Untraced (year unknown)",
    "   Abstract: not available",
    "Source: Semantic Scholar (semanticscholar.org)",
  ]);
  assert.match(lines[4], /^ {3}Abstract: Moss grows\..{229}…$/);
  const [{ query, headers }] = skill.requests;
  assert.deepEqual([query.query, query.minCitationCount, headers.get("x-api-key")], [
    "roof top moss",
    "5",
    "k1",
  ]);
});

Deno.test("search_papers reads years as people write them, and says when nothing matches", async () => {
  await using skill = await openScholar(() => NO_MATCH);
  const years = {
    "2023": "2023",
    "2020 to 2024": "2020-2024",
    "since 2020": "2020-",
    "before 2000": "-1999",
  };
  for (const [year, sent] of Object.entries(years)) {
    assert.match(await skill.text("search_papers", { query: "moss", year }), /^No papers match "moss"/);
    assert.equal(skill.requests.at(-1).query.year, sent);
  }
  assert.match(await skill.error("search_papers", { query: "moss", year: "recent" }), /Use 2023, 2020-2024/);
});

Deno.test("get_paper takes a title, a DOI, an arXiv number or a link", async () => {
  await using skill = await openScholar((path) => path.endsWith("match") ? { data: [PAPER] } : PAPER);
  for (
    const [paper, path] of [
      ["Moss on Roofs", "search/match"],
      ["https://doi.org/10.1000/a#b.", "DOI:10.1000/a%23b"],
      ["1706.03762", "ARXIV:1706.03762"],
      ["https://arxiv.org/pdf/1706.03762v7", "ARXIV:1706.03762"],
      [`https://www.semanticscholar.org/paper/Moss/${PAPER.paperId}`, PAPER.paperId],
    ]
  ) {
    assert.match(await skill.text("get_paper", { paper }), /^Moss on Roofs \(2021\)/);
    assert.equal(skill.requests.at(-1).path, `/graph/v1/paper/${path}`);
  }
});

Deno.test("get_paper ranks citations and says when it saw only some", async () => {
  const citing = [BARE, { ...BARE, title: "Popular", citationCount: 9 }].map((citingPaper) => ({
    citingPaper,
  }));
  const pages = {
    match: { data: [PAPER] },
    citations: { next: 2, data: citing },
    references: { data: null },
  };
  await using skill = await openScholar((path) => pages[path.split("/").at(-1)]);
  const listing = (list) => skill.text("get_paper", { paper: "Moss", list });
  assert.match(await listing("citations"), /Cited by \(the most cited of the first 2\):\n1\. Popular/);
  assert.match(await listing("references"), /It cites: none listed/);
});

Deno.test("find_author picks the most cited namesake and names the other", async () => {
  const authors = [3, 800].map((count) => ({ authorId: `id${count}`, name: "A. One", citationCount: count }));
  await using skill = await openScholar((path, { query }) => {
    if (path === "author/id800/papers") return { data: [PAPER] };
    return query === "A. One" ? { total: 2, data: authors } : NO_MATCH;
  });
  assert.match(
    await skill.text("find_author", { name: "A. One" }),
    /^A\. One \| citations: 800\n.*1\. Moss on Roofs.*Another author of this name: A\. One \| citations: 3/s,
  );
  assert.match(await skill.text("find_author", { name: "Nobody" }), /^No author matches/);
});

Deno.test("Semantic Scholar's failures name their remedy", async () => {
  let fault;
  const fail = () => Response.json(fault.body, { status: fault.status, headers: { "retry-after": "0" } });
  await using keyless = await openScholar(fail);
  await using keyed = await openScholar(fail, { SEMANTIC_SCHOLAR_API_KEY: "wrong" });
  fault = { status: 429, body: { message: "Too Many Requests", code: "429" } };
  assert.match(
    await keyless.error("search_papers", { query: "moss" }),
    /HTTP 429.*set SEMANTIC_SCHOLAR_API_KEY/,
  );
  assert.ok(keyless.requests.length > 1, "it retried");
  fault = { status: 403, body: { message: "Forbidden" } };
  assert.match(await keyed.error("find_author", { name: "One" }), /HTTP 403.*check SEMANTIC_SCHOLAR_API_KEY/);
  fault = { status: 500, body: { message: "Internal Server Error" } };
  assert.match(await keyed.error("get_paper", { paper: "Moss" }), /HTTP 500.*try again later/);
  fault = { status: 404, body: { error: "Title match not found" } };
  assert.match(await keyless.text("get_paper", { paper: "Moss" }), /^No paper matches.*search_papers/);
});

Deno.test("a list that is null counts as empty", async () => {
  await using empty = await openScholar(() => ({ data: null }));
  assert.match(await empty.text("search_papers", { query: "moss" }), /^No papers match/);
  assert.match(await empty.text("get_paper", { paper: "Moss" }), /^No paper matches/);
  assert.match(await empty.text("find_author", { name: "A. One" }), /^No author matches/);
  const found = {
    "author/search": [{ authorId: "1", name: "A. One", affiliations: null }],
    "paper/search/match": [{ ...PAPER, authors: null }],
  };
  await using sparse = await openScholar((path) => ({ data: found[path] ?? null }));
  assert.match(await sparse.text("find_author", { name: "A. One" }), /Papers: none listed/);
  assert.match(
    await sparse.text("get_paper", { paper: "Moss", list: "references" }),
    /It cites: none listed/,
  );
});

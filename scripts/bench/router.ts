// How often the router finds the right skill, beside simple methods, on any catalogue and queries.
import { Command } from "commander";
import { loadSettings } from "../../src/cli/settings.ts";
import { findEmbedder } from "../../src/project/model.ts";
import { catalogueOf } from "../../src/routing/catalogue.ts";
import type { Router } from "../../src/routing/router.ts";
import { runScript } from "../project.ts";
import { percent, type Query, readCatalogue, readQueries } from "./labelled_queries.ts";
import { baselines, type Search } from "./router_baselines.ts";

const [cataloguePath, queriesPath] = new Command("deno task bench:router")
  .description("Rank skills for labelled queries. With EMBEDDING_MODEL set, also with embeddings.")
  .argument("<catalogue>", 'a folder of skills, or a JSONL file of {"name", "description"}')
  .argument("<queries>", 'a JSONL file of {"query", "skills"}; an empty list means that no skill applies')
  .parse(Deno.args, { from: "user" })
  .args as [string, string];

async function measureRanking(search: Search, queries: Query[]) {
  // The first search builds the index.
  await search("warm up");
  const started = performance.now();
  const places: number[] = [];
  for (const { text, right } of queries) {
    places.push((await search(text)).slice(0, 10).findIndex((skill) => right.includes(skill)));
  }
  return {
    "hit@1 %": percent(places.filter((place) => place === 0).length, queries.length),
    "hit@10 %": percent(places.filter((place) => place >= 0).length, queries.length),
    "ms a query": Number(((performance.now() - started) / queries.length).toFixed(2)),
  };
}

async function measureChoice(router: Router, queries: Query[]) {
  const count = { rankedFirst: 0, kept: 0, right: 0, none: 0, rejected: 0 };
  for (const { text, right } of queries) {
    const chosen = await router.choose(text);
    if (chosen ? right.includes(chosen) : right.length === 0) count.right++;
    if (right.length === 0) {
      count.none++;
      if (!chosen) count.rejected++;
    } else if ((await router.search(text, 1)).some(({ skill }) => right.includes(skill))) {
      count.rankedFirst++;
      if (chosen) count.kept++;
    }
  }
  return {
    "right %": percent(count.right, queries.length),
    "true matches kept": `${count.kept} of ${count.rankedFirst}`,
    '"none" rejected': `${count.rejected} of ${count.none}`,
  };
}

await runScript(async () => {
  const registry = readCatalogue(cataloguePath);
  const queries = readQueries(queriesPath, registry);
  const needSkill = queries.filter(({ right }) => right.length > 0);
  if (needSkill.length === 0) throw new Error(`No query in ${queriesPath} names a skill.`);

  const routers: Record<string, Router> = { router: catalogueOf(registry).router };
  const embedder = await findEmbedder(loadSettings({}));
  if (embedder) routers[`router + ${embedder.name}`] = catalogueOf(registry, { embedder }).router;

  const ranking: Record<string, object> = {};
  const choice: Record<string, object> = {};
  for (const [name, search] of Object.entries(baselines(registry.skills))) {
    ranking[name] = await measureRanking(search, needSkill);
  }
  for (const [name, router] of Object.entries(routers)) {
    const search: Search = async (query) => (await router.search(query, 10)).map(({ skill }) => skill);
    ranking[name] = await measureRanking(search, needSkill);
    choice[name] = await measureChoice(router, queries);
  }
  console.log(`Ranking ${registry.skills.length} skills for the ${needSkill.length} queries that need one:`);
  console.table(ranking);
  console.log(`Choosing one skill or none for all ${queries.length} queries:`);
  console.table(choice);
});

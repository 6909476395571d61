// How well each selection mode picks a skill on the configured model. Each turn stops once the choice is made.
import { Command } from "commander";
import { join } from "node:path";
import { createAgent } from "../../src/agent/agent.ts";
import { type AgentEvent, SELECT_MODES, type SelectMode } from "../../src/agent/events.ts";
import { loadSettings } from "../../src/cli/settings.ts";
import { callsOf, textOf } from "../../src/model/message.ts";
import { type Model, ModelError } from "../../src/model/model.ts";
import { createModel } from "../../src/model/provider.ts";
import { requireProvider } from "../../src/project/model.ts";
import { catalogueOf } from "../../src/routing/catalogue.ts";
import type { Catalogue } from "../../src/routing/router.ts";
import { PROJECT, runScript, withScratchFolder } from "../project.ts";
import { percent, type Query, readCatalogue, readQueries } from "./labelled_queries.ts";

/** Room for a tool call with a sentence before it. A reply that goes on longer is answering without a skill. */
const REPLY_TOKENS = 48;
/** Lets a model fix a bad call, or search first. */
const STEPS = 3;

const program = new Command("deno task bench:selection")
  .argument("[catalogue]", "a folder of skills, or a JSONL file of them", join(PROJECT, "skills"))
  .argument(
    "[queries]",
    'a JSONL file of {"query", "skills"}',
    join(PROJECT, "scripts/bench/selection_queries.jsonl"),
  )
  .option("--modes <modes...>", "the modes to measure", [...SELECT_MODES])
  .option("--verbose", "print each wrong choice")
  .parse(Deno.args, { from: "user" });
const flags = program.opts<{ modes: SelectMode[]; verbose?: boolean }>();

interface Choice {
  skill?: string;
  promptTokens: number;
}

/** Short, repeatable replies. At temperature 0 an empty reply would only come again, so it is not retried. */
function brief(model: Model): Model {
  let wasEmpty = false;
  return {
    ...model,
    async complete(request, options) {
      if (wasEmpty) throw new ModelError("bad_reply", "The reply was empty.");
      const reply = await model.complete(
        { ...request, maxOutputTokens: REPLY_TOKENS, temperature: 0 },
        options,
      );
      wasEmpty = textOf(reply.message).trim() === "" && callsOf(reply.message).length === 0;
      return reply;
    },
  };
}

async function choose(
  select: SelectMode,
  model: Model,
  catalogue: Catalogue,
  query: string,
  folder: string,
): Promise<Choice> {
  const decided = new AbortController();
  const choice: Choice = { promptTokens: 0 };
  let modelLoads = false;
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "skills_offered") modelLoads = event.select === "tools";
    if (event.type === "model_call") choice.promptTokens += event.usage.input_tokens;
    if (event.type === "skill_loaded" && event.by !== "dependency") choice.skill ??= event.skill;
    if (choice.skill || (event.type === "message" && !modelLoads)) decided.abort();
  };
  await using agent = createAgent({
    model,
    catalogue,
    workingFolder: folder,
    select,
    limits: { steps: STEPS },
  });
  const done = await agent.send(query, { signal: decided.signal, onEvent });
  // Empty replies are the model's own failure to choose. Any other error is not a measurement.
  if (done.outcome === "error" && done.error_kind !== "bad_reply") throw new Error(done.message);
  return choice;
}

async function measure(queries: Query[], chooser: (query: string) => Promise<Choice>): Promise<object> {
  // Loads the model and fills its prompt cache.
  await chooser("Warm up.");
  const started = performance.now();
  const wrong: Query[] = [];
  let promptTokens = 0;
  for (const query of queries) {
    const choice = await chooser(query.text);
    promptTokens += choice.promptTokens;
    if (choice.skill ? query.right.some(({ name }) => name === choice.skill) : query.right.length === 0) {
      continue;
    }
    wrong.push(query);
    if (flags.verbose) console.error(`  ${choice.skill ?? "none"}: ${query.text}`);
  }
  const needingNone = (some: Query[]): number => some.filter(({ right }) => right.length === 0).length;
  return {
    "right %": percent(queries.length - wrong.length, queries.length),
    errors: wrong.length,
    "of them on no-skill queries": `${needingNone(wrong)} of ${needingNone(queries)}`,
    "prompt tokens": Math.round(promptTokens / queries.length),
    "seconds": Number(((performance.now() - started) / queries.length / 1000).toFixed(2)),
  };
}

await runScript(() =>
  withScratchFolder(async (folder) => {
    const [cataloguePath, queriesPath] = program.processedArgs as [string, string];
    const catalogue = catalogueOf(readCatalogue(cataloguePath));
    const queries = readQueries(queriesPath, catalogue.registry);
    const model = createModel(await requireProvider(loadSettings({})));
    const rows: Record<string, object> = {};
    for (const mode of flags.modes) {
      console.error(`Measuring ${mode}…`);
      rows[mode] = await measure(queries, (query) => choose(mode, brief(model), catalogue, query, folder));
    }
    console.log(
      `${model.name}, ${catalogue.registry.skills.length} skills, ${queries.length} queries; means a query:`,
    );
    console.table(rows);
  })
);

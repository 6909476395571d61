/** Finds the model and the embedder that the settings point to, once the user has approved the address. */
import {
  addressOf,
  isCustom,
  isKnownProvider,
  isLoopback,
  type ProviderConfig,
  PROVIDERS,
} from "../model/config.ts";
import type { Embedder } from "../model/model.ts";
import { createEmbedder, findModel } from "../model/provider.ts";
import type { Catalogue } from "../routing/router.ts";
import type { SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { requireTransfer } from "./approvals.ts";
import { type EndpointChoice, namedModel, readEndpoint, readLimits, variable } from "./provider.ts";
import type { Settings } from "./settings.ts";
import { openSkills } from "./skills.ts";

const SET_UP_ADVICE = `Set up one of these, in the environment or in .env:
  OpenRouter    OPENROUTER_API_KEY=…
  OpenAI        OPENAI_API_KEY=…
  Ollama        start it with \`ollama serve\`, then \`ollama pull ${PROVIDERS.ollama.model}\`
  other server  LLM_PROVIDER=openai LLM_BASE_URL=… LLM_MODEL=…
Then check with \`agent doctor\`.`;

/** `undefined` when nothing is configured and no Ollama with a model is found. A configured provider may be down. */
export async function findProvider(settings: Settings): Promise<ProviderConfig | undefined> {
  const limits = readLimits(settings);
  const { endpoint, configured } = await approvedEndpoint(settings);
  const named = namedModel(settings);
  const model = await findModel(endpoint, named?.value, configured);
  if (model) return { ...endpoint, ...limits, model };
  if (!named || named.name === "LLM_MODEL") return undefined;
  throw new InputError(
    `${named.name} is given, but no provider is set up and Ollama is not running. ${SET_UP_ADVICE}`,
  );
}

export async function requireProvider(settings: Settings): Promise<ProviderConfig> {
  const config = await findProvider(settings);
  if (config) return config;
  throw new InputError(
    `No model provider is set up, and no Ollama with a chat model was found. ${SET_UP_ADVICE}`,
  );
}

/** `undefined` unless EMBEDDING_MODEL is set. */
export async function findEmbedder(settings: Settings): Promise<Embedder | undefined> {
  const model = variable(settings, "EMBEDDING_MODEL")?.value;
  if (model === undefined) return undefined;
  const { endpoint } = await approvedEndpoint(settings);
  return createEmbedder({ ...endpoint, ...readLimits(settings), model });
}

/** Loads the skills, with a router that also uses EMBEDDING_MODEL if that is set. */
export async function openSkillsForSearch(settings: Settings, roots?: SkillRoot[]): Promise<Catalogue> {
  return openSkills(settings, { roots, embedder: await findEmbedder(settings) });
}

/** Throws if only `.env` decides where the user's text or key would go, and the user does not approve. */
async function approvedEndpoint(settings: Settings): Promise<EndpointChoice> {
  const { fromDotEnv, dotEnvFile } = settings;
  const choice = readEndpoint(settings);
  const { endpoint, addressSetting = "" } = choice;
  const { baseUrl, apiKey, keyVariable } = endpoint;
  const address = addressOf(endpoint);
  const usersKey = keyVariable && !fromDotEnv.has(keyVariable) ? keyVariable : undefined;
  const isSafeForText = isLoopback(baseUrl) || isKnownProvider(baseUrl);
  if (fromDotEnv.has(addressSetting) && isCustom(endpoint) && (usersKey || !isSafeForText)) {
    const what = usersKey ? `your text and your ${usersKey}` : "your text";
    const transfer = { what, address, variables: [addressSetting], covers: [usersKey, baseUrl] };
    await requireTransfer(settings, transfer, `, pass the address as ${option("baseUrl")}`);
  } else if (keyVariable && !usersKey && isKnownProvider(baseUrl)) {
    // A key that was committed is someone else's, and an account's owner can read its requests in the provider's logs.
    if (!await (await import("./git.ts")).isTracked(dotEnvFile)) return choice;
    const what = "your text, under a key that came with the repository,";
    await requireTransfer(settings, { what, address, variables: [keyVariable], covers: [baseUrl, apiKey] });
  }
  return choice;
}

import { type ProviderConfig, PROVIDERS } from "../model/config.ts";
import type { Embedder } from "../model/model.ts";
import { createEmbedder, findModel } from "../model/provider.ts";
import { type EndpointChoice, namedModel, readEndpoint, readLimits, variable } from "../project/provider.ts";
import type { Settings } from "../project/settings.ts";
import { InputError } from "../support/errors.ts";
import { approveEndpoint } from "./dot_env_approval.ts";

const SET_UP_ADVICE = `Set up one of these, in the environment or in .env:
  OpenRouter    OPENROUTER_API_KEY=…
  OpenAI        OPENAI_API_KEY=…
  Ollama        start it with \`ollama serve\`, then \`ollama pull ${PROVIDERS.ollama.model}\`
  other server  LLM_PROVIDER=openai LLM_BASE_URL=… LLM_MODEL=…
Then check with \`agent doctor\`.`;

async function chooseEndpoint(settings: Settings): Promise<EndpointChoice> {
  const choice = readEndpoint(settings);
  await approveEndpoint(settings, choice);
  return choice;
}

/** `undefined` when nothing is configured and no Ollama with a model is found. A configured provider may be down. */
export async function findProvider(settings: Settings): Promise<ProviderConfig | undefined> {
  const limits = readLimits(settings);
  const { endpoint, configured } = await chooseEndpoint(settings);
  const named = namedModel(settings);
  const model = await findModel(endpoint, named?.value, configured);
  if (model) return { ...endpoint, ...limits, model };
  if (!named || named.name === "LLM_MODEL") return undefined;
  throw new InputError(
    `--model is given, but no provider is set up and Ollama is not running. ${SET_UP_ADVICE}`,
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
  const { endpoint } = await chooseEndpoint(settings);
  return createEmbedder({ ...endpoint, ...readLimits(settings), model });
}

/** Finds the provider, address, key and model that the settings point to, once the user has approved the address. */
import {
  addressOf,
  type Endpoint,
  hostedAt,
  isCustom,
  isKnownProvider,
  isLoopback,
  type ProviderConfig,
  type ProviderName,
  PROVIDERS,
  readBaseUrl,
} from "../model/config.ts";
import type { Embedder } from "../model/model.ts";
import { createEmbedder, findModel } from "../model/provider.ts";
import type { Catalogue } from "../routing/router.ts";
import type { SkillRoot } from "../skill/skill.ts";
import { InputError, orNothing } from "../support/errors.ts";
import { option } from "../support/options.ts";
import { didYouMean, unquote } from "../support/text.ts";
import { requireTransfer } from "./approvals.ts";
import { fileThatSets, type Settings } from "./settings.ts";
import { openSkills } from "./skills.ts";

/** A setting's value, and the flag or variable that gave it. */
type Given = { name: string; value: string };

interface EndpointChoice {
  endpoint: Endpoint;
  /** False when no setting names a provider, and a local Ollama is tried as the fallback. */
  configured: boolean;
  /** The flag or variable that gave the address, if any did. */
  addressSetting?: string;
}

const NAMES = Object.keys(PROVIDERS) as ProviderName[];

function noProvider(problem: string, { userFile = ".env" }: Settings): InputError {
  return new InputError(`${problem} Do one of these, then run "agent doctor":
  Put OPENROUTER_API_KEY=… or OPENAI_API_KEY=… in ${userFile}
  Or start Ollama (ollama.com), and run: ollama pull ${PROVIDERS.ollama.model}`);
}

/** An empty value, as in a copied .env.example, counts as unset. */
function given(name: string | undefined, value: string | undefined): Given | undefined {
  const bare = unquote(value ?? "");
  return name && bare ? { name, value: bare } : undefined;
}

function variable({ env, unreadable }: Settings, name: string | undefined): Given | undefined {
  // Going on without it could send the text to another model or company than the user meant.
  if (name && unreadable?.includes(name)) {
    throw new InputError(`${name} cannot be read from .env. Correct that line, or export the variable.`);
  }
  return given(name, name && env[name]);
}

export function namedModel(settings: Settings): Given | undefined {
  return given(option("model"), settings.overrides.model) ?? variable(settings, "LLM_MODEL");
}

function parseProvider({ name, value }: Given): ProviderName {
  const provider = NAMES.find((known) => known === value.toLowerCase());
  if (provider) return provider;
  throw new InputError(
    `${name} is "${value.slice(0, 16)}", which is not a provider.${didYouMean(value, NAMES)} Choose from ` +
      `${NAMES.join(", ")}; for any other compatible server, use openai with LLM_BASE_URL.`,
  );
}

function inferProvider(settings: Settings, address: Given | undefined): ProviderName | undefined {
  const hosted = hostedAt(address?.value);
  if (hosted) return hosted;
  const key = variable(settings, "LLM_API_KEY")?.value;
  if (key?.startsWith("sk-or-")) return "openrouter";
  if (key && (address || /^sk-(?!ant-)/.test(key))) return "openai";
  // A guess could hand the key to the wrong company.
  const remedy = `Set LLM_PROVIDER to ${NAMES.join(", ")}.`;
  if (key) throw new InputError(`LLM_API_KEY is set, but its provider is unknown. ${remedy}`);
  const keyOf = (name: ProviderName): string => PROVIDERS[name].keyVariable ?? "";
  const keyFrom = (file?: string): ProviderName | undefined =>
    NAMES.find((name) =>
      fileThatSets(keyOf(name), settings) === file && given(name, settings.env[keyOf(name)])
    );
  // The key from the strongest source wins.
  const withKey = keyFrom() ?? keyFrom(settings.dotEnvFile) ??
    NAMES.find((name) => variable(settings, keyOf(name)));
  return withKey ?? (address && (/:11434\b/.test(address.value) ? "ollama" : "openai"));
}

/** The message leaves the value out, because a mistyped one may be a key. */
function parseBaseUrl(provider: ProviderName, { name, value }: Given): string {
  const url = readBaseUrl(provider, value);
  const example = PROVIDERS[provider].address?.example ?? "http://localhost:8000/v1";
  if (!url) throw new InputError(`${name} is not an HTTP address. Give one such as ${example}.`);
  if (url.username || url.password) {
    throw new InputError(`${name} holds a user name or password. Remove it, and put the key in LLM_API_KEY.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "") + url.search;
}

function findKey(settings: Settings, provider: ProviderName, address: Given | undefined): Given | undefined {
  // With --provider overriding LLM_PROVIDER, LLM_API_KEY is still the key of the overridden one.
  const usual = variable(settings, "LLM_PROVIDER")?.value.toLowerCase() ?? provider;
  const general = usual === provider || address ? variable(settings, "LLM_API_KEY") : undefined;
  const ownServer = (hostedAt(address?.value) ?? provider) === provider;
  const key = general ?? (ownServer ? variable(settings, PROVIDERS[provider].keyVariable) : undefined);
  if (!key || /^[\x21-\x7e]+$/.test(key.value)) return key;
  const problem = `${key.name} holds a space, a line break or a character outside ASCII.`;
  throw new InputError(`${problem} Copy the key again.`);
}

/** Headers take only printable ASCII. */
function headerSafe(text: string): string {
  return text.toWellFormed().replace(/[\s\p{Cc}]+/gu, " ").replace(/[^ -~]+/g, encodeURIComponent);
}

function attribution(settings: Settings): Record<string, string> {
  const [url, title] = ["URL", "TITLE"].map((part) => variable(settings, `OPENROUTER_APP_${part}`)?.value);
  return {
    ...url && { "HTTP-Referer": headerSafe(url) },
    ...title && { "X-OpenRouter-Title": headerSafe(title), "X-Title": headerSafe(title) },
  };
}

/** Reads the endpoint from the settings, without any network request. */
export function readEndpoint(settings: Settings): EndpointChoice {
  const { overrides } = settings;
  const baseUrl = given(option("baseUrl"), overrides.baseUrl) ?? variable(settings, "LLM_BASE_URL");
  const named = given(option("provider"), overrides.provider) ?? variable(settings, "LLM_PROVIDER");
  const chosen = named ? parseProvider(named) : inferProvider(settings, baseUrl);
  const provider = chosen ?? "ollama";
  const address = baseUrl ?? variable(settings, PROVIDERS[provider].address?.variable);
  const key = findKey(settings, provider, baseUrl);
  const endpoint: Endpoint = {
    provider,
    baseUrl: address ? parseBaseUrl(provider, address) : PROVIDERS[provider].baseUrl,
    apiKey: key?.value,
    keyVariable: key?.name,
    headers: provider === "openrouter" ? attribution(settings) : undefined,
  };
  const { keyVariable, title } = PROVIDERS[hostedAt(address?.value) ?? provider];
  if (!key && keyVariable && (!address || hostedAt(address?.value))) {
    const own = title === PROVIDERS[provider].title ? `${keyVariable} or ` : "";
    throw new InputError(`${title} needs an API key. Set ${own}LLM_API_KEY, in the environment or in .env.`);
  }
  return { endpoint, configured: chosen !== undefined, addressSetting: address?.name };
}

function numberSetting(settings: Settings, name: string, least: number, example: string): number | undefined {
  const setting = variable(settings, name);
  if (!setting) return undefined;
  const number = Number(setting.value);
  if (number >= least && number <= 2e9) return number;
  throw new InputError(`${name} must be a number of at least ${least}, such as ${example}.`);
}

export function readLimits(settings: Settings): Pick<ProviderConfig, "contextWindow" | "idleTimeoutMs"> {
  const window = numberSetting(settings, "LLM_CONTEXT_WINDOW", 512, "32768 (tokens)");
  const idle = numberSetting(settings, "LLM_IDLE_TIMEOUT", 0.1, "300 (seconds)");
  // Timers overflow past 24 days and fire at once.
  return { contextWindow: window && Math.floor(window), idleTimeoutMs: idle && Math.min(idle * 1000, 2e9) };
}

/** `undefined` when nothing is configured and no Ollama with a model is found. A configured provider may be down. */
export async function findProvider(settings: Settings): Promise<ProviderConfig | undefined> {
  const limits = readLimits(settings);
  const { endpoint, configured } = await approvedEndpoint(settings);
  const named = namedModel(settings);
  const model = await findModel(endpoint, named?.value, configured);
  if (model) return { ...endpoint, ...limits, model };
  if (!named || named.name === "LLM_MODEL") return undefined;
  throw noProvider(`${named.name} is given, but no provider is set up and Ollama is not running.`, settings);
}

export async function requireProvider(settings: Settings): Promise<ProviderConfig> {
  const config = await findProvider(settings);
  if (config) return config;
  throw noProvider("No model provider is set up.", settings);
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
  } else if (usersKey === "LLM_API_KEY" && isRedirected(settings, baseUrl)) {
    const variables = ["LLM_PROVIDER", addressSetting].filter((name) => fromDotEnv.has(name));
    const what = `your text and your ${usersKey}`;
    await requireTransfer(settings, { what, address, variables, covers: [usersKey, baseUrl] });
  } else if (keyVariable && !usersKey && isKnownProvider(baseUrl)) {
    // A key that was committed is someone else's, and an account's owner can read its requests in the provider's logs.
    if (!await (await import("./git.ts")).isTracked(dotEnvFile)) return choice;
    const what = "your text, under a key that came with the repository,";
    await requireTransfer(settings, { what, address, variables: [keyVariable], covers: [baseUrl, apiKey] });
  }
  return choice;
}

/** LLM_API_KEY names no provider, so a project that chooses another one would hand it the user's key. */
function isRedirected(settings: Settings, baseUrl: string): boolean {
  const own = orNothing(() => readEndpoint({ ...settings, env: settings.userEnv }).endpoint);
  return own !== undefined && own.baseUrl !== baseUrl;
}

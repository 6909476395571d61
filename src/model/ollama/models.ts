/** Asks Ollama which models it has, and what each can do. */
import { toolCallsAtSize } from "../backend.ts";
import { type Endpoint, nativeUrlOf, PROVIDERS } from "../config.ts";
import { probe } from "../http.ts";
import type { ModelProfile } from "../model.ts";

export interface OllamaModel {
  chats: boolean;
  thinks: boolean;
  sees?: boolean;
  toolCalls: ModelProfile["toolCalls"];
  trainedWindow?: number;
  /** The `num_ctx` of its Modelfile. */
  presetWindow?: number;
  setsRepeatPenalty: boolean;
  /** It runs on ollama.com, which always gives it its whole window. */
  inCloud: boolean;
}

/** The answer of `/api/show`. */
interface Shown {
  capabilities?: string[];
  parameters?: string;
  remote_host?: string;
  details?: { parameter_size?: string };
  model_info?: Record<string, unknown>;
}

/** An entry of `/api/tags` or `/api/ps`. */
interface Listed {
  name: string;
  remote_host?: string;
  context_length?: number;
}

export async function describeModel(endpoint: Endpoint, model: string): Promise<OllamaModel> {
  const shown = await probe<Shown>(endpoint, nativeUrlOf(endpoint, "/api/show"), { model }) ?? {};
  const { capabilities = ["completion", "tools"], model_info: info = {}, parameters = "" } = shown;
  const trained = info[`${info["general.architecture"]}.context_length`] ??
    Object.entries(info).find(([key]) => key.endsWith(".context_length"))?.[1];
  return {
    chats: capabilities.includes("completion"),
    thinks: capabilities.includes("thinking"),
    sees: shown.capabilities?.includes("vision"),
    toolCalls: capabilities.includes("tools")
      ? toolCallsAtSize(info["general.parameter_count"] || shown.details?.parameter_size)
      : "none",
    trainedWindow: Number(trained) || undefined,
    presetWindow: Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]) || undefined,
    setsRepeatPenalty: /^repeat_penalty\s/m.test(parameters),
    inCloud: Boolean(shown.remote_host) || /:(.*-)?cloud$/i.test(model) ||
      new URL(endpoint.baseUrl).host === "ollama.com",
  };
}

async function list(endpoint: Endpoint, path: "tags" | "ps"): Promise<Listed[] | undefined> {
  const answer = await probe<{ models?: Listed[] | null }>(endpoint, nativeUrlOf(endpoint, `/api/${path}`));
  return answer && (Array.isArray(answer.models) ? answer.models : []);
}

/** Ollama lists the model `name` as `name:latest`, and users write either. */
export function isSameModel(a: string, b: string): boolean {
  return a.replace(/:latest$/, "") === b.replace(/:latest$/, "");
}

/** The window that the model is loaded with now, if it is loaded. */
export async function loadedWindow(endpoint: Endpoint, model: string): Promise<number | undefined> {
  const loaded = await list(endpoint, "ps");
  return loaded?.find(({ name }) => isSameModel(name, model))?.context_length;
}

/** `undefined` when no Ollama answers. Cloud models are left out: sending data away is the user's choice. */
export async function installedModels(endpoint: Endpoint): Promise<string[] | undefined> {
  return (await list(endpoint, "tags"))?.filter((model) => !model.remote_host).map(({ name }) => name);
}

/** The recommended model, else the chat model that is best with tools. Ollama lists the newest first. */
export async function chooseModel(endpoint: Endpoint, installed: string[]): Promise<string | undefined> {
  if (installed.includes(PROVIDERS.ollama.model)) return PROVIDERS.ollama.model;
  const models = await Promise.all(installed.map((name) => describeModel(endpoint, name)));
  for (const level of ["native", "weak", "none"]) {
    const found = models.findIndex(({ chats, toolCalls }) => chats && toolCalls === level);
    if (found >= 0) return installed[found];
  }
}

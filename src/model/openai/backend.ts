import { type Attempt, type Backend, isHelperCall, REASONING_ALLOWANCE } from "../backend.ts";
import type { ProviderConfig } from "../config.ts";
import { correctionFor, type Dialect, guessDialect } from "../dialect.ts";
import { ModelError, type ModelProfile, type ModelRequest } from "../model.ts";
import { failure, ProviderError } from "../provider_error.ts";
import { fitRequest } from "../request.ts";
import { chatBody, type ChatChunk, readChatChunk } from "./chat_completions.ts";
import type { Client } from "./client.ts";
import { readResponsesEvent, responsesBody, type ResponsesEvent } from "./responses.ts";
import { describeServedModel, type ServedModel } from "./served_model.ts";

/** Talks to OpenAI, OpenRouter and every compatible server. */
export class OpenAIBackend implements Backend {
  #dialect?: Dialect;
  #client?: Promise<Client>;
  #served?: Promise<ServedModel>;

  constructor(private readonly config: ProviderConfig) {}

  async profile(): Promise<ModelProfile> {
    const { toolCalls, contextWindow, sees } = await this.#describe();
    const window = this.config.contextWindow ?? contextWindow;
    return { toolCalls, contextWindow: window, ...sees !== undefined && { sees } };
  }

  async send(request: ModelRequest, attempt: Attempt): Promise<void> {
    const [client, served] = await Promise.all([this.#connect(), this.#describe()]);
    const count = request.tools?.length ?? 0;
    let dialect = this.#dialect ??= guessDialect(this.config, served);
    const { maxTools } = dialect;
    // OpenRouter may silently drop the tools instead of refusing them.
    if (count > 0 && served.toolCalls === "none") throw failure("no_tools", this.config);
    if (count > maxTools) {
      const message = `${count} tools are on offer; the limit is ${maxTools}. Load fewer skills.`;
      throw new ModelError("bad_request", message);
    }
    while (true) {
      const body = requestBody(request, dialect, served);
      try {
        await (dialect.api === "chat" ? postChat : postResponse)(client, body, attempt);
        if (!dialect.affordable || attempt.reply.finishReason !== "length") return;
        throw failure("billing", this.config, `it covered only ${dialect.affordable} tokens of the reply`);
      } catch (error) {
        const correction = error instanceof ProviderError && correctionFor(error, dialect, body);
        if (!correction || attempt.reply.started) throw error;
        dialect = { ...dialect, ...correction };
        // The credit may have been topped up by the next request.
        this.#dialect = { ...dialect, affordable: undefined };
      }
    }
  }

  async embed(input: string[], attempt: Attempt): Promise<number[][]> {
    const client = await this.#connect();
    const vectors: number[][] = [];
    const body = { model: this.config.model, input, encoding_format: "float" };
    type Reply = { data?: { index?: number; embedding: number[] }[] };
    await client.postJson<Reply>("/embeddings", body, attempt, ({ data }) => {
      data?.forEach(({ index, embedding }, position) => vectors[index ?? position] = embedding);
    });
    if (vectors.length === input.length && input.every((_, index) => Array.isArray(vectors[index]))) {
      return vectors;
    }
    throw failure("bad_reply", this.config, "it does not hold one embedding for each text");
  }

  #connect(): Promise<Client> {
    return this.#client ??= import("./client.ts").then(({ Client }) => new Client(this.config));
  }

  #describe(): Promise<ServedModel> {
    return this.#served ??= describeServedModel(this.config);
  }
}

function requestBody(given: ModelRequest, dialect: Dialect, served: ServedModel): Record<string, unknown> {
  const request = fitRequest(given, dialect);
  if (request.maxOutputTokens && (dialect.reasons || served.reasons)) {
    request.maxOutputTokens += REASONING_ALLOWANCE;
  }
  request.maxOutputTokens = dialect.affordable ?? request.maxOutputTokens;
  const body = { ...(dialect.api === "chat" ? chatBody : responsesBody)(request, dialect), ...dialect.extra };
  if (body.response_format && served.parameters?.includes("structured_outputs")) {
    // Otherwise OpenRouter may choose an upstream provider that ignores the schema.
    body.provider = { require_parameters: true };
    if (!served.parameters.includes("temperature")) delete body.temperature;
  }
  if (served.briefThinking && isHelperCall(given)) body.chat_template_kwargs = served.briefThinking;
  for (const field of dialect.rejected) delete body[field];
  return body;
}

async function postChat(client: Client, body: object, attempt: Attempt): Promise<void> {
  let answered = false;
  const ended = await client.postJson<ChatChunk>("/chat/completions", body, attempt, (chunk) => {
    answered ||= Boolean(chunk.choices?.length);
    readChatChunk(chunk, attempt.reply);
  });
  // Some servers give no finish reason, and only mark the end of the stream.
  if (ended && answered) attempt.reply.finishReason ??= "stop";
}

async function postResponse(client: Client, body: object, attempt: Attempt): Promise<void> {
  const read = (event: ResponsesEvent): void => readResponsesEvent(event, attempt.reply);
  await client.postJson("/responses", body, attempt, read);
}

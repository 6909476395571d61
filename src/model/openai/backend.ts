import { type Backend, type Exchange, isSideJob, REASONING_ALLOWANCE } from "../backend.ts";
import type { ProviderConfig } from "../config.ts";
import { failure, Refusal } from "../failures.ts";
import { ModelError, type ModelProfile, type ModelRequest } from "../model.ts";
import { chatBody, type ChatChunk, readChatChunk } from "./chat_completions.ts";
import type { Client } from "./client.ts";
import { correctDialect, type Dialect, guessDialect } from "./dialect.ts";
import { addRouting } from "./openrouter.ts";
import { readResponsesEvent, responsesBody, type ResponsesEvent } from "./responses.ts";
import { describeServedModel, type ServedModel } from "./served_model.ts";

const MAX_TOOLS = 128;

/** OpenAI, OpenRouter and every compatible server. */
export class OpenAIBackend implements Backend {
  #dialect: Dialect;
  #client?: Promise<Client>;
  #served?: Promise<ServedModel>;
  #session?: string;

  constructor(private readonly config: ProviderConfig) {
    this.#dialect = guessDialect(config);
  }

  async profile(): Promise<ModelProfile> {
    const { toolCalls, contextWindow, sees } = await this.#describe();
    return {
      toolCalls,
      contextWindow: this.config.contextWindow ?? contextWindow,
      ...sees !== undefined && { sees },
    };
  }

  async send(request: ModelRequest, exchange: Exchange): Promise<void> {
    const [client, served] = await Promise.all([this.#connect(), this.#describe()]);
    this.#checkTools(request.tools?.length ?? 0, served);
    const { reply } = exchange;
    while (true) {
      const dialect = this.#dialect;
      const body = this.#body(request, dialect, served);
      try {
        if (dialect.api === "responses") {
          await client.exchange<ResponsesEvent>(
            "/responses",
            body,
            exchange,
            (e) => readResponsesEvent(e, reply),
          );
          return;
        }
        let answered = false;
        const ended = await client.exchange<ChatChunk>("/chat/completions", body, exchange, (chunk) => {
          answered ||= Boolean(chunk.choices?.length);
          readChatChunk(chunk, reply);
        });
        // Some servers give no finish reason, and only mark the end of the stream.
        if (ended && answered) reply.finishReason ??= "stop";
        return;
      } catch (error) {
        const corrected = error instanceof Refusal && !error.inReply && correctDialect(dialect, body, error);
        if (!corrected) throw error;
        // A request alongside this one may have learned more meanwhile.
        if (this.#dialect === dialect) this.#dialect = corrected;
      }
    }
  }

  async embed(input: string[], exchange: Exchange): Promise<number[][]> {
    const client = await this.#connect();
    const vectors: number[][] = [];
    const body = { model: this.config.model, input, encoding_format: "float" };
    type Reply = { data?: { index?: number; embedding: number[] }[] };
    await client.exchange<Reply>("/embeddings", body, exchange, ({ data }) => {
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

  #checkTools(count: number, served: ServedModel): void {
    // OpenRouter may drop the tools in silence instead of refusing them.
    if (count > 0 && served.toolCalls === "none") {
      throw failure("no_tools", this.config);
    }
    if (count > MAX_TOOLS && this.config.provider !== "ollama") {
      throw new ModelError(
        "bad_request",
        `${count} tools are on offer; the limit is ${MAX_TOOLS}. Load fewer skills.`,
      );
    }
  }

  #body(request: ModelRequest, dialect: Dialect, served: ServedModel): Record<string, unknown> {
    const { config } = this;
    if (request.maxOutputTokens && (dialect.reasons || served.reasons)) {
      request = { ...request, maxOutputTokens: request.maxOutputTokens + REASONING_ALLOWANCE };
    }
    const body = dialect.api === "chat"
      ? chatBody(request, config, dialect)
      : responsesBody(request, config.model);
    if (config.provider === "openrouter") {
      addRouting(body, this.#session ??= crypto.randomUUID(), served.parameters);
    }
    if (served.briefThinking && isSideJob(request)) body.chat_template_kwargs = served.briefThinking;
    for (const field of dialect.rejected) delete body[field];
    return body;
  }
}

import { parseJson } from "../../support/json.ts";
import { linesOf } from "../../support/lines.ts";
import type { Attempt, Backend } from "../backend.ts";
import { nativeUrlOf, type ProviderConfig } from "../config.ts";
import { guessDialect } from "../dialect.ts";
import { estimateRequestTokens } from "../flat.ts";
import { piecesOf, readBody, requestJson } from "../http.ts";
import type { Logprob, ModelProfile, ModelRequest } from "../model.ts";
import { OpenAIBackend } from "../openai/backend.ts";
import { failure, ProviderError, Unreachable } from "../provider_error.ts";
import type { CallPiece, ReplyBuilder } from "../reply_builder.ts";
import { fitRequest } from "../request.ts";
import { nativeBody } from "./chat.ts";
import { describeModel, loadedWindow, type OllamaModel } from "./models.ts";

const SMALLEST_WINDOW = 8192;
/** Memory grows with the window: this much costs an 8B model about 4 GB. */
const DEFAULT_CEILING = 32_768;
const ROOM_FOR_REPLY = 2048;
/** Code and numbers take more tokens than the estimate says. */
const ESTIMATE_MARGIN = 1.3;

/** Talks to Ollama's native API, and grows the context window as requests need it. */
export class OllamaBackend implements Backend {
  #model?: Promise<OllamaModel>;
  /** The window only grows, and in big steps, because each change makes Ollama reload the model. */
  #window = SMALLEST_WINDOW;
  /** Set once the server turns out to have no native API. */
  #compatible?: OpenAIBackend;

  constructor(private readonly config: ProviderConfig) {}

  async profile(): Promise<ModelProfile> {
    const model = await this.#describe();
    const ceiling = this.#ceiling(model);
    const contextWindow = ceiling < Infinity ? ceiling : undefined;
    return { toolCalls: model.toolCalls, contextWindow, sees: model.sees };
  }

  async send(given: ModelRequest, attempt: Attempt): Promise<void> {
    const model = await this.#describe();
    // The cloud ignores a schema, and so do some versions when a model's thinking is turned off.
    const enforcesSchema = !model.inCloud && !model.thinks;
    const request = fitRequest(given, guessDialect(this.config, { enforcesSchema }));
    const ceiling = this.#ceiling(model);
    const tokens = estimateRequestTokens(request);
    // The size is checked here too, since `/v1` and older servers would truncate instead of refusing.
    if (tokens > ceiling) {
      throw failure("context_overflow", this.config, `about ${tokens} tokens, in a window of ${ceiling}`);
    }
    // The judge or another run may have loaded the model with a larger window, and a smaller one would reload it.
    const loaded = model.inCloud || this.#compatible
      ? Infinity
      : await loadedWindow(this.config, this.config.model) ?? 0;
    this.#window = Math.min(Math.max(this.#window, loaded), ceiling);
    this.#grow(tokens * ESTIMATE_MARGIN + (request.maxOutputTokens ?? ROOM_FOR_REPLY), ceiling);
    while (!this.#compatible) {
      const window = this.#window;
      try {
        await nativeChat(this.config, nativeBody(request, this.config.model, model, window), attempt);
        if (window === ceiling || !filledWindow(attempt.reply, window)) return;
        this.#grow(window + 1, ceiling);
        throw new ProviderError({ code: "window_full", message: `${window} tokens` });
      } catch (error) {
        if (!(error instanceof ProviderError) || attempt.reply.started) throw error;
        if (error.reason === "context_overflow" && window < ceiling) this.#grow(window + 1, ceiling);
        else if (error.status === 404 && error.reason !== "unknown_model") {
          this.#compatible ??= new OpenAIBackend(this.config);
        } else throw error;
      }
    }
    await this.#compatible.send(given, attempt);
  }

  #describe(): Promise<OllamaModel> {
    return this.#model ??= describeModel(this.config, this.config.model);
  }

  #ceiling({ trainedWindow = Infinity, presetWindow = 0, inCloud }: OllamaModel): number {
    const usual = inCloud ? Infinity : Math.max(DEFAULT_CEILING, presetWindow);
    return Math.min(this.config.contextWindow ?? usual, trainedWindow);
  }

  #grow(needed: number, ceiling: number): void {
    if (needed > this.#window) this.#window = Math.min(2 ** Math.ceil(Math.log2(needed)), ceiling);
  }
}

/** Ollama gives the same reason for a full window as for the cap on output. Its counts may be a few tokens short. */
function filledWindow({ finishReason, usage }: ReplyBuilder, window: number): boolean {
  return finishReason === "length" && !!usage && usage.input_tokens + usage.output_tokens >= window * 0.99;
}

/** One line of a streamed reply. */
interface Line {
  message?: { content?: string; thinking?: string; tool_calls?: CallPiece[] };
  logprobs?: Logprob[];
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
  error?: unknown;
}

/** Ollama ends a stream without a word once a token repeats this often. The model failed, and the server did not. */
const MOST_REPEATS = 30;

/** One request to `/api/chat`, which unlike `/v1` takes a window size and reports errors in mid-stream. */
export async function nativeChat(config: ProviderConfig, body: object, attempt: Attempt): Promise<void> {
  const { controller, resetIdleTimer, reply } = attempt;
  const response = await requestJson(config, nativeUrlOf(config, "/api/chat"), body, controller.signal)
    .catch((error) => Promise.reject(new Unreachable(error)));
  if (!response.ok) throw new ProviderError(await readBody(response), response);
  let [calls, repeats, lastToken] = [0, 0, ""];
  for await (const text of linesOf(piecesOf(response, resetIdleTimer))) {
    // A last line that was cut off is dropped, and the reply then counts as unfinished.
    if (text.trim() === "" || (!text.endsWith("\n") && !parseJson(text))) continue;
    const line: Line = JSON.parse(text);
    if (line.error) throw new ProviderError(line.error);
    const { content, thinking, tool_calls = [] } = line.message ?? {};
    if (thinking) reply.addThought("reasoning", thinking);
    if (content) reply.addText(content);
    const token = (content || thinking || "").trim();
    [repeats, lastToken] = [token === lastToken ? repeats + 1 : 0, token];
    for (const call of tool_calls) reply.addCall({ ...call, index: calls++ });
    for (const logprob of line.logprobs ?? []) reply.logprobs.push(logprob);
    if (!line.done) continue;
    reply.finishReason = line.done_reason || "stop";
    reply.usage = {
      input_tokens: line.prompt_eval_count ?? 0,
      output_tokens: line.eval_count ?? 0,
      cached_tokens: 0,
    };
  }
  if (repeats >= MOST_REPEATS) reply.finishReason ??= "length";
}

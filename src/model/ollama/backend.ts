import { type Backend, type Exchange } from "../backend.ts";
import type { ProviderConfig } from "../config.ts";
import { failure, Refusal } from "../failures.ts";
import { estimateRequestTokens } from "../flat.ts";
import type { ModelProfile, ModelRequest } from "../model.ts";
import { OpenAIBackend } from "../openai/backend.ts";
import { nativeBody, nativeChat } from "./chat.ts";
import { describeModel, loadedWindow, type OllamaModel } from "./models.ts";

const SMALLEST_WINDOW = 8192;
/** Memory grows with the window: this much costs an 8B model about 4 GB. */
const DEFAULT_CEILING = 32_768;
const ROOM_FOR_REPLY = 2048;
/** Code and numbers take more tokens than the estimate. */
const ESTIMATE_MARGIN = 1.3;

export class OllamaBackend implements Backend {
  #model?: Promise<OllamaModel>;
  /** Only grows, and in big steps, because each change makes Ollama reload the model. */
  #window = 0;
  /** Set once the server turns out to have no native API. */
  #compatible?: OpenAIBackend;

  constructor(private readonly config: ProviderConfig) {}

  async profile(): Promise<ModelProfile> {
    const model = await this.#describe();
    return { toolCalls: model.toolCalls, contextWindow: this.#ceiling(model), sees: model.sees };
  }

  async send(request: ModelRequest, exchange: Exchange): Promise<void> {
    const model = await this.#describe();
    const ceiling = this.#ceiling(model);
    const tokens = estimateRequestTokens(request);
    // Checked here too, since `/v1` and older servers would truncate instead of refusing.
    if (tokens > ceiling) {
      throw failure("context_overflow", this.config, `about ${tokens} tokens, in a window of ${ceiling}`);
    }
    this.#grow(tokens * ESTIMATE_MARGIN + (request.maxOutputTokens ?? ROOM_FOR_REPLY), ceiling);
    while (!this.#compatible) {
      const window = this.#window;
      try {
        return await nativeChat(this.config, nativeBody(request, this.config.model, model, window), exchange);
      } catch (error) {
        if (!(error instanceof Refusal) || exchange.reply.begun) throw error;
        if (error.reason === "context_overflow" && window < ceiling) this.#grow(window + 1, ceiling);
        else if (error.status === 404 && error.reason !== "unknown_model") {
          this.#compatible ??= new OpenAIBackend(this.config);
        } else throw error;
      }
    }
    await this.#compatible.send(request, exchange);
  }

  #describe(): Promise<OllamaModel> {
    const { config } = this;
    return this.#model ??= Promise.all([
      describeModel(config, config.model),
      loadedWindow(config, config.model),
    ])
      .then(([model, loaded]) => {
        // Keeping the window of an earlier run spares a reload.
        this.#window = Math.min(Math.max(loaded ?? 0, SMALLEST_WINDOW), this.#ceiling(model));
        return model;
      });
  }

  #ceiling({ trainedWindow = Infinity, presetWindow = 0 }: OllamaModel): number {
    return Math.min(this.config.contextWindow ?? Math.max(DEFAULT_CEILING, presetWindow), trainedWindow);
  }

  #grow(needed: number, ceiling: number): void {
    if (needed > this.#window) this.#window = Math.min(2 ** Math.ceil(Math.log2(needed)), ceiling);
  }
}

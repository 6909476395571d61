/** The library's `Model`, whose messages are flat, and the way between it and ours. */
import { type FlatAssistantMessage, type FlatMessage, flatten, unflatten } from "./flat.ts";
import { readingMarkup } from "./markup/read.ts";
import type { CallOptions, Model, ModelReply, ModelRequest } from "./model.ts";

export type FlatRequest = Omit<ModelRequest, "messages"> & { messages: FlatMessage[] };
export type FlatReply = Omit<ModelReply, "message"> & { message: FlatAssistantMessage };

export interface FlatModel extends Omit<Model, "complete"> {
  complete(request: FlatRequest, options?: CallOptions): Promise<FlatReply>;
}

export function toFlatModel(model: Model): FlatModel {
  return {
    ...model,
    async complete(request, options) {
      const messages = request.messages.map((message) => unflatten(message));
      const reply = await model.complete({ ...request, messages }, options);
      return { ...reply, message: flatten(reply.message) };
    },
  };
}

export function fromFlatModel(model: FlatModel): Model {
  return readingMarkup({
    provider: model.provider,
    name: model.name,
    profile: (signal) => model.profile(signal),
    async complete(request, options) {
      const messages = request.messages.map((message) => flatten(message));
      const reply = await model.complete({ ...request, messages }, options);
      return { ...reply, message: unflatten(reply.message) };
    },
  });
}

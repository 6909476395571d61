import type { SkillRegistry } from "../skill/skill.ts";
import { type ImagePart, type Message, resultMessage, textOf, type ToolCall } from "../model/message.ts";
import type { Model } from "../model/model.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { estimateTokens } from "../support/numbers.ts";
import { didYouMean } from "../support/text.ts";
import {
  ALIASES,
  LOAD_SKILL,
  ownArguments,
  translated,
  UNSUPPORTED_ARGUMENTS,
} from "../tools/builtin/names.ts";
import { callTool } from "../tools/call.ts";
import type { CallContext, Tool, ToolResult } from "../tools/tool.ts";
import type { EventListener } from "./events.ts";
import { millisecondsSince, type WorkClock } from "./meter.ts";

const MAX_IDENTICAL_RESULTS = 2;
const MAX_IDENTICAL_POLLS = 10;
const MAX_PARALLEL_CALLS = 8;
const REPEATED = "This call keeps giving the same result. Answer with what you have, or try something else.";

interface ToolRunnerOptions {
  find: (name: string) => Tool | undefined;
  offered: () => Tool[];
  /** Returns an error for the model if the call should not run. */
  rejectionOf?: (tool: Tool, args: unknown) => string | undefined;
  registry: SkillRegistry;
  /** Serves a skill tool's `ctx.complete`. */
  model: Model;
  signal: AbortSignal;
  clock?: WorkClock;
  acceptsImages: () => boolean;
  emit: EventListener;
  addMessage: (message: Message) => void;
}

/** Runs the tool calls of one turn. Whatever goes wrong with a call goes back to the model as its result. */
export class ToolRunner {
  /** How many replies in a row held nothing but calls that were refused as repeats. */
  stuckReplies = 0;
  /** The last result, if it holds prose that the model wrote for the tool. It may serve as the answer. */
  draft?: string;
  #replyWasCut = false;
  readonly #seen = new Map<string, { content: string; times: number; most: number }>();

  constructor(private readonly options: ToolRunnerOptions) {}

  /** Read-only calls run in parallel, and any other call runs alone. The results keep the order of the calls. */
  async run(calls: readonly ToolCall[], replyWasCut: boolean): Promise<void> {
    const { signal, addMessage } = this.options;
    this.#replyWasCut = replyWasCut;
    this.stuckReplies = calls.every((call) => this.isRepeat(call)) ? this.stuckReplies + 1 : 0;
    let rest = calls;
    while (rest.length > 0) {
      signal.throwIfAborted();
      const firstWrite = rest.findIndex((call) => !this.#resolve(call).tool?.readOnly);
      const size = Math.min(MAX_PARALLEL_CALLS, firstWrite === -1 ? rest.length : Math.max(1, firstWrite));
      // Wait for all of them, or a slow call could emit events after the turn has ended.
      const outcomes = await Promise.allSettled(rest.slice(0, size).map((call) => this.#runOne(call)));
      for (const outcome of outcomes) if (outcome.status === "fulfilled") addMessage(outcome.value);
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
      rest = rest.slice(size);
    }
  }

  /** Finds a call's tool by name or alias. `args` are reported in events, and `used` are passed to the tool. */
  #resolve({ name, arguments: text }: ToolCall): { name: string; tool?: Tool; args: unknown; used: unknown } {
    const { find } = this.options;
    const args = parseJson(text);
    const named = find(name);
    const alias = ALIASES.get(name);
    const tool = named ?? (alias && find(alias.tool));
    if (named || !tool || !isRecord(args)) return { name: tool?.name ?? name, tool, args, used: args };
    return { name: tool.name, tool, args: ownArguments(name, args), used: translated(alias!, args) };
  }

  async #runOne(call: ToolCall): Promise<Message> {
    const { registry, model, signal, clock = performance, acceptsImages, emit } = this.options;
    const { id } = call;
    const { name, args, used, tool } = this.#resolve(call);
    const named = isRecord(args) ? args.skill_name : undefined;
    const skill = tool?.skill ?? (typeof named === "string" ? registry.find(named)?.name : undefined);
    emit({ type: "tool_call", id, name, arguments: args ?? call.arguments, skill });
    const started = clock.now();
    const prose: string[] = [];
    const images: ImagePart[] = [];
    const context: CallContext = {
      id,
      signal,
      model: recordingReplies(model, prose),
      onImage: acceptsImages() ? (image) => void images.push(image) : undefined,
      onSkillFileRead: ({ name: skill }, file, text) =>
        emit({ type: "skill_file_read", skill, file, tokens: estimateTokens(text) }),
    };
    const result = await this.#resultOf(call, used, context, tool);
    const { ok } = result;
    const content = result.content + unusedNote(args, used);
    const isDraft = ok && prose.some((text) => text !== "" && content.includes(text)) && !parseJson(content);
    this.draft = isDraft ? content : undefined;
    const duration_ms = millisecondsSince(started, clock);
    emit({ type: "tool_result", id, name, skill, ok, content, tokens: estimateTokens(content), duration_ms });
    return resultMessage(call, ok ? content : `Error: ${content}`, images);
  }

  async #resultOf(call: ToolCall, args: unknown, context: CallContext, tool?: Tool): Promise<ToolResult> {
    const rejection = this.isRepeat(call) ? REPEATED : tool && this.options.rejectionOf?.(tool, args);
    if (rejection) return { ok: false, content: rejection };
    // A skill's instructions are never cut: it either loads whole or does not fit.
    const result = tool && args !== undefined
      ? await callTool(tool, args, context, tool.name === LOAD_SKILL ? Infinity : undefined)
      : { ok: false, content: tool ? this.#invalidJson(tool) : this.#unknownTool(call.name) };

    const earlier = this.#seen.get(signature(call));
    // A new side effect resets the repeat counts, so that the tests can be run again after each edit.
    if (!earlier && result.ok && !tool?.readOnly) this.#seen.clear();
    const times = earlier?.content === result.content ? earlier.times + 1 : 1;
    const most = tool?.polls ? MAX_IDENTICAL_POLLS : MAX_IDENTICAL_RESULTS;
    this.#seen.set(signature(call), { content: result.content, times, most });
    return result;
  }

  /** Whether a call has given the same result so often that it is refused. */
  isRepeat(call: ToolCall): boolean {
    const seen = this.#seen.get(signature(call));
    return seen !== undefined && seen.times >= seen.most;
  }

  #invalidJson({ parameters }: Tool): string {
    return this.#replyWasCut
      ? "The call was cut off at the output limit. Do it in smaller parts."
      : `The arguments are not valid JSON. Send one object that fits ${JSON.stringify(parameters)}`;
  }

  #unknownTool(name: string): string {
    const names = this.options.offered().map((tool) => tool.name);
    const skill = names.includes(LOAD_SKILL) ? this.options.registry.find(name)?.name : undefined;
    if (skill) return `${skill} is a skill, not a tool. Call ${LOAD_SKILL} with {"skill_name": "${skill}"}.`;
    const known = names.join(", ") || "none";
    return `There is no tool "${name}".${didYouMean(name, names)} The tools are: ${known}.`;
  }
}

/** Adds to `prose` each free-form reply that a tool gets from the model. */
function recordingReplies(model: Model, prose: string[]): Model {
  return {
    ...model,
    async complete(request, options) {
      const reply = await model.complete(request, options);
      if (!request.schema) prose.push(textOf(reply.message).trim());
      return reply;
    },
  };
}

/** An alias may have arguments that our tool lacks, and the model must not think that they took effect. */
function unusedNote(args: unknown, used: unknown): string {
  if (!isRecord(args) || !isRecord(used)) return "";
  const unused = UNSUPPORTED_ARGUMENTS.filter((name) => args[name] && !(name in used));
  return unused.length === 0 ? "" : `\n[These arguments have no effect here: ${unused.join(", ")}.]`;
}

function signature(call: ToolCall): string {
  return `${call.name} ${JSON.stringify(parseJson(call.arguments) ?? call.arguments)}`;
}

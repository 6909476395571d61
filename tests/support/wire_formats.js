/** A scripted reply as each API would send it. */

export const DONE = "data: [DONE]\n\n";

export function chunk(delta, finish_reason = null) {
  return { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] };
}

function normalise({ text = "", calls = [], finish, usage, cut, stall, streamError, sure }, replyIndex) {
  return {
    text,
    pieces: text.match(/\s*\S+\s*|\s+/g) ?? [],
    /** Only the last word is in doubt. */
    logprobsOf: (token) => sure && [{ token, logprob: text.endsWith(token) ? Math.log(sure) : 0 }],
    calls: calls.map(({ name, args = {}, id }, index) => ({
      id: id ?? `call_${replyIndex}_${index}`,
      name,
      arguments: typeof args === "string" ? args : JSON.stringify(args),
    })),
    finish: finish ?? (calls.length > 0 ? "tool_calls" : "stop"),
    usage: { input: 10, output: 5, cached: 0, ...usage },
    unfinished: cut || stall,
    streamError,
  };
}

function chatUsage({ input, output, cached, cost }) {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    prompt_tokens_details: { cached_tokens: cached },
    cost,
  };
}

export function chatCompletion(reply, replyIndex) {
  const { text, calls, finish, usage, streamError } = normalise(reply, replyIndex);
  const tool_calls = calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  const message = { role: "assistant", content: text, tool_calls: calls.length > 0 ? tool_calls : undefined };
  return {
    choices: [{ index: 0, message, finish_reason: finish, error: streamError }],
    usage: chatUsage(usage),
  };
}

export function chatEvents(reply, replyIndex) {
  const { pieces, calls, finish, usage, unfinished, streamError, logprobsOf } = normalise(reply, replyIndex);
  const events = [
    chunk({ role: "assistant" }),
    ...pieces.map((content) => {
      const event = chunk({ content });
      if (reply.sure) event.choices[0].logprobs = { content: logprobsOf(content) };
      return event;
    }),
    ...calls.flatMap(({ id, name, arguments: text }, index) => [
      chunk({
        tool_calls: [{ index, id, type: "function", function: { name, arguments: text.slice(0, 3) } }],
      }),
      chunk({ tool_calls: [{ index, function: { arguments: text.slice(3) } }] }),
    ]),
  ];
  if (streamError) return [...events, { ...chunk({}, "error"), error: streamError }];
  return unfinished ? events : [...events, chunk({}, finish), { choices: [], usage: chatUsage(usage) }, DONE];
}

export function responsesEvents(reply, replyIndex) {
  const { text, pieces, calls, finish, usage, unfinished, streamError } = normalise(reply, replyIndex);
  const events = pieces.map((delta) => ({ type: "response.output_text.delta", delta }));
  if (unfinished) return events;
  const status = streamError ? "failed" : finish === "length" ? "incomplete" : "completed";
  const response = {
    id: `resp_${replyIndex}`,
    status,
    error: streamError,
    output: [
      { type: "reasoning", id: `rs_${replyIndex}`, summary: [], encrypted_content: `sealed_${replyIndex}` },
      { type: "message", role: "assistant", content: [{ type: "output_text", text }] },
      ...calls.map(({ id, ...call }) => ({ type: "function_call", call_id: id, ...call })),
    ],
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      input_tokens_details: { cached_tokens: usage.cached },
    },
  };
  // Codex reads the items as they end, and not from the last event.
  const items = response.output.map((item) => ({ type: "response.output_item.done", item }));
  return [...events, ...items, { type: `response.${status}`, response }];
}

export function anthropicMessage(reply, replyIndex) {
  const { text, calls, finish, usage } = normalise(reply, replyIndex);
  return {
    id: `msg_${replyIndex}`,
    type: "message",
    role: "assistant",
    model: "scripted",
    content: [
      ...text ? [{ type: "text", text }] : [],
      ...calls.map(({ id, name, arguments: args }) => ({
        type: "tool_use",
        id,
        name,
        input: JSON.parse(args),
      })),
    ],
    stop_reason: { tool_calls: "tool_use", length: "max_tokens" }[finish] ?? "end_turn",
    usage: { input_tokens: usage.input, output_tokens: usage.output, cache_read_input_tokens: usage.cached },
  };
}

export function anthropicEvents(reply, replyIndex) {
  const { content, stop_reason, ...message } = anthropicMessage(reply, replyIndex);
  const blocks = content.flatMap(({ text, input, ...block }, index) => {
    const [empty, delta] = input
      ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }]
      : [{ text: "" }, { type: "text_delta", text }];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  });
  const start = [{ type: "message_start", message: { ...message, content: [] } }, ...blocks];
  const end = [{ type: "message_delta", delta: { stop_reason }, usage: message.usage }, {
    type: "message_stop",
  }];
  return [...start, ...reply.cut || reply.stall ? [] : end]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

/** A stream is one event of this. */
export function geminiResponse(reply, replyIndex) {
  const { text, calls, finish, usage, unfinished } = normalise(reply, replyIndex);
  const parts = [
    ...text ? [{ text }] : [],
    ...calls.map(({ name, arguments: args }) => ({ functionCall: { name, args: JSON.parse(args) } })),
  ];
  const finishReason = unfinished ? undefined : finish === "length" ? "MAX_TOKENS" : "STOP";
  return {
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    },
  };
}

export function ollamaLines(reply, replyIndex) {
  const { pieces, calls, finish, usage, unfinished, streamError, logprobsOf } = normalise(reply, replyIndex);
  const line = (message) => ({ message: { role: "assistant", content: "", ...message }, done: false });
  const lines = [
    ...pieces.map((content) => ({ ...line({ content }), logprobs: logprobsOf(content) })),
    ...calls.map(({ id, name, arguments: text }) =>
      line({ tool_calls: [{ id, function: { name, arguments: JSON.parse(text) } }] })
    ),
  ];
  if (streamError) return [...lines, { error: streamError.message }];
  const done_reason = finish === "length" ? "length" : "stop";
  const last = {
    ...line(),
    done: true,
    done_reason,
    prompt_eval_count: usage.input,
    eval_count: usage.output,
  };
  return unfinished ? lines : [...lines, last];
}

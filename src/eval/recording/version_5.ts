/** Up to version 5, a small model's doubtful arguments were left out, and a repeated call meant that it was done. */
import { doubtfulArguments, justMade } from "../../agent/small/chosen_call.ts";
import { SMALL_MODEL_PROTOCOL, type SmallModelProtocol } from "../../agent/small/protocol.ts";
import type { CallPart } from "../../model/message.ts";
import { isRecord, parseJson } from "../../support/json.ts";

export const VERSION_5_PROTOCOL: SmallModelProtocol = {
  ...SMALL_MODEL_PROTOCOL,
  objectionTo: undefined,

  async step(request) {
    const { messages } = request.history;
    function trimmed(call: CallPart): CallPart {
      const [args, tool] = [parseJson(call.arguments), request.tools.find(({ name }) => name === call.name)];
      if (!tool || !isRecord(args)) return call;
      for (const name of doubtfulArguments(args, tool, messages)) delete args[name];
      return { ...call, arguments: JSON.stringify(args) };
    }
    const isRepeat = (call: CallPart): boolean => justMade(trimmed(call), messages);
    const reply = await SMALL_MODEL_PROTOCOL.step({ ...request, isRepeat });
    const parts = reply.message.parts.map((part) => part.type === "tool_call" ? trimmed(part) : part);
    return { ...reply, message: { ...reply.message, parts } };
  },
};

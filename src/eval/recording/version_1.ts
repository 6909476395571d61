/**
 * The order in which a small model was asked when version 1 recordings were made. A replay hands out replies in
 * order and ignores what a request says, so none of the old prompts is needed.
 */
import { invocableSkills, MAX_NAMES, withinBudget } from "../../agent/listing.ts";
import { justMade, parseCall } from "../../agent/small/chosen_call.ts";
import type { SmallModelProtocol } from "../../agent/small/protocol.ts";
import { textOf } from "../../model/message.ts";
import { isRecord, parseJson } from "../../support/json.ts";

export const VERSION_1_PROTOCOL: SmallModelProtocol = {
  alwaysAsks: true,

  // The skills that were shown are part of what a recording depends on, so they must be the same ones.
  async candidates(catalogue, prompt, { budget, recent, signal }) {
    const { router } = catalogue;
    const matches = (await router.search(prompt, MAX_NAMES, signal)).filter(({ skill }) =>
      skill.modelInvocable
    );
    const chosen = await router.choose(prompt, signal);
    const close = matches.slice(0, 4).filter(({ score }) => score >= matches[0]!.score / 2);
    const firm = close.some(({ reasons }) =>
      reasons.some(({ near, fields }) => !near && fields.some((field) => field !== "body"))
    );
    const kept = recent.filter((skill) => skill.modelInvocable);
    const all = invocableSkills(catalogue);
    const skills = close.length > 0 && (chosen || firm)
      ? withinBudget(
        [...new Set([...chosen ? [chosen] : [], ...kept, ...close.map(({ skill }) => skill)])],
        budget,
      )
      : [...new Set([...kept, ...all.length <= MAX_NAMES ? all : matches.map(({ skill }) => skill)])];
    return { skills, text: skills.map(({ name }) => name).join() };
  },

  // One request to choose a call, and unless it gave a new one, a second for the answer.
  async step({ model, history: { messages }, tools, signal }) {
    if (tools.length > 0) {
      const reply = await model.complete({ messages: [] }, { signal });
      const choice = parseJson(textOf(reply.message));
      const call = isRecord(choice) && choice.tool !== "answer" &&
        parseCall(JSON.stringify({ tool: choice.tool, arguments: choice.arguments ?? {} }), messages);
      if (call && !justMade(call, messages)) {
        return { ...reply, message: { role: "assistant", parts: [call] } };
      }
    }
    return await model.complete({ messages: [] }, { signal });
  },
};

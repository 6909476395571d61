/** Tasks that run in a fresh history: when the model calls `delegate`, or for a skill that forks. */
import { Type } from "@sinclair/typebox";
import { newCallId, textMessage } from "../model/message.ts";
import { listSkillFiles } from "../skill/files.ts";
import { estimateTokens } from "../support/numbers.ts";
import { DELEGATE } from "../tools/builtin/names.ts";
import { callsFor, isGeneral } from "../tools/offer.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import { unfinishedAfter } from "./events.ts";
import { millisecondsSince } from "./meter.ts";
import { invocableSkill } from "./skill_tools.ts";
import type { ConversationState, Ending, Invocation, TurnContext } from "./state.ts";

const PARAMETERS = Type.Object({
  task: Type.String({ minLength: 1, description: "All that the helper needs to know" }),
  skill_name: Type.Optional(Type.String({ description: "A skill for it to follow" })),
});

export function delegateTool(turn: TurnContext): Tool {
  return defineTool({
    name: DELEGATE,
    description:
      "Hand a task to a helper, and get its report. It has your tools but sees none of this conversation.",
    parameters: PARAMETERS,
    async run({ task, skill_name }, { id = newCallId() }) {
      const skills = skill_name ? [invocableSkill(turn.state.catalogue, skill_name)] : [];
      return reportOf(await turn.delegate(task, { skills, by: "delegate", arguments: task }, id));
    },
  });
}

/** Whether to offer `delegate`. Any general skill may need it, but a small model gets it only if a skill asks. */
export function mayNeedDelegation({ history, catalogue }: ConversationState, minimal: boolean): boolean {
  return history.skills.names.flatMap((name) => catalogue.registry.find(name) ?? []).some((skill) => {
    const files = listSkillFiles(skill);
    return (!minimal && isGeneral(skill, files)) || callsFor(DELEGATE, skill, files);
  });
}

/** The tool result for a delegated task. Throws if the task hit a limit. */
export function reportOf({ limit, message, answer }: Ending): string {
  if (limit) throw new Error(`The delegated task was stopped. ${message}`);
  return answer!;
}

/** Delegates the whole prompt to a skill that forks, and uses its answer as the turn's answer. */
export async function handOver(turn: TurnContext, invoked: Invocation): Promise<Ending> {
  const { state: { history, clock }, prompt, emit } = turn;
  const skill = invoked.skills.find(({ forks }) => forks)!.name;
  const call = { id: newCallId(), name: DELEGATE, skill };
  const started = clock.now();
  history.add(textMessage("user", prompt), emit);
  emit({ type: "tool_call", ...call, arguments: { task: prompt, skill_name: skill }, automatic: true });
  let unfinishedReply = "";
  const ending = await turn.delegate(prompt, invoked, call.id, (event) => {
    unfinishedReply = unfinishedAfter(unfinishedReply, event);
  }).catch((error) => {
    if (unfinishedReply) emit({ type: "text", text: unfinishedReply });
    throw error;
  });
  const content = ending.message ?? ending.answer!;
  const duration_ms = millisecondsSince(started, clock);
  emit({
    type: "tool_result",
    ...call,
    ok: !ending.limit,
    content,
    tokens: estimateTokens(content),
    duration_ms,
  });
  if (ending.answer) {
    emit({ type: "text", text: ending.answer });
    history.add(textMessage("assistant", ending.answer), emit);
  }
  return ending;
}

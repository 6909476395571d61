import { Type } from "@sinclair/typebox";
import { newCallId, textMessage } from "../model/message.ts";
import { listSkillFiles } from "../skill/files.ts";
import { estimateTokens } from "../support/numbers.ts";
import { DELEGATE } from "../tools/builtin/names.ts";
import { callsFor, isGeneral } from "../tools/offer.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import type { EventListener } from "./events.ts";
import { History } from "./history.ts";
import { LoadedSkills } from "./loaded_skills.ts";
import { millisecondsSince } from "./meter.ts";
import { invocableSkill } from "./skill_tools.ts";
import type { ConversationState, Ending, Invocation, TurnContext } from "./state.ts";

const PARAMETERS = Type.Object({
  task: Type.String({ minLength: 1, description: "All that the helper needs to know" }),
  skill_name: Type.Optional(Type.String({ description: "A skill for it to follow" })),
});

/** Runs a turn whose steps and tokens count against those of the turn that delegates. */
type RunTurn = (
  state: ConversationState,
  task: string,
  invoked: Invocation,
  emit: EventListener,
) => Promise<Ending>;

/** Runs tasks of one turn in a fresh history: when the model calls `delegate`, or for a skill that forks. */
export class Delegation {
  /** The skills that those tasks loaded. */
  readonly skills = new Set<string>();
  readonly tool: Tool = defineTool({
    name: DELEGATE,
    description:
      "Hand a task to a helper, and get its report. It has your tools but sees none of this conversation.",
    parameters: PARAMETERS,
    run: ({ task, skill_name }, { id }) => {
      const skills = skill_name ? [invocableSkill(this.turn.state.catalogue, skill_name)] : [];
      return this.report(task, { skills, by: "delegate", arguments: task }, id);
    },
  });
  /** What has arrived of the reply that a delegated task is waiting for. */
  #unfinished = "";

  constructor(
    private readonly turn: TurnContext,
    private readonly runTurn: RunTurn,
  ) {}

  /** A skill that was written for any agent may count on helpers. A small model gets one only if a skill says so. */
  isWorthOffering(minimal: boolean): boolean {
    const { history, catalogue } = this.turn.state;
    return history.skills.names.flatMap((name) => catalogue.registry.find(name) ?? []).some((skill) => {
      const files = listSkillFiles(skill);
      return (!minimal && isGeneral(skill, files)) || callsFor(DELEGATE, skill, files);
    });
  }

  /** Gives the task's answer, as the result of the call `id`. */
  async report(task: string, invoked: Invocation, id: string = newCallId()): Promise<string> {
    const ending = await this.#run(task, invoked, id);
    if (ending.limit) throw new Error(`The delegated task was stopped. ${ending.message}`);
    return ending.answer!;
  }

  /** A skill that forks was chosen for the whole prompt, so its answer is the turn's. */
  async handOver(invoked: Invocation): Promise<Ending> {
    const { state: { history }, prompt, emit } = this.turn;
    const skill = invoked.skills.find(({ forks }) => forks)!.name;
    const [call, started] = [{ id: newCallId(), name: DELEGATE, skill }, performance.now()];
    history.add(textMessage("user", prompt), emit);
    emit({ type: "tool_call", ...call, arguments: { task: prompt, skill_name: skill }, automatic: true });
    const ending = await this.#run(prompt, invoked, call.id).catch((error) => {
      if (this.#unfinished) emit({ type: "text", text: this.#unfinished });
      throw error;
    });
    const [ok, content] = [!ending.limit, ending.message ?? ending.answer!];
    const [tokens, duration_ms] = [estimateTokens(content), millisecondsSince(started)];
    emit({ type: "tool_result", ...call, ok, content, tokens, duration_ms });
    if (ending.answer) {
      emit({ type: "text", text: ending.answer });
      history.add(textMessage("assistant", ending.answer), emit);
    }
    return ending;
  }

  #run(task: string, invoked: Invocation, parent: string): Promise<Ending> {
    const { state, emit } = this.turn;
    const toolbox = state.toolbox.forDelegate();
    const history = new History(new LoadedSkills(() => state.catalogue.registry, toolbox));
    const own = { ...state, toolbox, history, previous: undefined };
    return this.runTurn(own, task, invoked, (event) => {
      if (event.type === "skill_loaded") this.skills.add(event.skill);
      if (event.type === "message" || event.type === "retry") this.#unfinished = "";
      // A `text` event is not passed on, because readers would take it for the answer of the turn.
      if (event.type === "text") this.#unfinished += event.text;
      else emit({ ...event, parent });
    });
  }
}

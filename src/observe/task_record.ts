/** Gathers a conversation's events into one record for each task. */
import type { AgentEvent, DoneEvent, EventListener } from "../agent/events.ts";
import type { FlatAssistantMessage } from "../model/flat.ts";

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

/** `at` is when the event came, in milliseconds since the epoch. */
type Timed<Event> = Event & { at: number };

export interface ToolCallRecord extends Timed<EventOf<"tool_call">> {
  /** The call that delegated the subtask in which this call was made. */
  within?: ToolCallRecord;
  /** Absent when the task ended first. */
  result?: Timed<EventOf<"tool_result">>;
}

export interface ModelCallRecord extends Timed<EventOf<"model_call">> {
  reply?: FlatAssistantMessage;
  /** The call that asked for this one through `ctx.complete`, or by delegating. */
  tool?: ToolCallRecord;
}

/** One prompt and all that followed from it. Statistics and spans are both read from this. */
export interface TaskRecord {
  start: Timed<EventOf<"start">>;
  modelCalls: ModelCallRecord[];
  toolCalls: ToolCallRecord[];
  /** Events that have no duration. */
  moments: Timed<EventOf<"skill_loaded" | "skill_file_read" | "retry">>[];
  done: Timed<DoneEvent>;
}

/** The parent is compared too, because some servers restart call ids in each reply. */
function callWithId(calls: ToolCallRecord[], id?: string, parent?: string): ToolCallRecord | undefined {
  if (id === undefined) return undefined;
  return calls.findLast((call) => call.id === id && call.parent === parent);
}

/** A listener for one conversation, which hands over each task as it ends. */
export function recordTasks(onTask: (task: TaskRecord) => void): EventListener {
  let task: Omit<TaskRecord, "done"> | undefined;
  return (event) => {
    const at = performance.timeOrigin + performance.now();
    if (event.type === "start") {
      task = { start: { ...event, at }, modelCalls: [], toolCalls: [], moments: [] };
    }
    if (!task) return;
    switch (event.type) {
      case "model_call": {
        const tool = event.purpose === "tool"
          ? task.toolCalls.findLast(({ result }) => !result)
          : callWithId(task.toolCalls, event.parent);
        task.modelCalls.push({ ...event, at, tool });
        return;
      }
      case "message": {
        const step = task.modelCalls.at(-1);
        if (step?.purpose === "step" && event.message.role === "assistant") step.reply ??= event.message;
        return;
      }
      case "tool_call":
        task.toolCalls.push({ ...event, at, within: callWithId(task.toolCalls, event.parent) });
        return;
      case "tool_result": {
        const call = callWithId(task.toolCalls, event.id, event.parent);
        if (call) call.result = { ...event, at };
        return;
      }
      case "skill_loaded":
      case "skill_file_read":
      case "retry":
        task.moments.push({ ...event, at });
        return;
      case "done":
        return onTask({ ...task, done: { ...event, at } });
    }
  };
}

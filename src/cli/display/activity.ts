import type { AgentEvent } from "../../agent/events.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { LOAD_SKILL } from "../../tools/builtin/names.ts";
import { stderrStyle, terminalWidth } from "../output.ts";

const LOADED_BY = {
  model: "",
  user: "",
  delegate: "",
  preselect: "",
  router: " (by the router)",
  dependency: " (required by another)",
};

/** The line that tells the user what the agent is doing, for the events that deserve one. */
export function activityLine(event: AgentEvent): string | undefined {
  const line = describe(event);
  return line && event.parent ? `${stderrStyle.dim("  │")} ${line}` : line;
}

function describe(event: AgentEvent): string | undefined {
  const { dim, green, red } = stderrStyle;
  const fit = (text: string): string => oneLine(text, Math.max(40, terminalWidth() - (event.parent ? 8 : 4)));
  switch (event.type) {
    case "skill_loaded":
      return `${green("●")} ${dim(fit(`loaded skill ${event.skill}${LOADED_BY[event.by]}`))}`;
    case "tool_call":
      if (event.name === LOAD_SKILL) return undefined;
      return dim(`→ ${fit(`${event.name} ${JSON.stringify(event.arguments)}`)}`);
    case "tool_result":
      return event.ok ? undefined : `${red("✗")} ${dim(fit(`${event.name}: ${event.content}`))}`;
    case "retry":
      return dim(`↻ ${fit(`retrying in ${Math.ceil(event.wait_ms / 1000)} s: ${event.message}`)}`);
    case "compacted": {
      const how = event.method === "shrink" ? "Shortened tool results" : "Summarised earlier turns";
      return dim(
        `! ${how} to fit the context window (about ${event.tokens_before} → ${event.tokens_after} tokens).`,
      );
    }
    case "notice":
      return dim(`! ${oneLine(event.message)}`);
    default:
      return undefined;
  }
}

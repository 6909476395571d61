import { createAgent } from "../../src/agent/agent.ts";
import { createModel } from "../../src/model/provider.ts";
import { openCatalogue } from "../../src/routing/catalogue.ts";
import { skillText, workspace } from "./cli.js";
import { scriptedProvider } from "./scripted_provider.js";

export const SKILLS = {
  "skills/tides/SKILL.md": skillText(
    "tides",
    "Gives tide times for a harbour. Use for high and low water.",
    "TIDES BODY\n",
  ),
  "skills/tides/references/datum.md": "Heights are above chart datum.\n",
  "skills/knots/SKILL.md": skillText(
    "knots",
    "Explains how to tie a knot. Use for rope work.",
    "KNOTS BODY\n",
  ),
};

export const call = (name, args = {}) => ({ calls: [{ name, args }] });
export const load = (skill_name) => call("load_skill", { skill_name });
export const toolNames = (request) => (request.tools ?? []).map((tool) => tool.function.name);
export const textOf = (request) => request.messages.map(({ content }) => content).join("\n");

/** A real loop, toolbox and client, in this process, against a scripted provider. Use with `await using`. */
export function scriptedConversation(
  replies,
  { files = SKILLS, ollama, config, server, ...options } = {},
) {
  const space = workspace(files);
  const provider = scriptedProvider(replies, { ollama: ollama && { local: ollama }, ...server });
  const catalogue = openCatalogue([{ path: space.path("skills"), source: "project" }]);
  const model = createModel({ ...provider.config, ...config });
  const conversation = createAgent({
    model,
    catalogue,
    workingFolder: space.folder,
    env: { PATH: space.env.PATH },
    ...options,
  });
  const events = [];
  return {
    space,
    conversation,
    requests: provider.requests,
    events: (type) => events.filter((event) => event.type === type),
    send: (prompt, more = {}) =>
      conversation.send(prompt, {
        ...more,
        onEvent(event) {
          events.push(event);
          more.onEvent?.(event);
        },
      }),
    async [Symbol.asyncDispose]() {
      await conversation.close();
      await provider[Symbol.asyncDispose]();
      space[Symbol.dispose]();
    },
  };
}

import { shellLaunch } from "../process/child.ts";
import { COMMAND_RUNTIME } from "./names.ts";
import type { Runtime } from "./runtime.ts";

export const COMMAND_OBSERVES: Runtime["observes"] = ["answer", "files"];

/** Any other agent: a shell command that takes the prompt on stdin, and prints the answer. */
export function commandRuntime(command: string): Runtime {
  const { command: program, args } = shellLaunch(command, {});
  return {
    name: COMMAND_RUNTIME,
    program,
    skillsFolder: ".agents/skills",
    observes: COMMAND_OBSERVES,
    tools: {},
    configFiles: [],
    login: /./,
    howToLogIn: "Log in to that agent, or export its key.",
    prepare: ({ model }) => ({
      args: () => args,
      env: { AGENT_MODEL: model ?? "" },
      caveats: ["The command ran as it was given: with your own permissions, skills and instructions."],
    }),
  };
}

import { Type } from "@sinclair/typebox";
import { messageOf } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { requireFile } from "../file_access.ts";
import { Refusal, withPreview } from "../policy/approvals.ts";
import { programVariables } from "../policy/environment.ts";
import type { Policy } from "../policy/policy.ts";
import { digestOf } from "../policy/trust.ts";
import { type RunOptions, runProgram, shellLaunch } from "../process/run.ts";
import { launchScript, openScript } from "../process/script.ts";
import type { Launch } from "../process/self.ts";
import type { Tool } from "../tool.ts";
import { defineTool } from "./define.ts";
import { findSkillFile, relativeToSkill } from "./skill_files.ts";

const SHELL_NAME = Deno.build.os === "windows" ? "cmd.exe" : "shell";

export function programTools({ options, approvals, files, trust }: Policy): Tool[] {
  const { grants, workingFolder: cwd, toolTimeoutMs: timeoutMs } = options;
  const env = programVariables(options.env);
  const searchPath = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1] ?? "";

  /** No policy reaches inside a program, so what it prints is checked instead. */
  async function run(launch: Launch, how: Omit<RunOptions, "cwd">): Promise<string> {
    const running = runProgram(launch, { ...how, cwd, timeoutMs });
    const printed = await running.catch(messageOf);
    if (!options.withheld?.coversOutput(printed)) return await running;
    throw new Refusal("The output held part of this test's own dataset, so it is withheld.");
  }

  return [
    defineTool({
      name: "run_skill_script",
      description: "Run a script that belongs to a skill, in the working folder, and get what it prints.",
      parameters: Type.Object({
        skill_name: Type.String(),
        script: Type.String({ description: "Its path in the skill, such as scripts/check.py" }),
        args: Type.Optional(Type.Array(Type.Union([Type.String(), Type.Number()]))),
        stdin: Type.Optional(Type.String()),
      }),
      async run({ skill_name, script, args = [], stdin }, { signal }) {
        const skill = options.registry().get(skill_name);
        const real = findSkillFile(files, skill, script);
        requireFile(real, script);
        const path = relativeToSkill(skill, real);
        const opened = openScript(skill, path, searchPath);
        const words = args.map(String);
        if (!grants.scripts) {
          const line = [real, ...words].map((word) =>
            /^[\w./\\:=-]+$/.test(word) ? word : JSON.stringify(word)
          );
          const scope = `running ${path} in this version of ${skill.name} (${
            digestOf(skill.folder).slice(0, 12)
          })`;
          const request = { action: "run a script", detail: withPreview(line.join(" "), stdin), scope };
          await approvals.require(request, `The user can allow it with ${option("grants.scripts")}.`, signal);
        }
        const { granted, withheld } = await trust.variables(skill, signal);
        using launch = await launchScript(opened, words, { ...env, ...granted });
        const note = withheld ? `\n[It ran without ${withheld.names.join(", ")}. ${withheld.reason}]` : "";
        return await run(launch, { subject: "The script", stdin, signal }).then(
          (printed) => printed + note,
          (error) => Promise.reject(new Error(error.message + note)),
        );
      },
    }),
    defineTool({
      name: "run_command",
      description: `Run a ${SHELL_NAME} command in the working folder, and get what it prints.`,
      parameters: Type.Object({ command: Type.String({ minLength: 1 }) }),
      async run({ command }, { signal }) {
        if (!grants.commands) {
          const request = { action: "run a command", detail: command, scope: `running ${command}` };
          await approvals.require(
            request,
            `The user can allow it with ${option("grants.commands")}.`,
            signal,
          );
        }
        return await run(shellLaunch(command, env), { subject: "The command", signal });
      },
    }),
  ];
}

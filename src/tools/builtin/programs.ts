/** The tools that run scripts and commands. */
import { Type } from "@sinclair/typebox";
import { type Launch, shellLaunch } from "../../process/child.ts";
import { type JobOptions, type Jobs, type Outcome, printedBy } from "../../process/jobs.ts";
import { launchScript, openScript } from "../../process/scripts/script.ts";
import type { Skill } from "../../skill/skill.ts";
import { LIMITS } from "../../support/limits.ts";
import { option } from "../../support/options.ts";
import { atMost } from "../../support/time.ts";
import { requireFile } from "../files/access.ts";
import { prefixOf, withPreview } from "../policy/approvals.ts";
import { hideKeys, programVariables } from "../policy/environment.ts";
import type { Policy } from "../policy/policy.ts";
import { digestOf } from "../policy/trust.ts";
import { defineTool, type Tool } from "../tool.ts";
import { findSkillFile, relativeToSkill } from "./files.ts";

const SHELL_NAME = Deno.build.os === "windows" ? "cmd.exe" : "shell";
const OUTPUT_WAIT_SECONDS = 1;

function howToAllow(grant: "grants.scripts" | "grants.commands"): string {
  return `The user can allow it with ${option(grant)}, or confined with ${option("grants.sandbox")}.`;
}

/** For showing a script's arguments to the user. No shell reads them. */
function quotedIfNeeded(word: string): string {
  return /^[\w./\\:=-]+$/.test(word) ? word : JSON.stringify(word);
}

export function programTools(policy: Policy, jobs: Jobs, loaded: () => Skill[]): Tool[] {
  const { options: { grants, toolTimeoutMs, registry, env }, approvals, files, trust } = policy;
  const limitMs = (seconds?: number): number | undefined =>
    seconds ? Math.min(seconds * 1000, toolTimeoutMs ?? LIMITS.longestProcessMs) : toolTimeoutMs;

  function report(outcome: Outcome, note = "", hint = ""): string {
    const printed = policy.checkedOutput(printedBy(outcome));
    const lines = (...all: string[]): string => all.filter(Boolean).join("\n");
    if (outcome.failure) throw new Error(lines(outcome.failure, printed, note, hint));
    return lines(printed, note) || "[It succeeded and printed nothing.]";
  }

  /** A sandbox lets the program read the loaded skills, and the `skill` that it comes from. */
  async function run(launch: Launch, skill: Skill | undefined, how: JobOptions, note = "", hint = "") {
    const skills = [...skill ? [skill] : [], ...grants.sandbox ? loaded() : []];
    const reads = [...launch.reads ?? [], ...skills.flatMap((skill) => files.foldersOf(skill))];
    using shown = policy.options.showOutput?.((line) => hideKeys(env, line));
    const onText = shown && ((text: string) => shown.add(text));
    const { id, ...outcome } = await jobs.run({ ...launch, reads }, { ...how, onText });
    if (!id) return report(outcome, note, hint);
    const runsOn = "[It runs on in the background until the task ends. " +
      `To read or stop it, call command_output with the id ${id}.]`;
    jobs.get(id).failed.then((failure) => failure && policy.options.onBackgroundFailure?.(runsOn, failure));
    return report(outcome, note + runsOn, hint);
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
      polls: true,
      async run({ skill_name, script, args = [], stdin }, { signal }) {
        const skill = registry().get(skill_name);
        const real = findSkillFile(files, skill, script);
        requireFile(real, script);
        const path = relativeToSkill(skill, real);
        const searchPath = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1] ?? "";
        const opened = openScript(skill, path, searchPath, !grants.sandbox);
        const words = args.map(String);
        if (!grants.scripts && !grants.sandbox) {
          const line = [real, ...words].map(quotedIfNeeded).join(" ");
          const version = digestOf(skill.folder, skill.archive).slice(0, 12);
          const scope = `running ${path} in this version of ${skill.name} (${version})`;
          const request = { action: "run a script", detail: withPreview(line, stdin), scope };
          await approvals.require(request, howToAllow("grants.scripts"), signal);
        }
        const { granted, withheld } = await trust.variables(skill, signal);
        const variables = { ...programVariables(env, grants.env), ...granted };
        using launch = await launchScript(opened, words, variables);
        const note = withheld ? `[It ran without ${withheld.names.join(", ")}. ${withheld.reason}]` : "";
        const how = { subject: "The script", stdin, timeoutMs: limitMs(), signal };
        return await run(launch, skill, how, note, opened.hint);
      },
    }),
    defineTool({
      name: "run_command",
      description: `Run a ${SHELL_NAME} command in the working folder, and get what it prints.`,
      parameters: Type.Object({
        command: Type.String({ minLength: 1 }),
        timeout: Type.Optional(Type.Number({ minimum: 0, description: "In seconds" })),
        background: Type.Optional(Type.Boolean({ description: "Leave it running, as for a server" })),
      }),
      polls: true,
      async run({ command, timeout, background }, { signal, variables = {}, skill }) {
        if (!grants.commands && !grants.sandbox) {
          const values = Object.entries(variables).map(([name, value]) => `${name}=${value}`).join("\n");
          const detail = values ? `${command}\n\n${values}` : command;
          const action = skill ? `run a command of the skill ${skill.name}` : "run a command";
          const request = { action, detail, scope: `running ${detail}`, prefix: prefixOf(command) };
          await approvals.require(request, howToAllow("grants.commands"), signal);
        }
        const launch = shellLaunch(command, { ...programVariables(env, grants.env), ...variables });
        const how = { subject: "The command", timeoutMs: limitMs(timeout), background, signal };
        return await run(launch, skill, how);
      },
    }),
    defineTool({
      name: "command_output",
      description: "Get what a background command has printed since you last asked, or stop it.",
      parameters: Type.Object({
        id: Type.Integer(),
        wait: Type.Optional(Type.Number({ minimum: 0, description: "Seconds to wait for it to end" })),
        stop: Type.Optional(Type.Boolean()),
      }),
      polls: true,
      async run({ id, wait, stop }, { signal }) {
        const job = jobs.get(id);
        if (stop && job.isOpen) {
          await job.stop();
          return report({ ...job.take(), failure: undefined }, "[It was stopped.]");
        }
        await atMost(limitMs(wait || OUTPUT_WAIT_SECONDS)!, job.closed, signal);
        return report(job.take(), job.isOpen ? "[It is still running.]" : "[It has ended.]");
      },
    }),
  ];
}

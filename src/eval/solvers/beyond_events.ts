/** What the loop's events do not tell of a trial, and a check must know. */
import type { SkillRegistry } from "../../skill/skill.ts";
import { option } from "../../support/options.ts";
import { MCP_PREFIX, ownName, READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { hostsInPrompt, hostsOfSkill } from "../../tools/policy/hosts.ts";
import { type BlindSpot, loadedSkills, type Trace } from "../trial/trace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { planInstall } from "./runtime/install.ts";
import { isSkillFile, SkillReads } from "./runtime/reads.ts";
import type { Task } from "./solver.ts";

const READING_TOOLS = ["read_file", "search_files", READ_SKILL_FILE];

/** This reads the text of every skill, which each of thousands of trials must not do again. */
const namesHosts = new WeakMap<SkillRegistry, boolean>();

function namesAnyHost(registry: SkillRegistry): boolean {
  if (!namesHosts.has(registry)) {
    namesHosts.set(registry, registry.skills.some((skill) => hostsOfSkill(skill).length > 0));
  }
  return namesHosts.get(registry)!;
}

/** The tools that nothing in this trial could have brought the model, so that it did not call them says nothing. */
export function closedTools({ testCase, catalogue: { registry }, settings: { grants } }: Task): BlindSpot[] {
  const closed = (about: string[], reason: string): BlindSpot[] => {
    const isAskedFor = registry.skills.some(({ tools }) =>
      tools.some((tool) => about.includes(ownName(tool)))
    );
    return isAskedFor ? [] : [{ about, hides: "offer", reason }];
  };
  const mayFetch = grants.hosts.length > 0 || Boolean(testCase.http?.length) ||
    testCase.turns.some((prompt) => hostsInPrompt(prompt).length > 0) ||
    namesAnyHost(registry);
  const commands = `${option("grants.commands")} or ${option("grants.sandbox")}`;
  return [
    ...grants.commands || grants.sandbox
      ? []
      : closed(["run_command", "command_output"], `the agent has no commands without ${commands}`),
    ...mayFetch
      ? []
      : closed(["http_get", "http_post"], `the agent cannot fetch without ${option("grants.hosts")}`),
    ...closed(["ask_user"], "the agent has nobody to ask in an eval"),
  ];
}

/** How a program failed after its call had returned, and the part of that call's result that tells of the program. */
export type BackgroundFailure = [note: string, failure: string];

/** A call that left a program in the background has failed if that program did. */
export function noteBackgroundFailures({ calls }: Trace, failures: BackgroundFailure[]): void {
  for (const [note, failure] of failures) {
    const call = calls.find(({ result }) => result.includes(note));
    if (call) Object.assign(call, { ok: false, result: failure });
  }
}

/** The model can get at a skill's files in other ways than the tools that are meant for it. */
export function noteOtherReads(
  trace: Trace,
  { catalogue: { registry } }: Task,
  { answerKeys }: Workspace,
): void {
  for (const call of trace.calls) {
    const isProgram = call.name === "run_command" || call.name.startsWith(MCP_PREFIX);
    if (!isProgram && !READING_TOOLS.includes(call.name)) continue;
    const asked = JSON.stringify(call.arguments) ?? "";
    const named = planInstall(registry, answerKeys).filter(({ folder, skill }) =>
      asked.includes(folder) || call.result.includes(folder) || call.result.includes(skill.name)
    );
    const { read, partlyRead } = new SkillReads("", named).printedBy(asked, call.result, []);
    for (const shown of [...read, ...partlyRead]) {
      const skill = shown.of.skill.name;
      // Our own tools report the other files that they read.
      if (!isSkillFile(shown) && isProgram) trace.files_read.push({ skill, file: shown.file });
      if (!isSkillFile(shown) || loadedSkills(trace).includes(skill)) continue;
      if (read.includes(shown)) trace.loaded.push({ skill, by: "read" });
      else {
        const reason = `${call.name} showed a part of the SKILL.md of ${skill}`;
        trace.blind_spots!.push({ about: ["selection"], hides: "absence", reason });
      }
    }
  }
}

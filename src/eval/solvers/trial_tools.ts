/** Opens the tools of one trial, live or replayed, and adds to its trace what the loop's events do not report. */
import { openToolbox, type ToolOptions } from "../../agent/agent.ts";
import type { AgentEvent } from "../../agent/events.ts";
import { invocableSkills } from "../../agent/listing.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { option } from "../../support/options.ts";
import { MCP_PREFIX, ownName, READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { hostsInPrompt, hostsOfSkill } from "../../tools/policy/hosts.ts";
import type { McpSource, Toolbox } from "../../tools/tool.ts";
import type { Recorder } from "../recording/recorder.ts";
import { type BlindSpot, loadedSkills, type Trace, traceOf } from "../trial/trace.ts";
import { mockedFetch, mockedHosts, mockedMcp } from "../workspace/mocks.ts";
import { planInstall } from "./runtime/install.ts";
import { isSkillFile, SkillReads } from "./runtime/reads.ts";
import type { RunningTask, Task } from "./solver.ts";

const READING_TOOLS = ["read_file", "search_files", READ_SKILL_FILE];

/** This is cached, because finding the hosts reads the text of every skill. */
const namesHosts = new WeakMap<SkillRegistry, boolean>();

/** Approvals that were remembered on this machine play no part, since a run must be the same everywhere. */
export class TrialTools {
  readonly toolbox: Toolbox;
  servers?: McpSource;
  /** Failures of background programs. `note` is the text that identifies the program in its call's result. */
  readonly #failures: [note: string, failure: string][] = [];

  constructor(private readonly task: RunningTask, recorder: Recorder | undefined, own: ToolOptions) {
    const { testCase: { http, mcp, env, files, answers, user }, settings: { grants }, workspace } = task;
    // In these cases the folder is needed before the first tool call.
    if (files.length > 0 || grants.commands || grants.sandbox || own.mcp) workspace.make();
    const given = own.env ?? workspace.env;
    const toolbox = openToolbox(() => task.catalogue.registry, {
      ...own,
      askUser: answers || user ? own.askUser : undefined,
      ...http
        ? { fetch: mockedFetch(http), mockedHosts: mockedHosts(http) }
        : { wrapFetch: (send) => recorder?.exchanges.recordFetch(send) ?? send },
      // Mocks are not recorded, since a replay has them too.
      ...mcp && { mcp: mockedMcp(mcp) },
      wrapMcp: (live) => this.servers = mcp ? live : recorder?.exchanges.recordMcp(live) ?? live,
      env: Object.keys(env).length > 0 ? { ...given, ...env } : given,
      toolTimeoutMs: task.toolTimeoutMs,
      onNotice: task.notice,
      onBackgroundFailure: (note, failure) => void this.#failures.push([note, failure]),
      workingFolder: workspace.path,
      withheld: workspace.answerKeys,
      grants: { ...grants, write: true, ...mcp && { mcp: true } },
      isolated: true,
      sandbox: workspace.confiner,
    });
    // A model writes the simulated user's prompts, so only the written ones allow a host.
    const { notePrompt } = toolbox;
    if (user) toolbox.notePrompt = (text) => notePrompt(text, task.testCase.turns.join("\n"));
    this.toolbox = recorder?.watchToolbox(toolbox) ?? toolbox;
  }

  /** A call that left a program in the background has failed if that program did. */
  noteBackgroundFailures({ calls }: Trace): void {
    for (const [note, failure] of this.#failures) {
      const call = calls.find(({ result }) => result.includes(note));
      if (call) Object.assign(call, { ok: false, result: failure });
    }
  }

  traceOf(events: AgentEvent[], serverTools?: { name: string }[]): Trace {
    const skills = invocableSkills(this.task.catalogue).length;
    const offers = events.filter((event) => event.type === "skills_offered").filter(({ parent }) => !parent);
    const shown = Math.min(...offers.map((offer) => offer.skills.length));
    const trace = {
      ...traceOf(events),
      shortlist: shown < skills ? { shown, skills } : undefined,
      server_tools: serverTools?.map(({ name }) => name),
      blind_spots: unavailableTools(this.task),
    };
    this.noteBackgroundFailures(trace);
    noteOtherReads(trace, this.task);
    return trace;
  }
}

/** The tools that the model could not have been offered. A check that they were not called would prove nothing. */
function unavailableTools({ testCase, catalogue: { registry }, settings: { grants } }: Task): BlindSpot[] {
  if (!namesHosts.has(registry)) {
    namesHosts.set(registry, registry.skills.some((skill) => hostsOfSkill(skill).length > 0));
  }
  const mayFetch = grants.hosts.length > 0 || testCase.http?.length || namesHosts.get(registry) ||
    testCase.turns.some((prompt) => hostsInPrompt(prompt).length > 0);
  const askedFor = registry.skills.flatMap(({ tools }) => tools.map(ownName));
  const spots: BlindSpot[] = [];
  function close(about: string[], reason: string): void {
    if (!about.some((tool) => askedFor.includes(tool))) spots.push({ about, hides: "offer", reason });
  }
  if (!grants.commands && !grants.sandbox) {
    const flags = `${option("grants.commands")} or ${option("grants.sandbox")}`;
    close(["run_command", "command_output"], `the agent has no commands without ${flags}`);
  }
  if (!mayFetch) close(["http_get", "http_post"], `the agent cannot fetch without ${option("grants.hosts")}`);
  const hasNobody = !testCase.answers && !testCase.user;
  if (hasNobody) close(["ask_user"], 'the agent has nobody to ask in a case with no "answers" or "user"');
  return spots;
}

/** The model can get at a skill's files in other ways than the tools that are meant for it. */
function noteOtherReads(trace: Trace, { catalogue, workspace }: RunningTask): void {
  for (const call of trace.calls) {
    const isProgram = call.name === "run_command" || call.name.startsWith(MCP_PREFIX);
    if (!isProgram && !READING_TOOLS.includes(call.name)) continue;
    const asked = JSON.stringify(call.arguments) ?? "";
    const named = planInstall(catalogue.registry, workspace.answerKeys).filter(({ folder, skill }) =>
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

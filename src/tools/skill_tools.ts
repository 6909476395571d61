/** Turns the tools.ts of each loaded skill into tools that run in an isolate. */
import { join } from "node:path";
import type { ToolSpec } from "../model/model.ts";
import { Isolate, WorkerProcess } from "../process/isolate/isolate.ts";
import { readModules, TOOLS_FILE } from "../process/isolate/modules.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { LIMITS } from "../support/limits.ts";
import { didYouMean } from "../support/text.ts";
import { Timeout } from "../support/time.ts";
import { checkArguments } from "./call.ts";
import type { Policy } from "./policy/policy.ts";
import { type Run, serveContext } from "./skill_context.ts";
import type { Tool } from "./tool.ts";

function hasTools(skill: Pick<Skill, "folder">): boolean {
  return statOrNothing(join(skill.folder, TOOLS_FILE))?.isFile === true;
}

/** The tools that a skill declares, found with nothing granted. Throws an `InputError` if tools.ts does not load. */
export async function inspectSkillTools(skill: Pick<Skill, "folder">): Promise<ToolSpec[]> {
  if (!hasTools(skill)) return [];
  const isolate = new Isolate(await readModules(skill.folder));
  using timeout = new Timeout("It", LIMITS.toolMs, new AbortController().signal);
  return await isolate.specs(timeout.signal).finally(() => isolate.close());
}

/** Runs skills' tools for one conversation, with an isolate for each skill. */
export class SkillTools {
  #isolates = new Map<string, Isolate>();
  #sqlite?: WorkerProcess;

  constructor(private readonly policy: Policy) {}

  async of(skill: Skill, signal: AbortSignal): Promise<Tool[]> {
    if (!hasTools(skill)) return [];
    const isolate = await this.#isolateOf(skill);
    using timeout = this.#startTimeout("It", signal);
    return (await isolate.specs(timeout.signal)).map((spec) => ({
      ...spec,
      skill: skill.name,
      run: async (args, context) => {
        using timeout = this.#startTimeout(`The tool ${spec.name}`, context.signal);
        const result = await this.#run(skill, spec.name, args, { context, timeout, modelCalls: 0 });
        return typeof result === "string" ? result : JSON.stringify(result) ?? "[The tool returned nothing.]";
      },
    }));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#isolates.values(), this.#sqlite].map((process) => process?.close()));
  }

  #startTimeout(subject: string, signal: AbortSignal): Timeout {
    const { options, approvals } = this.policy;
    return new Timeout(subject, options.toolTimeoutMs ?? LIMITS.toolMs, signal, () => approvals.isWaiting);
  }

  /** Reads the code afresh, so that what runs is the version that the user is asked to trust. */
  async #isolateOf(skill: Skill): Promise<Isolate> {
    const log = (line: string): void => this.policy.options.onNotice?.(`${skill.name}: ${line}`);
    const fresh = new Isolate(await readModules(skill.folder), log);
    const known = this.#isolates.get(skill.folder);
    if (known?.content === fresh.content) return known;
    this.#isolates.set(skill.folder, fresh);
    await known?.close();
    return fresh;
  }

  async #run(skill: Skill, tool: string, args: unknown, run: Run): Promise<unknown> {
    const { policy } = this;
    const { signal } = run.timeout;
    const variables = await policy.trust.variables(skill, signal);
    const serve = serveContext({
      policy,
      skill,
      run,
      sqlite: () => this.#sqlite = this.#sqlite?.alive ? this.#sqlite : new WorkerProcess("__sqlite"),
      callRequired: (name, args) => this.#callRequired(skill, name, args, run),
    });
    const isolate = await this.#isolateOf(skill);
    const call = { name: tool, args, ...variables, skillFolder: skill.folder, now: run.context.now };
    return await isolate.run(call, serve, signal);
  }

  async #callRequired(caller: Skill, name: string, args: unknown, run: Run): Promise<unknown> {
    const names: string[] = [];
    const required = this.policy.options.registry().withDependencies(caller).slice(0, -1);
    for (const skill of required.filter(hasTools)) {
      const specs = await (await this.#isolateOf(skill)).specs(run.timeout.signal);
      const spec = specs.find((spec) => spec.name === name);
      if (spec) return await this.#run(skill, name, checkArguments(spec, args), run);
      names.push(...specs.map((spec) => spec.name));
    }
    const problem = `No skill in the requires_skills of ${caller.name} has a tool named "${name}".`;
    throw new InputError(problem + didYouMean(name, names));
  }
}

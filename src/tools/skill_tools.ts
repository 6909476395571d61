import { join } from "node:path";
import type { ToolSpec } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { didYouMean } from "../support/nearest.ts";
import { checkArguments } from "./arguments.ts";
import { LIMITS } from "./limits.ts";
import type { Policy } from "./policy/policy.ts";
import { Clock } from "./sandbox/clock.ts";
import { readModules, TOOLS_FILE } from "./sandbox/modules.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { type Run, serveContext } from "./sandbox/services.ts";
import { WorkerProcess } from "./sandbox/worker_process.ts";
import type { Tool } from "./tool.ts";

function hasTools(skill: Pick<Skill, "folder">): boolean {
  return statOrNothing(join(skill.folder, TOOLS_FILE))?.isFile === true;
}

/** The tools that a skill declares, found with nothing granted. Throws an `InputError` if tools.ts does not load. */
export async function inspectSkillTools(skill: Pick<Skill, "folder">): Promise<ToolSpec[]> {
  if (!hasTools(skill)) return [];
  const sandbox = new Sandbox(await readModules(skill.folder));
  using clock = new Clock("It", LIMITS.toolMs, new AbortController().signal);
  return await sandbox.specs(clock.signal).finally(() => sandbox.close());
}

/** Runs skills' tools for one conversation, with a sandbox for each skill. */
export class SkillTools {
  #sandboxes = new Map<string, Sandbox>();
  #sqlite?: WorkerProcess;

  constructor(private readonly policy: Policy) {}

  async of(skill: Skill, signal: AbortSignal): Promise<Tool[]> {
    if (!hasTools(skill)) return [];
    const sandbox = await this.#sandboxOf(skill);
    using clock = this.#startClock("It", signal);
    return (await sandbox.specs(clock.signal)).map((spec) => ({
      ...spec,
      skill: skill.name,
      run: async (args, context) => {
        using clock = this.#startClock(`The tool ${spec.name}`, context.signal);
        const result = await this.#run(skill, spec.name, args, { context, clock, modelCalls: 0 });
        return typeof result === "string" ? result : JSON.stringify(result) ?? "[The tool returned nothing.]";
      },
    }));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sandboxes.values(), this.#sqlite].map((process) => process?.close()));
  }

  #startClock(subject: string, signal: AbortSignal): Clock {
    const { options, approvals } = this.policy;
    return new Clock(subject, options.toolTimeoutMs ?? LIMITS.toolMs, signal, () => approvals.isWaiting);
  }

  /** Reads the code afresh, so that what runs is the version that the user is asked to trust. */
  async #sandboxOf(skill: Skill): Promise<Sandbox> {
    const log = (line: string): void => this.policy.options.onNotice?.(`${skill.name}: ${line}`);
    const fresh = new Sandbox(await readModules(skill.folder), log);
    const known = this.#sandboxes.get(skill.folder);
    if (known?.content === fresh.content) return known;
    this.#sandboxes.set(skill.folder, fresh);
    await known?.close();
    return fresh;
  }

  async #run(skill: Skill, tool: string, args: unknown, run: Run): Promise<unknown> {
    const { policy } = this;
    const { signal } = run.clock;
    const variables = await policy.trust.variables(skill, signal);
    const serve = serveContext({
      policy,
      skill,
      run,
      sqlite: () => this.#sqlite = this.#sqlite?.alive ? this.#sqlite : new WorkerProcess("__sqlite"),
      callRequired: (name, args) => this.#callRequired(skill, name, args, run),
    });
    const sandbox = await this.#sandboxOf(skill);
    return await sandbox.run(tool, args, { ...variables, skillFolder: skill.folder }, serve, signal);
  }

  async #callRequired(caller: Skill, name: string, args: unknown, run: Run): Promise<unknown> {
    const names: string[] = [];
    for (
      const skill of this.policy.options.registry().withDependencies(caller).slice(0, -1).filter(hasTools)
    ) {
      const specs = await (await this.#sandboxOf(skill)).specs(run.clock.signal);
      const spec = specs.find((spec) => spec.name === name);
      if (spec) return await this.#run(skill, name, checkArguments(spec, args), run);
      names.push(...specs.map((spec) => spec.name));
    }
    throw new InputError(
      `No skill in the requires_skills of ${caller.name} has a tool named "${name}".${
        didYouMean(name, names)
      }`,
    );
  }
}

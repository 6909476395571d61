/**
 * The loader, the validator and the runner, for use in a Deno program. docs/mcp.md has an example.
 * Nothing here prints, exits or reads settings.
 *
 * @module
 */
import { resolve } from "node:path";
import {
  Conversation as Loop,
  type ConversationOptions as LoopOptions,
  type SendOptions,
} from "./agent/conversation.ts";
import type { DoneEvent } from "./agent/events.ts";
import { type FlatModel, fromFlatModel, toFlatModel } from "./model/flat_model.ts";
import { createModel as connect, type ProviderConfig } from "./model/provider.ts";
import { openCatalogue } from "./routing/catalogue.ts";
import type { Catalogue } from "./routing/router.ts";
import type { Grants, ToolboxOptions } from "./tools/tool.ts";
import { createToolbox } from "./tools/toolbox.ts";
import { pathTargets } from "./validate/targets.ts";
import { validate, type ValidateOptions, type Validation } from "./validate/validate.ts";

export { ModelError } from "./model/model.ts";
export { InputError } from "./support/errors.ts";
export { runInternal } from "./tools/internal.ts";
export { createToolbox };
export type { AgentEvent } from "./agent/events.ts";
export type { Skill, SkillRegistry } from "./skill/skill.ts";
export type { Finding } from "./validate/rule.ts";
export type { Catalogue, DoneEvent, FlatModel as Model, Grants, ProviderConfig, Validation };

type ConversationOptions = Omit<LoopOptions, "model" | "protocol"> & { model: FlatModel };

export function createModel(config: ProviderConfig): FlatModel {
  return toFlatModel(connect(config));
}

/** A conversation over skills, for several turns. */
export class Conversation extends Loop {
  constructor(options: ConversationOptions) {
    super({ ...options, model: fromFlatModel(options.model) });
  }
}

/** The skills below these folders; the first of a name wins. `registry.problems` says what did not load. */
export function loadSkills(folders: string[]): Catalogue {
  return openCatalogue(folders.map((folder) => ({ path: resolve(folder), source: "custom" })));
}

/** Checks skills, folders of skills or datasets, as `agent validate` does. A missing path is an `InputError`. */
export async function validateSkills(paths: string[], options: ValidateOptions = {}): Promise<Validation> {
  return await validate((hooks) => pathTargets(paths, Deno.cwd(), hooks), options);
}

export interface RunOptions
  extends
    Pick<ConversationOptions, "model" | "catalogue" | "select" | "limits">,
    Partial<Pick<ToolboxOptions, "workingFolder" | "ask" | "env">>,
    SendOptions {
  /** What may happen without asking. By default, only reading. */
  grants?: Partial<Grants>;
}

/** Does one task, as `agent run` does. A failure or a limit is an `outcome`, not an exception. */
export async function runAgent(prompt: string, options: RunOptions): Promise<DoneEvent> {
  const { catalogue, workingFolder = Deno.cwd(), env = {}, ask } = options;
  const grants = {
    write: false,
    scripts: false,
    commands: false,
    trust: false,
    hosts: [],
    ...options.grants,
  };
  const toolbox = createToolbox({ registry: () => catalogue.registry, workingFolder, grants, env, ask });
  try {
    return await new Conversation({ ...options, toolbox }).send(prompt, options);
  } finally {
    await toolbox.close();
  }
}

import { listSkillFiles } from "../skill/files.ts";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { estimateTokens } from "../support/tokens.ts";
import { filesForModel } from "../tools/offer.ts";
import type { Toolbox } from "../tools/tool.ts";
import type { EventListener, LoadedBy } from "./events.ts";

const MAX_FILES_LISTED = 40;

export interface LoadedSkill {
  name: string;
  /** What replaced `$ARGUMENTS`. */
  arguments?: string;
  /** The instructions, exactly as they stand in the history. */
  text: string;
}

export interface LoadOptions {
  by: LoadedBy;
  arguments?: string;
  signal: AbortSignal;
  emit?: EventListener;
}

/** Level 2 of disclosure: the skills whose instructions the model has been given. */
export class LoadedSkills {
  readonly #entries: Map<string, LoadedSkill>;

  constructor(
    private readonly registry: () => SkillRegistry,
    private readonly toolbox: Toolbox,
    restored: LoadedSkill[] = [],
  ) {
    this.#entries = new Map(restored.map((entry) => [entry.name, entry]));
  }

  get entries(): LoadedSkill[] {
    return [...this.#entries.values()];
  }

  get names(): string[] {
    return [...this.#entries.keys()];
  }

  /** Loads a skill and what it requires. Gives the text for the model, which is "" if it has it all. */
  async load(skill: Skill, options: LoadOptions): Promise<string> {
    const parts: string[] = [];
    const added: { entry: LoadedSkill; by: LoadedBy }[] = [];
    for (const needed of this.registry().withDependencies(skill)) {
      const isDependency = needed.name !== skill.name;
      const args = isDependency ? undefined : options.arguments;
      const entry = { name: needed.name, arguments: args, text: instructions(needed, args, this.toolbox) };
      const known = this.#entries.get(needed.name);
      // A user who invokes a skill again with other arguments changes its instructions.
      if (known && (isDependency || options.by !== "user" || known.text === entry.text)) continue;
      parts.push(entry.text, ...await this.#activate(needed, options));
      added.push({ entry, by: isDependency ? "dependency" : options.by });
    }
    // Only now: a load that is cancelled half-way never reaches the model, so it must not count.
    for (const { entry, by } of added) {
      this.#entries.set(entry.name, entry);
      options.emit?.({ type: "skill_loaded", skill: entry.name, by, tokens: estimateTokens(entry.text) });
    }
    return parts.join("\n\n");
  }

  /** Follows the skills on disk. Gives each piece of history that is out of date, and what replaces it. */
  async refresh(signal: AbortSignal, emit: EventListener): Promise<{ from: string; to: string }[]> {
    const changes: { from: string; to: string; update: () => void }[] = [];
    for (const entry of this.entries) {
      const skill = this.registry().find(entry.name);
      if (!skill) {
        emit({ type: "notice", message: `The skill ${entry.name} is no longer available.` });
        const to = `The skill ${entry.name} was removed.`;
        changes.push({ from: entry.text, to, update: () => this.forget(entry.name) });
        continue;
      }
      await this.#activate(skill, { signal, emit });
      const text = instructions(skill, entry.arguments, this.toolbox);
      if (text === entry.text) continue;
      emit({ type: "notice", message: `The skill ${entry.name} changed, and was loaded again.` });
      changes.push({
        from: entry.text,
        to: text,
        update: () => this.#entries.set(entry.name, { ...entry, text }),
      });
    }
    for (const { update } of changes) update();
    return changes;
  }

  forget(name: string): void {
    this.#entries.delete(name);
    this.toolbox.deactivate(name);
  }

  async #activate(skill: Skill, { signal, emit }: Pick<LoadOptions, "signal" | "emit">): Promise<string[]> {
    const problems = await this.toolbox.activate(skill, signal);
    for (const message of problems) emit?.({ type: "notice", message });
    return problems;
  }
}

function instructions(skill: Skill, args: string | undefined, toolbox: Toolbox): string {
  const files = filesForModel(toolbox.filesOf?.(skill) ?? listSkillFiles(skill));
  const more = files.length - MAX_FILES_LISTED;
  const lines = [`<skill name=${JSON.stringify(skill.name)}>`, renderBody(skill, args).trim()];
  if (files.length > 0) {
    lines.push("", "Files of this skill, to use only when needed:");
    lines.push(...files.slice(0, MAX_FILES_LISTED).map((file) => `- ${file}`));
    if (more > 0) lines.push(`- and ${more} more, which list_skill_files shows`);
  }
  return [...lines, "</skill>"].join("\n");
}

const PLACEHOLDER = /\$ARGUMENTS\b|\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}/g;

/** The body as the model gets it. `$1` is left alone, since prices and shell snippets use it too. */
export function renderBody(skill: Pick<Skill, "body" | "folder">, args = ""): string {
  return skill.body.replace(PLACEHOLDER, (placeholder) => placeholder === "$ARGUMENTS" ? args : skill.folder);
}

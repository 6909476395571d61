import { createHash } from "node:crypto";
import type { Skill, SkillRegistry } from "../skill/skill.ts";
import { estimateTokens } from "../support/numbers.ts";
import { callTool } from "../tools/call.ts";
import type { Toolbox } from "../tools/tool.ts";
import type { EventListener, LoadedBy } from "./events.ts";
import { instructionsOf, isSameSkillText, type Piece } from "./instructions.ts";

export interface LoadedSkill {
  name: string;
  /** What replaced `$ARGUMENTS`. */
  arguments?: string;
  /** The instructions, exactly as they appear in the history. */
  text: string;
  /** A hash of the instructions as written. Set if `text` holds more than those, such as the output of commands. */
  digest?: string;
}

export interface RenderOptions {
  signal: AbortSignal;
  emit?: EventListener;
  footer?: (skill: Skill) => string | undefined;
}

export interface LoadOptions extends RenderOptions {
  by: LoadedBy;
  arguments?: string;
}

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

  /** Loads a skill and its dependencies. Returns the text for the model, or "" if all are already loaded. */
  async load(skill: Skill, options: LoadOptions): Promise<string> {
    const parts: string[] = [];
    const added: { entry: LoadedSkill; by: LoadedBy }[] = [];
    for (const needed of this.registry().withDependencies(skill)) {
      const isDependency = needed.name !== skill.name;
      const args = isDependency ? undefined : options.arguments;
      const known = this.#entries.get(needed.name);
      // A user who invokes a skill again with other arguments changes its instructions.
      if (known && (isDependency || options.by !== "user" || this.#isCurrent(known, needed, args))) continue;
      const problems = await this.#activate(needed, options);
      const entry = await this.#render(needed, args, options);
      parts.push(entry.text, ...problems);
      added.push({ entry, by: isDependency ? "dependency" : options.by });
    }
    // The entries change only at the end, because a load that is cancelled half-way never reaches the model.
    for (const { entry, by } of added) {
      this.#entries.set(entry.name, entry);
      options.emit?.({ type: "skill_loaded", skill: entry.name, by, tokens: estimateTokens(entry.text) });
    }
    return parts.join("\n\n");
  }

  /** Reloads the skills that changed on disk. Returns the replacements to make in the history. */
  async refresh(options: RenderOptions): Promise<{ from: string; to: string }[]> {
    const notice = (message: string): void => options.emit?.({ type: "notice", message });
    const changes: { old: LoadedSkill; fresh?: LoadedSkill }[] = [];
    for (const old of this.entries) {
      const skill = this.registry().find(old.name);
      if (skill) await this.#activate(skill, options);
      if (skill && this.#isCurrent(old, skill, old.arguments)) continue;
      notice(`The skill ${old.name} ${skill ? "changed, and was loaded again" : "is no longer available"}.`);
      changes.push({ old, fresh: skill && await this.#render(skill, old.arguments, options) });
    }
    // The entries change only at the end, so that they still match the history if the turn is cancelled above.
    return changes.map(({ old, fresh }) => {
      if (fresh) this.#entries.set(old.name, fresh);
      else this.forget(old.name);
      return { from: old.text, to: fresh?.text ?? `The skill ${old.name} was removed.` };
    });
  }

  forget(name: string): void {
    this.#entries.delete(name);
    this.toolbox.deactivate(name);
  }

  async #activate(skill: Skill, { signal, emit }: RenderOptions): Promise<string[]> {
    const problems = await this.toolbox.activate(skill, signal);
    for (const message of problems) emit?.({ type: "notice", message });
    return problems;
  }

  #piecesOf(skill: Skill, args?: string): Piece[] {
    return instructionsOf(skill, this.toolbox.filesOf(skill), args);
  }

  /** Whether the skill is unchanged since it was loaded. Its commands are not run again. */
  #isCurrent({ text, digest }: LoadedSkill, skill: Skill, args?: string): boolean {
    const pieces = this.#piecesOf(skill, args);
    return digest ? digest === digestOf(pieces) : isSameSkillText(text, asWritten(pieces));
  }

  async #render(skill: Skill, args: string | undefined, options: RenderOptions): Promise<LoadedSkill> {
    const pieces = this.#piecesOf(skill, args);
    const texts: string[] = [];
    for (const piece of pieces) texts.push(await this.#textOf(skill, piece, options));
    const text = [texts.join(""), options.footer?.(skill)].filter(Boolean).join("\n");
    const entry = { name: skill.name, arguments: args, text };
    return text === asWritten(pieces) ? entry : { ...entry, digest: digestOf(pieces) };
  }

  /** A command is reported as a notice, because an eval would count a `tool_call` as the model's. */
  async #textOf(skill: Skill, piece: Piece, { signal, emit }: RenderOptions): Promise<string> {
    if (typeof piece === "string") return piece;
    const { command, variables } = piece;
    const tool = this.toolbox.find("run_command");
    if (!tool) return `[The command \`${command}\` was not run.]`;
    const { ok, content } = await callTool(tool, { command }, { signal, skill, variables });
    const outcome = ok ? "ran" : `did not succeed. ${content.split("\n")[0]}`;
    emit?.({ type: "notice", message: `The command \`${command}\` of the skill ${skill.name} ${outcome}` });
    return ok ? content : `[The command \`${command}\` did not succeed. ${content}]`;
  }
}

function asWritten(pieces: Piece[]): string {
  return pieces.map((piece) => typeof piece === "string" ? piece : `!\`${piece.command}\``).join("");
}

function digestOf(pieces: Piece[]): string {
  return createHash("sha256").update(JSON.stringify(pieces)).digest("base64");
}

/** Asks the user whether an effect may happen, and words the question and the refusal. */
import { type Approval, type ApprovalRequest, inFull, type ToolboxOptions } from "../tool.ts";

/** The policy or the user said no. */
export class Refusal extends Error {
  override name = "Refusal";
}

const MAX_CHANGED_LINES = 1000;
const PREVIEW = /^(.{0,100}\r?\n?){0,12}/;
/** A command with none of these characters is one program and its arguments. */
const SHELL_SYNTAX = /[;&|<>`$(){}\n\r\\%^#!]/;
/** These programs run other commands or delete files, so approving them by prefix would allow too much. */
const WRAPPER =
  /^(\w*sh|cmd|env|sudo|doas|su|eval|exec|command|xargs|find|time|timeout|nohup|nice|watch|ssh|awk|sed|source|\.|rm)$/;
/** These do whatever their first argument names, so a prefix must include it. */
const DISPATCHER =
  /^(git|p?np[mx]|yarn|bunx?|deno|node|python[\d.]*|py|uvx?|pip3?|cargo|go|make|docker|ruby|perl|php)$/;
const WORD = /^[\w./][\w./:@-]*$/;

export function allowWith(...options: string[]): string {
  return `The user can allow it with ${options.join(" or ")}.`;
}

export function withPreview(detail: string, content: string | undefined): string {
  if (!content) return detail;
  const start = PREVIEW.exec(content)![0];
  const rest = content.length - start.length;
  const more = rest > 0 ? `\n… and ${rest} more characters` : "";
  return `${detail}\n\n${start.replaceAll("\r\n", "\n").trimEnd()}${more}`;
}

/** A request's detail, followed by a diff. If too much changes to compare, the start of the new text is shown. */
export async function withDiff(detail: string, before: string, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const options = { context: 2, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch("", "", before, after, "", "", options);
  const lines = patch?.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]);
  return lines ? `${detail}\n\n${lines.join("\n").replace(/\r$/gm, "")}` : withPreview(detail, after);
}

/** What an answer allows from now on, if anything. */
function scopeOf({ scope, prefix }: ApprovalRequest, approval: Approval): string | undefined {
  if (approval === "prefix") return prefix && `any command that starts with ${prefix}`;
  return approval === "always" ? scope : undefined;
}

/** Puts questions to the user one at a time, and remembers "always" for the conversation. */
export class Approvals {
  #always = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();
  #open = 0;

  constructor(private readonly options: Pick<ToolboxOptions, "ask" | "kept" | "onNotice">) {}

  get isWaiting(): boolean {
    return this.#open > 0;
  }

  /** Whether an earlier answer allows this. */
  covers(request: ApprovalRequest): boolean {
    const scopes = [scopeOf(request, "always"), scopeOf(request, "prefix")];
    return scopes.some((scope) => scope && (this.#always.has(scope) || this.options.kept?.has(scope)));
  }

  /** Throws a `Refusal` unless the user agrees. `remedy` says how to allow it with no terminal. */
  async require(request: ApprovalRequest, remedy: string, signal: AbortSignal): Promise<Approval> {
    const { ask } = this.options;
    const summary = request.detail.split("\n\n")[0]!.slice(0, 200).replaceAll("\n", "; ");
    const subject = `${request.action} (${summary})`;
    if (!ask) throw this.refuse(`Not allowed to ${subject} without approval. ${remedy}`);
    const turn = this.#queue.then(async () => {
      signal.throwIfAborted();
      if (this.covers(request)) return inFull("always");
      const answer = inFull(await ask(request, signal));
      const scope = scopeOf(request, answer.approval);
      if (scope) this.#always.add(scope);
      if (scope && answer.keep && !request.isKept) this.options.kept?.add(scope);
      return answer;
    });
    this.#queue = turn.catch(() => {});
    this.#open++;
    const { approval, reason } = await turn.finally(() => this.#open--);
    signal.throwIfAborted();
    if (approval !== "no") return approval;
    const advice = reason ? `They say: ${reason}` : "Do not try another way.";
    throw new Refusal(`The user declined to let you ${subject}. ${advice}`);
  }

  /** A refusal that the user sees as well as the model. */
  refuse(message: string): Refusal {
    this.options.onNotice?.(message);
    return new Refusal(message);
  }
}

/** The prefix of a command that the user can approve with any further arguments, such as "npm test". */
export function prefixOf(command: string): string | undefined {
  const [program = "", ...args] = command.trim().split(/[ \t]+/);
  const name = program.replace(/.*\//, "");
  if (SHELL_SYNTAX.test(command) || !WORD.test(program) || WRAPPER.test(name)) return undefined;
  const dispatches = DISPATCHER.test(name);
  let count = 0;
  if (dispatches) count = ["-m", "run", "exec", "task"].includes(args[0]!) ? 2 : 1;
  else if (/^[a-z][a-z-]*$/.test(args[0] ?? "")) count = 1;
  const isNamed = count === 0 || WORD.test(args[count - 1] ?? "");
  return isNamed ? [program, ...args.slice(0, count)].join(" ") : undefined;
}

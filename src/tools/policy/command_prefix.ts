/** With none of these, a command is one program and its arguments. */
const SHELL_SYNTAX = /[;&|<>`$(){}\n\r\\%^#!]/;
/** Their arguments are another command, so a prefix would allow everything. */
const WRAPPER =
  /^(\w*sh|cmd|env|sudo|doas|su|eval|exec|command|xargs|find|time|timeout|nohup|nice|watch|ssh|awk|sed|source|\.|rm)$/;
/** These do whatever their first argument names, so a prefix must include it. */
const DISPATCHER =
  /^(git|p?np[mx]|yarn|bunx?|deno|node|python[\d.]*|py|uvx?|pip3?|cargo|go|make|docker|ruby|perl|php)$/;
const WORD = /^[\w./][\w./:@-]*$/;

/** The start of a command that could fairly be allowed with any further arguments, such as "npm test". */
export function prefixOf(command: string): string | undefined {
  const [program = "", ...args] = command.trim().split(/[ \t]+/);
  const name = program.replace(/.*\//, "");
  if (SHELL_SYNTAX.test(command) || !WORD.test(program) || WRAPPER.test(name)) return undefined;
  const dispatches = DISPATCHER.test(name);
  const count = dispatches && ["-m", "run", "exec", "task"].includes(args[0]!)
    ? 2
    : Number(dispatches || /^[a-z][a-z-]*$/.test(args[0] ?? ""));
  const isNamed = count === 0 || WORD.test(args[count - 1] ?? "");
  return isNamed ? [program, ...args.slice(0, count)].join(" ") : undefined;
}

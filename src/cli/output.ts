/** Writing to stdout and stderr, and the exit codes. */
import { InputError } from "../support/errors.ts";
import { createStyle, plain, type Style } from "../support/terminal_text.ts";

type Stream = typeof Deno.stdout | typeof Deno.stderr;

let transient = { lines: [] as string[], rows: 0 };
let typedAhead = "";

/** Thrown when stdout is a broken pipe, as in `agent … | head`. */
export class OutputClosed extends Error {}

/** Writes text as it is. Pass untrusted parts through `plain` first. */
export function write(text: string, stream: Stream = Deno.stdout): void {
  if (transient.rows > 0 && text !== "") showTransient([]);
  let bytes = new TextEncoder().encode(text);
  try {
    while (bytes.length > 0) bytes = bytes.subarray(stream.writeSync(bytes));
  } catch (error) {
    if (stream === Deno.stderr) return;
    throw error instanceof Deno.errors.BrokenPipe ? new OutputClosed() : error;
  }
}

/** Shows lines on stderr until the next write erases them. */
export function showTransient(lines: string[]): void {
  const rows = lines.length > 0 && typedAhead !== "" ? [...lines, `> ${typedAhead}`] : lines;
  const erase = transient.rows > 0 ? `\r\x1b[K${"\x1b[A\x1b[K".repeat(transient.rows)}` : "";
  transient.rows = 0;
  // Wrapping is off for these lines, so that each takes one row.
  write(rows.length > 0 ? `${erase}\x1b[?7l${rows.join("\n")}\n\x1b[?7h` : erase, Deno.stderr);
  transient = { lines, rows: rows.length };
}

/** Shows what is typed during a turn, below the transient lines whenever there are any. */
export function showTypedAhead(text: string): void {
  typedAhead = text.trimEnd().split("\n").at(-1)!.slice(3 - terminalWidth());
  showTransient(transient.lines);
}

/** After a suspension, the rows above the cursor are the shell's. */
export function forgetTransient(): void {
  transient.rows = 0;
}

/** Like `write`, but ignores a broken pipe, so that `agent eval | head` keeps its exit code. */
export function writeReport(text: string, stream?: Stream): void {
  try {
    write(text, stream);
  } catch (error) {
    if (!(error instanceof OutputClosed)) throw error;
  }
}

export function print(line = ""): void {
  write(`${line}\n`);
}

/** Prints a line on stderr. */
export function remark(line = ""): void {
  write(`${line}\n`, Deno.stderr);
}

export function warn(message: string): void {
  remark(`${stderrStyle.yellow("warning:")} ${plain(message)}`);
}

export function printError(message: string): void {
  remark(`${stderrStyle.red("error:")} ${plain(message)}`);
}

export function showStackIfDebugging(error: unknown): void {
  if (Deno.args.includes("--debug") && error instanceof Error) remark(plain(error.stack ?? ""));
}

export function canRedraw(stream: Stream): boolean {
  return stream.isTerminal() && Deno.env.get("TERM") !== "dumb";
}

/** Colour is used under the same conditions. */
export function supportsAnimation(stream: Stream): boolean {
  return canRedraw(stream) && !Deno.noColor;
}

export function terminalWidth(): number {
  return Deno.stdout.isTerminal() ? Deno.consoleSize().columns || 100 : 100;
}

export function textOptions(): { color: boolean; width: number } {
  return { color: supportsAnimation(Deno.stdout), width: terminalWidth() };
}

export const style: Style = createStyle(supportsAnimation(Deno.stdout));
export const stderrStyle: Style = createStyle(supportsAnimation(Deno.stderr));

export const EXIT = {
  ok: 0,
  /** Findings, failed cases, or a run that hit a limit. */
  findings: 1,
  /** Wrong usage, settings or input file, or nothing to check. */
  usage: 2,
  /** The provider or the harness failed. */
  failure: 3,
  interrupted: 130,
} as const;

export function exitCodeOfError(error: unknown): number {
  return error instanceof InputError ? EXIT.usage : EXIT.failure;
}

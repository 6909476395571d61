import { type Check, doctor } from "../../doctor/doctor.ts";
import { plain, toJson } from "../../support/terminal_text.ts";
import type { Flags } from "../flags.ts";
import { EXIT, exitCodeOfError, print, style } from "../output.ts";
import { openSettings } from "../settings.ts";

const COLOURS = { ok: style.green, warning: style.yellow, failed: style.red };

export async function doctorCommand(flags: Flags): Promise<number> {
  const checks: Check[] = [];
  let exitCode: number = EXIT.ok;
  for await (const { error, ...check } of doctor(await openSettings(flags))) {
    checks.push(check);
    if (!flags.json) print(lineFor(check));
    if (check.status === "failed") exitCode = Math.max(exitCode, exitCodeOfError(error));
  }
  if (flags.json) print(toJson({ version: 1, checks }, 2));
  return exitCode;
}

function lineFor({ name, status, detail }: Check): string {
  const indented = plain(detail).replaceAll("\n", `\n${" ".repeat(21)}`);
  return `${COLOURS[status](status.padEnd(7))}  ${style.bold(name.padEnd(10))}  ${indented}`;
}

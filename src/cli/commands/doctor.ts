import { plain, toJson } from "../../support/terminal_text.ts";
import type { Check } from "../doctor/check.ts";
import { localChecks } from "../doctor/local_checks.ts";
import { providerChecks } from "../doctor/provider_checks.ts";
import { runtimeChecks } from "../doctor/runtime_checks.ts";
import { EXIT } from "../exit_codes.ts";
import { print, style } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { ModelFlags, SkillFlags } from "../usage/shared.ts";

const COLOURS = { ok: style.green, warning: style.yellow, failed: style.red };

export async function doctorCommand(flags: ModelFlags & SkillFlags & { json?: boolean }): Promise<number> {
  const settings = loadSettings(flags);
  const checks: Check[] = [];
  // The quick checks come first, since a local model may take a while to load.
  for (const group of [await localChecks(settings), runtimeChecks(settings), providerChecks(settings)]) {
    for await (const check of group) {
      checks.push(check);
      if (!flags.json) print(lineFor(check));
    }
  }
  if (flags.json) {
    print(
      toJson({ version: 1, checks: checks.map(({ name, status, detail }) => ({ name, status, detail })) }, 2),
    );
  }
  return Math.max(...checks.map(({ exitCode }) => exitCode ?? EXIT.ok));
}

function lineFor({ name, status, detail }: Check): string {
  const indented = plain(detail).replaceAll("\n", `\n${" ".repeat(21)}`);
  return `${COLOURS[status](status.padEnd(7))}  ${style.bold(name.padEnd(10))}  ${indented}`;
}

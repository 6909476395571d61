import { renderValidation, type ValidationFormat } from "../../report/render.ts";
import { InputError } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine, plain } from "../../support/terminal_text.ts";
import type { Patch } from "../../validate/patch.ts";
import { shownFrom } from "../../validate/paths.ts";
import { type Level, LEVELS } from "../../validate/rule.ts";
import { explainRule, getRule, RULES } from "../../validate/rules/all.ts";
import { validate, type ValidateOptions } from "../../validate/validate.ts";
import type { Flags } from "../flags.ts";
import { EXIT, print, remark, style, textOptions, warn, writeReport } from "../output.ts";
import { loadSettings } from "../settings.ts";

/** Most flags have the name of the library's option. */
interface ValidateFlags extends Flags, Omit<ValidateOptions, "runTools" | "targets" | "levels"> {
  format: ValidationFormat;
  tools?: boolean;
  target?: ValidateOptions["targets"];
  rule?: string[];
  summary?: boolean;
  quiet?: boolean;
  explain?: string | true;
}

export async function validateCommand(paths: string[], flags: ValidateFlags): Promise<number | void> {
  if (flags.explain !== undefined) return explain(flags.explain);
  refuseWrongFormat(flags);
  const settings = loadSettings(flags);
  const validation = await validate(paths, {
    ...flags,
    ...settings,
    runTools: flags.tools,
    targets: flags.target,
    config: flags.config ?? true,
    levels: Object.fromEntries(flags.rule?.map(parseLevel) ?? []),
    skillsDirsFromDotEnv: !flags.skillsDir && settings.fromDotEnv.has("SKILLS_DIR"),
  });

  const { workingFolder } = settings;
  for (const [file, count] of validation.fixed) {
    remark(`Fixed ${counted(count, "problem")} in ${oneLine(shownFrom(workingFolder, file))}`);
  }
  const options = { ...flags, ...textOptions(), workingFolder };
  const { patch } = validation;
  writeReport(await renderValidation(validation, flags.format, options), patch ? Deno.stderr : Deno.stdout);
  if (patch) printPatch(patch, workingFolder);
  for (const text of validation.warnings) warn(text);
  return validation.passed ? EXIT.ok : EXIT.findings;
}

function refuseWrongFormat({ format, diff, summary }: ValidateFlags): void {
  if (diff && format !== "text") {
    throw new InputError(`--diff prints a patch in place of a report. Leave out --format ${format}.`);
  }
  if (summary && !["text", "markdown", "json"].includes(format)) {
    const remedy = "Leave out --summary, or choose text, markdown or json.";
    throw new InputError(`--format ${format} lists each finding. ${remedy}`);
  }
}

function parseLevel(setting: string): [string, Level] {
  const [id, word] = setting.split("=");
  const level = LEVELS.find((level) => level === word);
  if (level) return [id!, level];
  throw new InputError(`--rule ${setting} is not ID=LEVEL. The level is one of ${LEVELS.join(", ")}.`);
}

function explain(id: string | true): void {
  const rule = id === true ? undefined : getRule(id);
  if (rule) return print(`${style.bold(rule.id)} (${rule.severity})\n\n${explainRule(rule)}`);
  const width = Math.max(...RULES.map((rule) => rule.id.length));
  for (const { id, severity, summary } of RULES) {
    print(`${style.bold(id.padEnd(width))}  ${severity.padEnd(7)}  ${summary}`);
  }
}

function printPatch({ text, folder, leftOut }: Patch, workingFolder: string): void {
  if (folder !== workingFolder) remark(`Apply the patch in ${oneLine(folder)}.`);
  writeReport(Deno.stdout.isTerminal() ? plain(text) : text);
  for (const path of leftOut) {
    const reason = "which would show a credential or a control character";
    warn(`${oneLine(path)} is not in the patch, ${reason}. Use --fix alone to fix it.`);
  }
}

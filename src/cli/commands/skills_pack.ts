import { renderValidation } from "../../report/render.ts";
import { createReport } from "../../report/validate/report.ts";
import { displayPath, formatBytes } from "../../support/files.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { packSkill } from "../../validate/pack/pack.ts";
import { EXIT } from "../exit_codes.ts";
import { print, printError, remark, textOptions, write } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";

export async function skillsPackCommand(
  skill: string,
  flags: SkillFlags & { output?: string },
): Promise<number> {
  const settings = loadSettings(flags);
  const { output, files, leftOut, validation } = await packSkill(skill, settings, flags.output);

  const report = createReport(validation, settings.workingFolder, {});
  const findings = report.findings.filter(({ severity }) => severity !== "note");
  if (findings.length > 0) {
    write(await renderValidation({ ...report, findings }, "text", textOptions()), Deno.stderr);
  }
  if (!validation.passed) {
    printError(`${skill} was not packed. Fix its errors first.`);
    return EXIT.findings;
  }
  for (const [reason, group] of Map.groupBy(leftOut, ({ reason }) => reason)) {
    remark(oneLine(`Left out (${reason}): ${group.map(({ path }) => path).join(", ")}`));
  }
  remark(`Packed ${counted(files.length, "file")} into ${formatBytes(Deno.statSync(output).size)}.`);
  print(oneLine(displayPath(output)));
  return EXIT.ok;
}

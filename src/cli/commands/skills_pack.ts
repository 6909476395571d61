import { renderValidation } from "../../report/render.ts";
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

  if (validation.findings.some(({ severity }) => severity !== "note")) {
    write(await renderValidation(validation, "text", { ...textOptions(), hideNotes: true }), Deno.stderr);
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

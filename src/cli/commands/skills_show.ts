import { openSkills } from "../../project/skills.ts";
import { asArchived } from "../../skill/archive.ts";
import { listSkillFiles } from "../../skill/files.ts";
import { messageOf } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { oneLine, plain, toJson } from "../../support/terminal_text.ts";
import { inspectSkillTools } from "../../tools/skill_tools.ts";
import { EXIT } from "../exit_codes.ts";
import { print, style, warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";
import { summaryOf } from "./skills_list.ts";

export async function skillsShowCommand(
  name: string,
  flags: SkillFlags & { json?: boolean },
): Promise<number> {
  const { registry } = openSkills(loadSettings(flags));
  const skill = registry.get(name);
  const files = listSkillFiles(skill);
  const tools = await inspectSkillTools(skill).catch((error) => {
    warn(asArchived(messageOf(error)));
    return [];
  });
  const details = {
    ...summaryOf(skill),
    when_to_use: skill.whenToUse,
    author: skill.author,
    output_type: skill.outputType,
    cost_estimate: skill.costEstimate,
    requires_skills: skill.requiresSkills,
    built_in_tools: skill.tools,
    hosts: skill.hosts,
    env: skill.env,
    files,
  };
  if (flags.json) {
    print(toJson({ ...details, tools, body: skill.body }, 2));
    return EXIT.ok;
  }

  const path = skill.source === "bundled" ? undefined : displayPath(asArchived(skill.folder));
  for (const [key, value] of Object.entries({ ...details, path })) {
    const text = oneLine([value ?? []].flat().join(", "));
    if (text !== "") print(`${style.bold(key.padEnd(16))}${text}`);
  }
  for (const { name, parameters, description } of tools) {
    const signature = `${name}(${Object.keys(parameters.properties ?? {}).join(", ")})`;
    print(`${style.bold("tool".padEnd(16))}${oneLine(signature)}  ${style.dim(oneLine(description))}`);
  }
  print(`\n${plain(skill.body).trim()}`);
  return EXIT.ok;
}

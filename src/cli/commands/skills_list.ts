import { openSkills } from "../../project/skills.ts";
import { asArchived } from "../../skill/archive.ts";
import type { Skill } from "../../skill/skill.ts";
import { toJson } from "../../support/terminal_text.ts";
import { byName, skillTable } from "../display/skill_table.ts";
import { EXIT } from "../exit_codes.ts";
import { print, remark } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";

interface ListFlags extends SkillFlags {
  category?: string;
  tag?: string;
  json?: boolean;
}

export function skillsListCommand(flags: ListFlags): number {
  const { registry } = openSkills(loadSettings(flags));
  const skills = registry.filter(flags);
  if (flags.json) print(toJson(byName(skills).map(summaryOf), 2));
  else if (skills.length > 0) print(skillTable(skills));
  else if (registry.skills.length > 0) remark("No skill has that category or tag.");
  else remark('No skills were found. Make one with "agent skills new NAME".');
  return EXIT.ok;
}

export function summaryOf(skill: Skill): Record<string, unknown> {
  const { name, description, folder, source, version, category, tags } = skill;
  return { name, description, path: asArchived(folder), source, version, category, tags };
}

import { readStats, setAside, statsFile } from "../../observe/stats_store.ts";
import type { Settings } from "../../project/settings.ts";
import { openSkills } from "../../project/skills.ts";
import { statsText } from "../../report/stats.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { plain, toJson } from "../../support/terminal_text.ts";
import type { Flags } from "../flags.ts";
import { print, remark, style, terminalWidth } from "../output.ts";
import { openSettings } from "../settings.ts";

export async function statsCommand(flags: Flags & { reset?: boolean }): Promise<void> {
  const settings = await openSettings(flags);
  if (flags.reset) {
    const kept = setAside(statsFile(settings.agentHome));
    if (!kept) return remark("There is nothing to reset.");
    return remark(`Statistics start again. The old ones are in ${plain(kept)}.`);
  }
  const { registry } = openSkills(settings);
  print(flags.json ? toJson(readStats(settings.agentHome, registry), 2) : renderStats(settings, registry));
}

export function renderStats({ agentHome }: Settings, registry: SkillRegistry): string {
  return statsText(readStats(agentHome, registry), { style, width: terminalWidth() });
}

import { type Stats, summarise } from "../../observe/stats.ts";
import { readTallies, setAside, statsFile } from "../../observe/stats_store.ts";
import type { Settings } from "../../project/settings.ts";
import { openSkills } from "../../project/skills.ts";
import { statsText } from "../../report/stats.ts";
import type { SkillRegistry } from "../../skill/skill.ts";
import { plain, toJson } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { statsSaved } from "../observe_setup.ts";
import { print, remark, style, terminalWidth } from "../output.ts";
import { loadSettings } from "../settings.ts";
import type { SkillFlags } from "../usage/shared.ts";

export async function statsCommand(flags: SkillFlags & { json?: boolean; reset?: boolean }): Promise<number> {
  const settings = loadSettings(flags);
  if (flags.reset) {
    const kept = setAside(statsFile(settings.agentHome));
    remark(
      kept ? `Statistics start again. The old ones are in ${plain(kept)}.` : "There is nothing to reset.",
    );
    return EXIT.ok;
  }
  const { registry } = openSkills(settings);
  print(flags.json ? toJson(await readStats(settings, registry), 2) : await renderStats(settings, registry));
  return EXIT.ok;
}

async function readStats(settings: Settings, registry: SkillRegistry): Promise<Stats> {
  await statsSaved();
  return summarise(readTallies(statsFile(settings.agentHome)), registry);
}

export async function renderStats(settings: Settings, registry: SkillRegistry): Promise<string> {
  return statsText(await readStats(settings, registry), { style, width: terminalWidth() });
}

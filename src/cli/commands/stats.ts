import { setAside, statsFile } from "../../observe/stats_store.ts";
import { plain, toJson } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { print, remark } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { openSkills, skillRoots } from "../skill_setup.ts";
import { readStats, renderStats } from "../stats_view.ts";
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
  const { registry } = await openSkills(settings, skillRoots(settings), { embeddings: false });
  print(flags.json ? toJson(await readStats(settings, registry), 2) : await renderStats(settings, registry));
  return EXIT.ok;
}

import { findEmbedder } from "../provider_setup.ts";
import { openSkills } from "../../project/skills.ts";
import type { Match } from "../../routing/router.ts";
import { oneLine, toJson } from "../../support/terminal_text.ts";
import { EXIT } from "../exit_codes.ts";
import { print, remark, style, terminalWidth } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { stdinLines } from "../stdin.ts";
import type { SkillFlags } from "../usage/shared.ts";

interface SearchFlags extends SkillFlags {
  limit: number;
  json?: boolean;
}

export async function skillsSearchCommand(query: string, flags: SearchFlags): Promise<number> {
  const settings = loadSettings(flags);
  const { router } = openSkills(settings, { embedder: await findEmbedder(settings) });
  for await (const line of query === "-" ? stdinLines() : [query]) {
    const matches = await router.search(line, flags.limit);
    if (flags.json) {
      print(toJson(matches.map(({ skill, score, reasons }) => ({ name: skill.name, score, reasons }))));
      continue;
    }
    if (query === "-") print(style.underline(oneLine(line)));
    if (matches.length === 0) remark('No skill matches. "agent skills list" shows them all.');
    for (const match of matches) print(describe(match));
  }
  return EXIT.ok;
}

function describe({ skill, score, reasons }: Match): string {
  const width = terminalWidth() - 8;
  const why = reasons.map(({ word, fields }) => `${word} (${fields.join(", ")})`).join(", ");
  return [
    `${score.toFixed(2).padStart(6)}  ${style.bold(oneLine(skill.name))}`,
    oneLine(skill.description, width),
    style.dim(oneLine(why ? `matched ${why}` : "matched as a whole, by no single word", width)),
  ].join("\n        ");
}

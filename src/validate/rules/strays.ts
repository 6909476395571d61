import { basename, dirname, join, sep } from "node:path";
import { hasArchiveName, unpackedAround } from "../../skill/archive.ts";
import { discoverSkills } from "../../skill/discover.ts";
import { filesBelow } from "../../skill/files.ts";
import { SKILL_FILE } from "../../skill/folders.ts";
import { routeBetween } from "../paths.ts";
import { START } from "../positions.ts";
import type { CollectionEntry, Problem, Rule, RuleGroup } from "../rule.ts";

const straySkill: Rule = {
  id: "stray-skill",
  severity: "warning",
  summary: "A file has a skill's front matter, but not the name or the place to be found.",
  explanation:
    "It is named `SKILL.md.txt`, `SKILLS.md` or the like, or lies directly in a `skills` folder. " +
    "A skill is a folder of its own with a `SKILL.md`.",
};

export const uncheckedInArchive: Rule = {
  id: "archive-unchecked",
  severity: "note",
  summary: "Part of an archive was not checked.",
  explanation:
    "No rule reads the files outside its skills, nor those in folders such as `node_modules` and `.git`, but " +
    "unpacking it would bring them along. Nor is an archive opened that is a skill's asset, or that was only found in a folder. In an audit, this is `audit-unread`.",
};

const MOST_NAMED = 8;

function stray(file: string): Problem {
  const at = { file, ...START };
  if (hasArchiveName(file)) {
    const message = `${basename(file)} was not opened, so its contents were not checked.`;
    const hint = "If it holds a skill, give its path. One that is a skill's asset has to be unpacked.";
    return { rule: uncheckedInArchive, at, message, hint, about: file };
  }
  return {
    rule: straySkill,
    at,
    message: `${basename(file)} looks like a skill, but is not loaded as one.`,
    hint: basename(dirname(file)) === "skills"
      ? `Move it to a folder of its own, as ${SKILL_FILE}.`
      : `Rename it to ${SKILL_FILE}.`,
  };
}

/** One for the files outside the skills, and one for each skill with files that are passed over as clutter. */
function* uncheckedParts(entries: CollectionEntry[]): Generator<Problem> {
  for (const { folder, files } of new Set(entries.flatMap(({ skill }) => unpackedAround(skill.file) ?? []))) {
    const skillFiles = discoverSkills([{ path: folder, source: "custom" }]).found.map(({ file }) => file);
    const skills = skillFiles.map(dirname);
    const checked = new Set(skills.flatMap((skill) => filesBelow(skill).map((path) => join(skill, path))));
    const unchecked = files.map((path) => join(folder, path)).filter((file) => !checked.has(file));
    const homeOf = (file: string): string =>
      skills.findLast((skill) => file.startsWith(skill + sep)) ?? folder;
    for (const [home, group] of Map.groupBy(unchecked, homeOf)) {
      const tops = [...new Set(group.map((file) => routeBetween(home, file).replace(/\/.*/s, "/")))];
      const more = tops.length > MOST_NAMED ? ` and ${tops.length - MOST_NAMED} more` : "";
      const count = group.length === 1 ? "1 file was" : `${group.length} files were`;
      const where = skills.includes(home) ? "Among this skill's clutter" : "Outside the archive's skills";
      yield {
        rule: uncheckedInArchive,
        // Not in one of them, which may be a .env that a report would quote.
        at: { file: skillFiles[skills.indexOf(home)] ?? skillFiles[0]!, ...START },
        message: `${where}, ${count} not checked: ${tops.slice(0, MOST_NAMED).join(", ")}${more}.`,
        hint: "Look at them by other means, or do not install them.",
      };
    }
  }
}

export const strays: RuleGroup = {
  title: "Stray files",
  rules: [straySkill, uncheckedInArchive],
  checkCollection: ({ strays, entries }) => [...strays.map(stray), ...uncheckedParts(entries)],
};

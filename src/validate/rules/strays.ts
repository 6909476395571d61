/** The rules for files that no other rule sees: misplaced skills, and the rest of an archive. */
import { basename, dirname, join, sep } from "node:path";
import { hasArchiveName } from "../../skill/archive.ts";
import { discoverSkills } from "../../skill/discover.ts";
import { filesBelow, SKILL_FILE } from "../../skill/files.ts";
import { relativePosixPath } from "../paths.ts";
import { START } from "../positions.ts";
import { type Collection, defineRule, type Problem, type RuleGroup } from "../rule.ts";

const straySkill = defineRule("stray-skill", "warning", {
  summary: "A file has a skill's front matter, but not the name or the place to be found.",
  explanation:
    "It is named `SKILL.md.txt`, `SKILLS.md` or the like, or lies directly in a `skills` folder. " +
    "A skill is a folder of its own with a `SKILL.md`.",
});

export const uncheckedInArchive = defineRule("archive-unchecked", "note", {
  summary: "Part of an archive was not checked.",
  explanation:
    "No rule reads the files outside its skills, nor those in folders such as `node_modules` and `.git`, but " +
    "unpacking it would bring them along. Nor is an archive opened that is a skill's asset, or that was only found in a folder. In an audit, this is `audit-unread`.",
});

const MAX_NAMED = 8;

function stray(file: string): Problem {
  const at = { file, ...START };
  if (hasArchiveName(file)) {
    const message = `${basename(file)} was not opened, so its contents were not checked.`;
    const hint = "If it holds a skill, give its path. One that is a skill's asset has to be unpacked.";
    return { rule: uncheckedInArchive, at, message, hint, faultyFile: file };
  }
  const isLoose = basename(dirname(file)) === "skills";
  const hint = isLoose ? `Move it to a folder of its own, as ${SKILL_FILE}.` : `Rename it to ${SKILL_FILE}.`;
  const message = `${basename(file)} looks like a skill, but is not loaded as one.`;
  return { rule: straySkill, at, message, hint };
}

/** An archive gets one problem for the files outside its skills, and one for each skill that holds clutter. */
function* uncheckedParts({ entries, archives }: Collection): Generator<Problem> {
  const unpacked = new Set(entries.flatMap(({ skill }) => archives.around(skill.file) ?? []));
  for (const { folder, files } of unpacked) {
    const skillFiles = discoverSkills([{ path: folder, source: "custom" }]).found.map(({ file }) => file);
    const skills = skillFiles.map(dirname);
    const checked = new Set(skills.flatMap((skill) => filesBelow(skill).map((path) => join(skill, path))));
    const unchecked = files.map((path) => join(folder, path)).filter((file) => !checked.has(file));
    const homeOf = (file: string): string =>
      skills.findLast((skill) => file.startsWith(skill + sep)) ?? folder;
    for (const [home, group] of Map.groupBy(unchecked, homeOf)) {
      const tops = [...new Set(group.map((file) => relativePosixPath(home, file).replace(/\/.*/s, "/")))];
      const more = tops.length > MAX_NAMED ? ` and ${tops.length - MAX_NAMED} more` : "";
      const subject = tops.slice(0, MAX_NAMED).join(", ");
      const count = group.length === 1 ? "1 file was" : `${group.length} files were`;
      const where = skills.includes(home) ? "Among this skill's clutter" : "Outside the archive's skills";
      const message = `${where}, ${count} not checked: ${subject}${more}.`;
      const hint = "Look at them by other means, or do not install them.";
      // A report quotes the line of a finding, so it is not placed in an unchecked file, which may be a .env.
      const at = { file: skillFiles[skills.indexOf(home)] ?? skillFiles[0]!, ...START };
      yield { rule: uncheckedInArchive, at, subject, message, hint };
    }
  }
}

export const strays: RuleGroup = {
  title: "Stray files",
  rules: [straySkill, uncheckedInArchive],
  checkCollection: (collection) => [...collection.strays.map(stray), ...uncheckedParts(collection)],
};

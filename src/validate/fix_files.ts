import { unpackedAround } from "../skill/archive.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { displayPath, whileLocked, writeAtomically } from "../support/files.ts";
import { contentOf, fixSkillFile } from "./fix.ts";
import type { RuleConfig } from "./rule_config.ts";
import { openSkillFile } from "./skill_file.ts";

export interface FileFix {
  file: string;
  before: string;
  after: string;
  /** How many problems it mends. */
  fixed: number;
}

/** Changes nothing. */
export function planFixes(files: string[], rules: RuleConfig): FileFix[] {
  const archive = files.map(unpackedAround).find(Boolean);
  if (archive) {
    throw new InputError(
      `${
        displayPath(archive.origin)
      } is an archive, which cannot be fixed. Unpack it, fix the folder, and pack that.`,
    );
  }
  return files.filter((file) => !rules.ignores(file)).flatMap((file) => {
    const skill = openSkillFile(file);
    const result = fixSkillFile(skill, ({ id }) => rules.levelOf(id, file) !== "off", rules.allowedKeys);
    return result ? { file, before: contentOf(skill), after: result.content, fixed: result.fixed } : [];
  });
}

/** Gives how many problems were fixed in each file. */
export function fixFiles(files: string[], rules: RuleConfig): Map<string, number> {
  return new Map(
    planFixes(files, rules).map(({ file }) => {
      try {
        return whileLocked(file, () => {
          // The file may have been edited while the others were planned or written.
          const [fix] = planFixes([file], rules);
          if (fix) writeAtomically(file, fix.after);
          return [file, fix?.fixed ?? 0] as const;
        });
      } catch (error) {
        throw new InputError(`${file} could not be fixed. ${messageOf(error)}.`);
      }
    }).filter(([, fixed]) => fixed > 0),
  );
}

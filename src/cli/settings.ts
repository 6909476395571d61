/** Gives the library this process's folder and environment, and shows on stderr what it has to tell. */
import envPaths from "env-paths";
import { homedir } from "node:os";
import { type Listener, readSettings, type Settings } from "../project/settings.ts";
import { Archives } from "../skill/archive.ts";
import type { LoadProblem } from "../skill/skill.ts";
import { displayPath } from "../support/files.ts";
import { oneLine } from "../support/terminal_text.ts";
import { remark, warn } from "./output.ts";
import { ask, askUser, canAsk } from "./questions.ts";
import type { ModelFlags, SkillFlags } from "./usage/shared.ts";

/** More than `most` problems of a kind are folded into one line, which starts with their number. */
const FOLDS: Record<LoadProblem["kind"], { most: number; summary: string }> = {
  failed: { most: 5, summary: "skills could not be loaded. Run again with --debug to list them." },
  shadowed: {
    most: 2,
    summary: "skills are shadowed by others of the same name. Run again with --debug to list them.",
  },
  defective: {
    most: 2,
    summary: 'skills loaded despite defects. Run "agent validate" on their folders to see them.',
  },
};

export function loadSettings(
  { skillsDir, provider, model, baseUrl, archives }: ModelFlags & SkillFlags,
  listener: Partial<Listener> = {
    warn,
    remark,
    onSkillProblems: createProblemPrinter(archives),
    ...canAsk() && { ask, askUser },
  },
): Settings {
  return readSettings({
    workingFolder: Deno.cwd(),
    env: Deno.env.toObject(),
    homeFolder: homedir(),
    dataFolder: envPaths("agent", { suffix: "" }).data,
    skillsDirs: skillsDir,
    overrides: { provider, model, baseUrl },
    listener,
    archives,
  });
}

/** Prints each problem once, since chat loads its skills again at every turn. */
function createProblemPrinter(archives?: Archives): Listener["onSkillProblems"] {
  const printed = new Set<string>();
  return (problems) => {
    const fresh = problems.filter(({ file, reason }) => !printed.has(file + reason));
    for (const { file, reason } of fresh) printed.add(file + reason);
    for (const [kind, { most, summary }] of Object.entries(FOLDS)) {
      const ofKind = fresh.filter((problem) => problem.kind === kind);
      if (ofKind.length > most && !Deno.args.includes("--debug")) warn(`${ofKind.length} ${summary}`);
      else for (const problem of ofKind) warn(describeProblem(problem, archives));
    }
  };
}

function describeProblem({ kind, file, reason }: LoadProblem, archives = new Archives()): string {
  const { asArchived } = archives;
  const outcome = kind === "defective" ? "" : " was not loaded";
  return oneLine(`${displayPath(asArchived(file))}${outcome}: ${asArchived(reason)}`);
}

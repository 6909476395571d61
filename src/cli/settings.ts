/** Builds the library's settings from this process's folder and environment, with warnings sent to stderr. */
import envPaths from "env-paths";
import { homedir } from "node:os";
import { type Listener, readSettings, type Settings } from "../project/settings.ts";
import { Archives } from "../skill/archive.ts";
import type { LoadProblem } from "../skill/skill.ts";
import { displayPath } from "../support/files.ts";
import { oneLine } from "../support/terminal_text.ts";
import { OutputTail, showWrite } from "./display/activity.ts";
import type { Flags } from "./flags.ts";
import { remark, warn } from "./output.ts";
import { ask, askUser, canAsk } from "./input/questions.ts";

const RUN_AGAIN = "Run again with --debug to list them.";
const VALIDATE = 'Run "agent validate" on their folders to see them.';
/** More than `most` problems of a kind are folded into one line, which starts with their number. */
const SUMMARIES: Record<LoadProblem["kind"], { most: number; summary: string }> = {
  failed: { most: 5, summary: `could not be loaded. ${RUN_AGAIN}` },
  shadowed: { most: 2, summary: `are shadowed by others of the same name. ${RUN_AGAIN}` },
  defective: { most: 2, summary: `loaded despite defects. ${VALIDATE}` },
};

export function loadSettings(flags: Flags): Settings {
  const { skillsDir, provider, model, baseUrl, archives = new Archives() } = flags;
  const onSkillProblems = createProblemPrinter(archives);
  const { data: dataFolder, config: configFolder } = envPaths("agent", { suffix: "" });
  const showsActivity = Deno.stderr.isTerminal() && !flags.json && !flags.quiet;
  const activity = showsActivity &&
    { showOutput: (mask: (line: string) => string) => new OutputTail(mask), showWrite };
  return readSettings({
    workingFolder: Deno.cwd(),
    env: Deno.env.toObject(),
    homeFolder: homedir(),
    dataFolder,
    configFolder,
    bundled: flags.bundled,
    skillsDirs: skillsDir,
    overrides: { provider, model, baseUrl },
    listener: { warn, remark, onSkillProblems, ...activity, ...canAsk() && { ask, askUser } },
    archives,
  });
}

/** Like `loadSettings`, but also unpacks any archives among the skill folders. */
export async function openSettings(flags: Flags): Promise<Settings> {
  const settings = loadSettings(flags);
  await settings.archives.unpack(settings.skillsDirs);
  return settings;
}

/** Prints each problem once, since chat loads its skills again at every turn. */
function createProblemPrinter({ asArchived }: Archives): Listener["onSkillProblems"] {
  const printed = new Set<string>();
  function printProblem({ kind, file, reason }: LoadProblem): void {
    const outcome = kind === "defective" ? "" : " was not loaded";
    warn(oneLine(`${displayPath(asArchived(file))}${outcome}: ${asArchived(reason)}`));
  }
  return (problems) => {
    const fresh = problems.filter(({ file, reason }) => !printed.has(file + reason));
    for (const { file, reason } of fresh) printed.add(file + reason);
    for (const [kind, { most, summary }] of Object.entries(SUMMARIES)) {
      const ofKind = fresh.filter((problem) => problem.kind === kind);
      if (ofKind.length > most && !Deno.args.includes("--debug")) warn(`${ofKind.length} skills ${summary}`);
      else ofKind.forEach(printProblem);
    }
  };
}

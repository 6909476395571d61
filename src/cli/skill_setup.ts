import { join } from "node:path";
import { openCatalogue } from "../routing/catalogue.ts";
import type { Catalogue } from "../routing/router.ts";
import { asArchived, folderOfArchive, isArchive } from "../skill/archive.ts";
import { defaultRoots } from "../skill/roots.ts";
import type { LoadProblem, SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { displayPath, statOrNothing } from "../support/files.ts";
import { oneLine } from "../support/terminal_text.ts";
import { BUNDLED_SKILLS } from "./bundled.ts";
import { remark, warn } from "./output.ts";
import type { Settings } from "./settings.ts";

/** More than `most` problems of a kind are folded into one line, which starts with their number. */
const FOLDS: Record<LoadProblem["kind"], { most: number; summary: string }> = {
  failed: { most: 5, summary: "skills could not be loaded. Run again with --debug to list them." },
  shadowed: {
    most: 2,
    summary: "skills are shadowed by others of the same name. Run again with --debug to list them.",
  },
  mended: {
    most: 2,
    summary: 'skills loaded despite defects. Run "agent validate" on their folders to see them.',
  },
};

/** This many take about a second to read and index. */
const SLOW_START_SKILLS = 1000;

/** Chat reloads its skills every turn, and must not repeat itself. */
const reported = new Set<string>();

export function skillRoots(settings: Settings): SkillRoot[] {
  const { workingFolder, homeFolder, skillsDirs } = settings;
  if (skillsDirs.length === 0) {
    return defaultRoots({ workingFolder, homeFolder, bundledFolder: BUNDLED_SKILLS });
  }
  return skillsDirs.map((path) => {
    if (isArchive(path)) return { path: folderOfArchive(path), source: "custom" };
    const info = statOrNothing(path);
    if (info?.isDirectory) return { path, source: "custom" };
    const problem = info
      ? `${path} is not a folder, nor a .zip or .skill archive`
      : `The skills folder ${path} does not exist`;
    throw new InputError(`${problem}. Check --skills-dir or SKILLS_DIR.`);
  });
}

/** Loads the skills, and says on stderr which ones did not load and why. */
export async function openSkills(
  settings: Settings,
  roots: SkillRoot[] = skillRoots(settings),
  { embeddings = true }: { embeddings?: boolean } = {},
): Promise<Catalogue> {
  const embedder = embeddings && settings.env.EMBEDDING_MODEL
    ? await (await import("./provider_setup.ts")).findEmbedder(settings)
    : undefined;
  let isTold = false;
  const onUncached = (count: number): void => {
    if (isTold || count < SLOW_START_SKILLS) return;
    isTold = true;
    remark(
      `Indexing ${
        count.toLocaleString("en-US")
      } skills. This takes some seconds, and later starts are quick.`,
    );
  };
  const catalogue = openCatalogue(roots, {
    cacheFolder: join(settings.agentHome, "cache"),
    embedder,
    onUncached,
  });
  reportProblems(catalogue.registry.problems);
  return catalogue;
}

function reportProblems(problems: readonly LoadProblem[]): void {
  const fresh = problems.filter(({ file, reason }) => !reported.has(file + reason));
  for (const { file, reason } of fresh) reported.add(file + reason);
  for (const [kind, { most, summary }] of Object.entries(FOLDS)) {
    const ofKind = fresh.filter((problem) => problem.kind === kind);
    if (ofKind.length > most && !Deno.args.includes("--debug")) warn(`${ofKind.length} ${summary}`);
    else for (const problem of ofKind) warn(describeProblem(problem));
  }
}

function describeProblem({ kind, file, reason }: LoadProblem): string {
  const outcome = kind === "mended" ? "" : " was not loaded";
  return oneLine(`${displayPath(asArchived(file))}${outcome}: ${asArchived(reason)}`);
}

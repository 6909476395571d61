export const SKILL_FILE = "SKILL.md";

/** Version control, installed packages and caches: never a skill, nor part of one. */
const JUNK = new Set([
  ".git",
  "node_modules",
  ".venv",
  "site-packages",
  "__pycache__",
  "__MACOSX",
  ".DS_Store",
]);

export type FolderReader = typeof readFolder;

/** A folder's entries without junk, sorted alike on every platform. A virtual environment has none. */
export function readFolder(path: string, name: string): Deno.DirEntry[] {
  const entries = [...Deno.readDirSync(path)];
  const holds = (wanted: string): boolean => entries.some((entry) => entry.name === wanted);
  if ((name === "venv" || holds("pyvenv.cfg") || holds("conda-meta")) && !holds(SKILL_FILE)) return [];
  return entries.filter((entry) => !JUNK.has(entry.name)).sort((a, b) => a.name < b.name ? -1 : 1);
}

/** SKILL.md, or failing that the same name in another letter case. */
export function findSkillEntry(entries: Deno.DirEntry[]): Deno.DirEntry | undefined {
  const files = entries.filter((entry) => entry.name.toLowerCase() === "skill.md" && !entry.isDirectory);
  return files.find((entry) => entry.name === SKILL_FILE) ?? files[0];
}

/** `undefined` for a link that leads nowhere. */
export function realPathOrNothing(path: string): string | undefined {
  try {
    return Deno.realPathSync(path);
  } catch {
    return undefined;
  }
}

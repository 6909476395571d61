export const SKILL_FILE = "SKILL.md";

/** Whether a path names a SKILL.md, in any letter case. */
export function isSkillFile(path: string): boolean {
  return /(^|[\\/])skill\.md$/i.test(path);
}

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

/** A folder's entries without junk, sorted alike on every platform. A virtual environment has none. */
export function readFolder(path: string, name: string): Deno.DirEntry[] {
  const entries: Deno.DirEntry[] = [];
  let isEnvironment = name === "venv";
  for (const entry of Deno.readDirSync(path)) {
    isEnvironment ||= entry.name === "pyvenv.cfg" || entry.name === "conda-meta";
    if (!JUNK.has(entry.name)) entries.push(entry);
  }
  if (isEnvironment && !entries.some((entry) => entry.name === SKILL_FILE)) return [];
  return entries.sort((a, b) => a.name < b.name ? -1 : 1);
}

/** SKILL.md, or failing that the same name in another letter case. */
export function findSkillEntry(entries: Deno.DirEntry[]): Deno.DirEntry | undefined {
  return entries.find((entry) => entry.name === SKILL_FILE && !entry.isDirectory) ??
    entries.find((entry) => /^skill\.md$/i.test(entry.name) && !entry.isDirectory);
}

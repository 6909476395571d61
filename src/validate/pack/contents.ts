/** What belongs in a skill's archive. */
import { basename, dirname, join } from "node:path";
import { datasetFilesIn, isRecording, testsOf } from "../../project/dataset_files.ts";
import { readFolder, SKILL_FILE } from "../../skill/files.ts";
import { ARCHIVE_LIMITS } from "../../skill/unpack.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath, formatBytes, isInside, statOrNothing } from "../../support/files.ts";
import { holdsSecrets, realPathOrNothing } from "../../support/paths.ts";
import { walk, type WalkEntry } from "../../support/walk.ts";
import { projectFiles } from "../../tools/files/tree.ts";
import { relativePosixPath } from "../paths.ts";

/** These are left out, in addition to the clutter that the loader skips. */
const CLUTTER = [
  /^\.(hg|svn|idea|vscode|tox|cache|coverage|ipynb_checkpoints|(pytest|mypy|ruff)_cache)$/i,
  /^(Thumbs\.db|desktop\.ini|\._.*|.*\.(py[co]|bak|orig)|\..*\.sw[op]|.*~|#.*#)$/i,
  /\.([0-9a-f]{8}\.tmp|agent\.lock)$/i,
];
/** These are left out, in addition to the secret files that no tool may read. */
const PRIVATE = /^(client_secret.*\.json|token\.(json|pickle)|\.dev\.vars|settings\.local\.json)$/i;
/** A skill's own settings can look like a dataset, so outside `evals` the file's name has to suggest one too. */
const NAMED_AS_TEST = /eval|test|trigger|case|quer(y|ies)/i;

type Reason = "datasets" | "recordings" | "secrets" | "clutter" | "archives" | "ignored by git";

/** Paths are relative to the skill, with forward slashes. */
export interface Contents {
  /** Sorted. `source` is a real path. */
  files: { path: string; source: string; isExecutable: boolean }[];
  /** A folder's path ends in a slash, and its contents are not listed. */
  leftOut: { path: string; reason: Reason }[];
}

/** Makes a function that says why a path is left out. It does not look at the folders above the path. */
function exclusions(folder: string, skillFile: string, output: string): (path: string) => Reason | undefined {
  const seenByGit = new Set<string>();
  for (let { path } of projectFiles(folder)) {
    for (; path !== "." && !seenByGit.has(path); path = dirname(path)) seenByGit.add(path);
  }
  const datasets = [folder, join(folder, "tests")].flatMap(datasetFilesIn)
    .map((file) => relativePosixPath(folder, file)).filter((path) => NAMED_AS_TEST.test(path));
  const tests = testsOf(folder);
  const kept = new Map<string, Set<string>>();
  const namesIn = (parent: string) => new Set(readFolder(parent, "").map(({ name }) => name));
  const isJunk = (place: string) => !kept.getOrInsertComputed(dirname(place), namesIn).has(basename(place));

  return (path) => {
    const place = join(folder, path);
    const [name, isFolder] = [basename(path), statOrNothing(place)?.isDirectory];
    if (isJunk(place) || CLUTTER.some((pattern) => pattern.test(name))) return "clutter";
    if (tests.includes(place)) return "datasets";
    if (isFolder) {
      const owner = dirname(path).replace(/(^|\/)tests$/, "");
      const hasSkill = owner === "." || owner === "" || statOrNothing(join(folder, owner, SKILL_FILE));
      if (name === "evals" && hasSkill) return "datasets";
      if (isRecording(place)) return "recordings";
      // `readFolder` also returns nothing for a virtual environment.
      if (readFolder(place, name).length === 0) return "clutter";
    } else {
      if (holdsSecrets(`/skill/${path}`) || PRIVATE.test(name)) return "secrets";
      if (datasets.includes(path)) return "datasets";
      // A zip further down may be an asset.
      if (place === output || /\.skill$|^[^/]*\.zip$/i.test(path)) return "archives";
    }
    // If git ignores the skill itself, then its rules say nothing about what belongs to the skill.
    if (seenByGit.has(skillFile) && !seenByGit.has(path)) return "ignored by git";
  };
}

/** `folder` and `output` are real paths. A symlink within the skill is packed as its target. */
export function contentsOf(folder: string, skillFile: string, output: string): Contents {
  const reasonFor = exclusions(folder, skillFile, output);
  const contents: Contents = { files: [], leftOut: [] };
  /** For each folder that is entered, its real path and those of the folders on the way to it. */
  const trails = new Map<WalkEntry | undefined, string[]>([[undefined, [folder]]]);
  let count = 0;
  let bytes = 0;

  function follow(link: string, trail: string[]): { source: string; reason?: Reason } {
    const source = realPathOrNothing(link);
    if (!source || !isInside(folder, source) || trail.some((above) => isInside(source, above))) {
      let fault = "nowhere";
      if (source) fault = isInside(folder, source) ? "in a circle" : "out of the skill";
      const remedy = "Put a copy in its place, remove it, or list it in .gitignore.";
      const target = Deno.readLinkSync(link);
      throw new InputError(`The link ${displayPath(link)} leads ${fault}, to ${target}. ${remedy}`);
    }
    const steps = relativePosixPath(folder, source).split("/");
    const reason = steps.map((_, at) => reasonFor(steps.slice(0, at + 1).join("/"))).find(Boolean);
    return { source, reason };
  }

  for (const entry of walk(folder)) {
    const { path, name, isSymlink } = entry;
    const trail = trails.get(entry.parent)!;
    const place = join(trail.at(-1)!, name);
    const own = reasonFor(relativePosixPath(folder, place));
    const { source, reason } = isSymlink && !own ? follow(place, trail) : { source: place, reason: own };
    const info = statOrNothing(source);
    entry.enter = !reason && info?.isDirectory === true;
    if (reason || !(info?.isFile || info?.isDirectory)) {
      contents.leftOut.push({ path: info?.isDirectory ? `${path}/` : path, reason: reason ?? "clutter" });
      continue;
    }
    bytes += info.size;
    if (++count >= ARCHIVE_LIMITS.entries || bytes > ARCHIVE_LIMITS.bytes) throw tooLarge(folder);
    if (name.includes("\\")) {
      const fault = "has a backslash, which separates folders in a zip";
      throw new InputError(`${displayPath(place)} ${fault}. Rename it.`);
    }
    if (info.isDirectory) trails.set(entry, [...trail, source]);
    else contents.files.push({ path, source, isExecutable: ((info.mode ?? 0) & 0o100) !== 0 });
  }
  contents.files.sort((a, b) => a.path < b.path ? -1 : 1);
  return contents;
}

export function tooLarge(folder: string): InputError {
  const { entries, bytes } = ARCHIVE_LIMITS;
  const limits = `${entries.toLocaleString("en-US")} files and ${formatBytes(bytes)}`;
  const remedy = "List what it does not need in .gitignore.";
  return new InputError(`${displayPath(folder)} is too large to pack: the limits are ${limits}. ${remedy}`);
}

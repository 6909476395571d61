import { execFile } from "node:child_process";
import { relative, resolve, sep } from "node:path";
import { promisify } from "node:util";
import { InputError } from "./errors.ts";

const MAX_OUTPUT_BYTES = 2 ** 28;
const SHALLOW = `The clone is shallow. Run "git fetch --unshallow", or check out with "fetch-depth: 0" in ` +
  `GitHub Actions, or "GIT_DEPTH: 0" in GitLab.`;

/** How a working tree differs from the commit where its branch left another. */
export interface Changes {
  /** Absolute. Edited, added and deleted files, committed or not, with both ends of a move. */
  files: string[];
  /** What a file held at that commit, if it was there. */
  textBefore(file: string): Promise<string | undefined>;
}

async function git(folder: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)("git", args, { cwd: folder, maxBuffer: MAX_OUTPUT_BYTES })).stdout;
  } catch (error) {
    const { code, stderr, message } = error as { code?: string; stderr?: string; message: string };
    throw new InputError(
      code === "ENOENT"
        ? "Finding what changed needs git, which is not on the PATH."
        : `git could not tell what changed: ${(stderr || message).trim().replace(/^fatal: /, "")}`,
    );
  }
}

const gitOrNothing = (folder: string, ...args: string[]): Promise<string | undefined> =>
  git(folder, ...args).catch(() => undefined);

/** As in a pull request, what `ref` has gained since the branches parted is no change of ours. */
async function commonAncestor(root: string, ref: string): Promise<string> {
  const commit = await gitOrNothing(root, "rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`);
  const base = commit && await gitOrNothing(root, "merge-base", commit.trim(), "HEAD");
  if (base) return base.trim();
  const isShallow = (await git(root, "rev-parse", "--is-shallow-repository")).trim() === "true";
  const problem = commit ? `"${ref}" shares no history with HEAD.` : `git has no commit named "${ref}".`;
  const remedy = isShallow ? SHALLOW : `Name a branch, a tag or a commit, such as origin/main.`;
  throw new InputError(`${problem} ${remedy}`);
}

export async function changesSince(ref: string, workingFolder: string): Promise<Changes> {
  const root = resolve(workingFolder, (await git(workingFolder, "rev-parse", "--show-cdup")).trim());
  const base = await commonAncestor(root, ref);
  const lists = await Promise.all([
    git(root, "diff", "--name-only", "--no-renames", "-z", base, "--"),
    git(root, "ls-files", "--others", "--exclude-standard", "-z"),
  ]);
  return {
    files: lists.flatMap((list) => list.split("\0").filter(Boolean)).map((path) => resolve(root, path)),
    textBefore: (file) =>
      gitOrNothing(root, "cat-file", "blob", `${base}:${relative(root, file).replaceAll(sep, "/")}`),
  };
}

/** Asks git how a working tree differs from an earlier commit. */
import { cpSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { runProgram } from "../process/run.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { removeFolder, statOrNothing } from "../support/files.ts";
import { linkTarget } from "../support/paths.ts";

const MAX_OUTPUT_BYTES = 2 ** 28;
const NO_GIT = "Finding what changed needs git, which is not on the PATH.";
const SHALLOW = `The clone is shallow. Run "git fetch --unshallow", or check out with "fetch-depth: 0" in ` +
  `GitHub Actions, or "GIT_DEPTH: 0" in GitLab.`;
const ONE_BRANCH = `If the clone has one branch only, run "git remote set-branches origin '*'" and fetch.`;
const STATUS = ["status", "--porcelain=v2", "--branch", "--untracked-files=no"];
const RAW_DIFF = ["diff", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "-z"];
/** In the raw format of `git diff`: the old mode, the old object and the path. */
const DIFFERENCE = /:(\d+) \d+ (\w+) [^\0]+\0([^\0]+)\0/g;
/** In the output of `git ls-tree`: the same three. */
const TREE_ENTRY = /(\d+) \w+ (\w+)\t([^\0]+)\0/g;
const KINDS: Record<string, string> = { "000000": "absent", "120000": "link", "160000": "submodule" };

/** A tracked path as it was at an earlier commit. */
export interface OldFile {
  file: string;
  /** "file", "link", "submodule" or "absent". */
  kind: string;
  /** True for a submodule whose earlier files git cannot list. */
  isUnlisted?: boolean;
  mode: number;
  /** Its git object, and the repository or submodule that has it. */
  id: string;
  repository: string;
}

/** How a working tree differs from its merge base with a ref. Paths are absolute. */
export interface Diff {
  /** The top of the working tree. */
  root: string;
  /** The merge base. */
  base: string;
  /** Edited, added and deleted files, committed or not, with both ends of a move and all that a submodule holds. */
  files: Set<string>;
  /** What the tracked ones were at that commit. */
  before: OldFile[];
}

async function gitBytes(cwd: string, args: string[], stdin = "", env = {}): Promise<Uint8Array> {
  const launch = { command: "git", args, env, inheritsEnv: true, endsByItself: true };
  const run = runProgram(launch, { cwd, stdin, maxBytes: MAX_OUTPUT_BYTES });
  const { status, stdout, stderr } = await run.catch((error) => {
    const isMissing = error instanceof Deno.errors.NotFound;
    throw new InputError(isMissing ? NO_GIT : `git could not tell what changed: ${messageOf(error)}`);
  });
  if (status?.success) return stdout;
  const cause = stderr.trim().replace(/^fatal: /, "") || `it exited with code ${status?.code}.`;
  throw new InputError(`git could not tell what changed: ${cause}`);
}

export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
const git = (folder: string, ...args: string[]): Promise<string> => gitBytes(folder, args).then(decode);
const gitOrNothing = (folder: string, ...args: string[]) => git(folder, ...args).catch(() => undefined);

/** False also where there is no repository, or no git to ask. */
export async function isTracked(file: string): Promise<boolean> {
  return Boolean(await gitOrNothing(dirname(file), "ls-files", "--", `:(icase,literal)${basename(file)}`));
}

/** As `git describe` does, it adds `-dirty` if a tracked file was edited. Undefined where there is no commit. */
export async function currentCommit(folder: string): Promise<string | undefined> {
  const status = await gitOrNothing(folder, "--no-optional-locks", ...STATUS);
  const commit = /^# branch\.oid (\w+)$/m.exec(status ?? "")?.[1];
  return commit && /^[^#\n]/m.test(status!) ? `${commit}-dirty` : commit;
}

async function listFiles(folder: string, ...which: string[]): Promise<string[]> {
  const list = await git(folder, "ls-files", "-z", ...which);
  return list.split("\0").filter(Boolean).map((path) => resolve(folder, path));
}

export const trackedFiles = (root: string): Promise<string[]> => listFiles(root, "--recurse-submodules");

/** A folder that is ignored as a whole is listed without its contents. */
export function ignoredPaths(root: string): Promise<string[]> {
  return listFiles(root, "--others", "--ignored", "--exclude-standard", "--directory");
}

/** The merge base is used, as in a pull request, so that later commits on `ref` do not count as changes. */
async function commonAncestor(root: string, ref: string): Promise<string> {
  const commitOf = (name: string) =>
    gitOrNothing(root, "rev-parse", "--verify", "--end-of-options", `${name}^{commit}`);
  const commit = await commitOf(ref);
  const base = commit && await gitOrNothing(root, "merge-base", commit.trim(), "HEAD");
  if (base) return base.trim();
  const problem = commit ? `"${ref}" shares no history with HEAD.` : `git has no commit named "${ref}".`;
  if (!commit && await commitOf(`origin/${ref}`)) {
    throw new InputError(`${problem} Did you mean "origin/${ref}"?`);
  }
  const isShallow = (await git(root, "rev-parse", "--is-shallow-repository")).trim() === "true";
  const remedy = isShallow ? SHALLOW : `Name a branch, a tag or a commit, such as origin/main.`;
  throw new InputError(`${problem} ${remedy}${!commit && ref.startsWith("origin/") ? ` ${ONE_BRANCH}` : ""}`);
}

/** Adds the files of submodules and of nested repositories, which git lists only by their folder. */
async function withContents(paths: string[]): Promise<string[]> {
  const all = [...paths];
  for (const path of paths.filter((path) => statOrNothing(resolve(path, ".git")) && !linkTarget(path))) {
    const inner = await listFiles(path, "--cached", "--others", "--exclude-standard");
    for (const file of await withContents(inner)) all.push(file);
  }
  return all;
}

/** Reads many files with one process. git gives each as a line with its type and size, and then its bytes. */
async function readBlobs(root: string, names: string[]): Promise<(Uint8Array | undefined)[]> {
  if (names.length === 0) return [];
  // git takes one name on each line, so a name with a line break is asked for as one that cannot exist.
  const input = names.map((name) => name.includes("\n") ? "\n" : `${name}\n`).join("");
  const output = await gitBytes(root, ["cat-file", "--batch"], input);
  let next = 0;
  return names.map(() => {
    const start = output.indexOf(0x0a, next) + 1;
    const [, type, size] = /^\w+ (\w+) (\d+)\n/.exec(decode(output.subarray(next, start))) ?? [];
    next = size === undefined ? start : start + Number(size) + 1;
    return type === "blob" ? output.subarray(start, next - 1) : undefined;
  });
}

/** The filters, such as that of LFS, which this machine runs when it checks a file out. */
async function checkoutFilters(repository: string): Promise<string[]> {
  const keys = await gitOrNothing(repository, "config", "--name-only", "--get-regexp", "^filter\\.");
  return keys?.match(/(?<=^filter\.).+(?=\.(smudge|process)$)/gm) ?? [];
}

/** Gives the contents that a checkout would, by path. What git does not have as a file is left out. */
export async function readOldFiles(all: Omit<OldFile, "mode">[]): Promise<Map<string, Uint8Array>> {
  const contents = new Map<string, Uint8Array>();
  for (const [repository, files] of Map.groupBy(all, ({ repository }) => repository)) {
    const blobs = await readBlobs(repository, files.map(({ id }) => id));
    const filters = await checkoutFilters(repository);
    const paths = files.map(({ file }) => relative(repository, file).replaceAll(sep, "/"));
    // For each path, git gives the path, the attribute's name and its value.
    const attributes = filters.length === 0 ? [] : decode(
      await gitBytes(repository, ["check-attr", "-z", "--stdin", "filter"], paths.join("\0")),
    ).split("\0");
    for (const [at, { file, kind, id }] of files.entries()) {
      if (!blobs[at]) continue;
      const filter = attributes[3 * at + 2]!;
      // Unless a filter is required, git goes on without it when it fails.
      const read = [
        "-c",
        `filter.${filter}.required=true`,
        "cat-file",
        "--filters",
        `--path=${paths[at]}`,
        id,
      ];
      contents.set(
        file,
        kind === "file" && filters.includes(filter) ? await gitBytes(repository, read) : blobs[at],
      );
    }
  }
  return contents;
}

/** The files that a listing names, with those that each submodule had. */
async function oldFilesIn(repository: string, listing: string, pattern: RegExp): Promise<OldFile[]> {
  const all: OldFile[][] = [];
  for (const [, mode, id, path] of listing.matchAll(pattern)) {
    const [file, kind] = [resolve(repository, path!), KINDS[mode!] ?? "file"];
    const isCheckedOut = kind === "submodule" && statOrNothing(join(file, ".git"));
    const tree = isCheckedOut ? await gitOrNothing(file, "ls-tree", "-r", "-z", id!) : undefined;
    const isUnlisted = kind === "submodule" && tree === undefined;
    all.push([{ file, kind, isUnlisted, mode: parseInt(mode!, 8) & 0o777, id: id!, repository }]);
    if (tree) all.push(await oldFilesIn(file, tree, TREE_ENTRY));
  }
  return all.flat();
}

/** `git diff` locks and rewrites the index to refresh it, so it gets a copy. */
async function rawDiff(root: string, base: string): Promise<string> {
  const index = resolve(root, (await git(root, "rev-parse", "--git-path", "index")).trim());
  const scratch = Deno.makeTempDirSync({ prefix: "agent-index-" });
  try {
    const copy = join(scratch, "index");
    // git trusts a file's time only if it is before that of the index.
    if (statOrNothing(index)) cpSync(index, copy, { preserveTimestamps: true });
    const args = [...RAW_DIFF, base, "--"];
    return decode(await gitBytes(root, args, "", { GIT_INDEX_FILE: copy, GIT_OPTIONAL_LOCKS: "0" }));
  } finally {
    removeFolder(scratch);
  }
}

export async function diffSince(ref: string, workingFolder: string): Promise<Diff> {
  const root = resolve(workingFolder, (await git(workingFolder, "rev-parse", "--show-cdup")).trim());
  const base = await commonAncestor(root, ref);
  const [raw, untracked] = await Promise.all([
    rawDiff(root, base),
    listFiles(root, "--others", "--exclude-standard"),
  ]);
  const before = await oldFilesIn(root, raw, DIFFERENCE);
  const files = new Set(await withContents([...before.map(({ file }) => file), ...untracked]));
  return { root, base, files, before };
}

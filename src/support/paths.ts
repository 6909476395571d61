/** Where a path really leads, and which paths hold keys or hooks. */
import { dirname, join, relative, resolve } from "node:path";
import { orNothing } from "./errors.ts";
import { isInside, statOrNothing } from "./files.ts";
import { realPath } from "./symlinks.ts";

export { linkTarget, realPath } from "./symlinks.ts";

const SECRET_FILE = new RegExp(
  "^(\\.env([._-].*|rc)?|.*\\.(env|pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|tfstate)|id_(rsa|dsa|ecdsa|ed25519)\\w*|" +
    "[._]netrc|\\.(npmrc|pypirc|pgpass|git-credentials)|\\.?(credentials|secrets)(\\.(json|ya?ml|toml))?)$",
);
const SAMPLE_FILE = /\.(example|sample|template)$/;
const SECRET_FOLDER = /\/\.(ssh|aws|gnupg|kube|docker|azure)(\/|$)|\/\.git\/config$|^\/proc\//;
const HOOK_FOLDER = /\/\.(git|githooks|husky|hg)(\/|$)/;
/** Version control, installed packages and caches, which tools do not look into. */
export const JUNK_FOLDERS = new Set([".git", "node_modules", ".venv", "venv", "__pycache__"]);

/** Strips what macOS and Windows ignore in a name: letter case, trailing dots and spaces, and `:stream` endings. */
function comparable(path: string): string {
  return path.toLowerCase().split(/[\\/]/).map((part) => part.replace(/:.*/s, "").replace(/[. ]+$/, ""))
    .join("/");
}

export function holdsSecrets(path: string): boolean {
  const text = comparable(path);
  const name = text.slice(text.lastIndexOf("/") + 1);
  return SECRET_FOLDER.test(text) || (SECRET_FILE.test(name) && !SAMPLE_FILE.test(name));
}

/** Version control runs what it finds in such a folder, so a write there amounts to running a command. */
export function holdsHooks(path: string): boolean {
  return HOOK_FOLDER.test(comparable(path));
}

/** Whether a write to one path would change the other. Neither need exist yet. */
export function isSameFile(first: string, second: string): boolean {
  const [a, b] = [statOrNothing(first), statOrNothing(second)];
  // Inodes are compared to catch hard links. Only regular files count, since /dev/stdout is safe to share.
  if (a && b) return a.isFile && a.ino === b.ino && a.dev === b.dev;
  return realPath(resolve(first)) === realPath(resolve(second));
}

export function realPathOrNothing(path: string): string | undefined {
  return orNothing(() => Deno.realPathSync(path));
}

/** A path, and each folder above it, nearest first. */
export function upwardsFrom(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...upwardsFrom(dirname(path))];
}

/** `folder` and those above it, nearest first, up to its repository's root. Outside a repository, only `folder`. */
export function foldersUpToRepository(folder: string): string[] {
  const folders = upwardsFrom(resolve(folder));
  // In a worktree or a submodule, `.git` is a file.
  const root = folders.findIndex((path) => statOrNothing(join(path, ".git")));
  return folders.slice(0, Math.max(root, 0) + 1);
}

/** The files below `folder` that a shell command names, relative to it and with forward slashes. */
export function filesNamedBy(command: string, folder: string): string[] {
  // Quoted text is tried both whole and split, since it may be a name with spaces or a nested command.
  const quoted = [...command.matchAll(/(["'])(.*?)\1/g)].map(([, , text]) => text!);
  const words = [...quoted, ...command.split(/[\s"'=;|&<>()]+/)];
  const paths = new Set(words.map((word) => resolve(folder, word)));
  return [...paths].filter((path) => isInside(folder, path) && statOrNothing(path)?.isFile)
    .map((path) => relative(folder, path).replaceAll("\\", "/"));
}

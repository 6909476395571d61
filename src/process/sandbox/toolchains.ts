/** Finds the user's own Python, Node and the like, so that a sandbox can leave them readable. */
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, statOrNothing } from "../../support/files.ts";
import { linkTarget, realPath } from "../../support/symlinks.ts";
import { sortedEntries } from "../../support/walk.ts";

type Environment = Record<string, string | undefined>;

/** These environment variables list folders that the sandbox leaves readable. */
export const PROGRAM_PATHS = ["PATH"];
export const LIBRARY_PATHS = ["PYTHONPATH", "NODE_PATH"];
export const INSTALLATIONS = ["VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT"];

/** The readable parts of an installation. The rest is hidden because it may hold tokens, as ~/.cargo does. */
const INSTALLATION_ENTRIES = [
  ...["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"],
  ...["shims", "versions", "version", "pyenv.d", "plugins", "installs", "Cellar", "opt"],
];
const PYTHON = /^python[\d.]*$/;
const MAX_SYMLINK_HOPS = 8;

export function foldersIn(env: Environment, names: string[]): string[] {
  const listed = names.flatMap((name) => env[name]?.split(delimiter) ?? []);
  return listed.filter(isAbsolute).map((path) => resolve(path));
}

/**
 * Lists the paths that must be readable for the user's Python, Node and the like to start.
 * `isOpen` says whether a path is already readable.
 */
export function toolchainPaths(
  env: Environment,
  home: string,
  writable: string[],
  isOpen: (path: string) => boolean,
): string[] {
  const ofProject = writable.flatMap((folder) => [join(folder, ".venv"), join(folder, "venv")]);
  const environments = [...foldersIn(env, INSTALLATIONS), ...ofProject];
  const bins = new Set([...foldersIn(env, PROGRAM_PATHS), ...environments.map((path) => join(path, "bin"))]);
  const paths = new Set<string>();

  function addInstallation(bin: string): void {
    const prefix = dirname(bin);
    if (!/^(bin|shims)$/.test(basename(bin)) || isInside(realPath(prefix), home)) return;
    const parts = basename(prefix) === ".local" ? ["bin", "lib"] : INSTALLATION_ENTRIES;
    for (const part of parts) paths.add(join(prefix, part));
    if (basename(prefix) === ".cargo") paths.add(join(dirname(prefix), ".rustup"));
  }

  for (const bin of bins) {
    if (isOpen(bin) || !statOrNothing(bin)?.isDirectory) continue;
    paths.add(bin);
    addInstallation(bin);
    const isWritable = writable.some((folder) => isInside(folder, bin));
    // pipx, uv and virtual environments link to a program that lies elsewhere.
    for (const { name } of sortedEntries(bin).filter(({ isSymlink }) => isSymlink)) {
      for (const target of symlinkTargets(join(bin, name))) {
        // A command could plant a symlink in a writable folder, so only symlinks to Python are followed from there.
        if (!isWritable || PYTHON.test(basename(target))) addInstallation(dirname(target));
      }
    }
  }
  return [...paths].filter((path) => statOrNothing(path));
}

/** Lists each target in a chain of symlinks. The list is empty unless the chain ends at a file. */
function symlinkTargets(link: string): string[] {
  const hops = [link];
  while (hops.length <= MAX_SYMLINK_HOPS) {
    const target = linkTarget(hops.at(-1)!);
    if (!target) break;
    hops.push(resolve(dirname(hops.at(-1)!), target));
  }
  return statOrNothing(link)?.isFile ? hops.slice(1) : [];
}

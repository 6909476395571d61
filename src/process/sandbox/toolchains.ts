/** Finds the user's own Python, Node and the like, so that a sandbox can leave them readable. */
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, statOrNothing } from "../../support/files.ts";
import { linkTarget, realPath } from "../../support/paths.ts";
import { sortedEntries } from "../../support/walk.ts";

type Environment = Record<string, string | undefined>;

/** The folders that these variables name are readable in the sandbox. */
export const PROGRAM_PATHS = ["PATH"];
export const LIBRARY_PATHS = ["PYTHONPATH", "NODE_PATH"];
export const INSTALLATIONS = ["VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT"];

/** What programs need from beside their `bin`. The rest stays closed, since ~/.cargo, for one, also holds a token. */
const PARTS = [
  ...["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"],
  ...["shims", "versions", "version", "pyenv.d", "plugins", "installs", "Cellar", "opt"],
];
const PYTHON = /^python[\d.]*$/;
const MOST_HOPS = 8;

export function foldersIn(env: Environment, names: string[]): string[] {
  const listed = names.flatMap((name) => env[name]?.split(delimiter) ?? []);
  return listed.filter(isAbsolute).map((path) => resolve(path));
}

/**
 * What must be readable for the user's own Python, Node and the like to start, wherever they were installed.
 * `isOpen` tells what is readable anyway.
 */
export function toolchainPaths(
  env: Environment,
  home: string,
  workingFolder: string,
  isOpen: (path: string) => boolean,
): string[] {
  const ofProject = [join(workingFolder, ".venv"), join(workingFolder, "venv")];
  const environments = [...foldersIn(env, INSTALLATIONS), ...ofProject];
  const bins = new Set([...foldersIn(env, PROGRAM_PATHS), ...environments.map((path) => join(path, "bin"))]);
  const paths = new Set<string>();

  function addInstallation(bin: string): void {
    const prefix = dirname(bin);
    if (!/^(bin|shims)$/.test(basename(bin)) || isInside(realPath(prefix), home)) return;
    const parts = basename(prefix) === ".local" ? ["bin", "lib"] : PARTS;
    for (const part of parts) paths.add(join(prefix, part));
    if (basename(prefix) === ".cargo") paths.add(join(dirname(prefix), ".rustup"));
  }

  for (const bin of bins) {
    if (isOpen(bin) || !statOrNothing(bin)?.isDirectory) continue;
    paths.add(bin);
    addInstallation(bin);
    // pipx, uv and virtual environments link to a program that lies elsewhere.
    for (const { name } of sortedEntries(bin).filter(({ isSymlink }) => isSymlink)) {
      for (const target of hopsOf(join(bin, name))) {
        // A command may have made a link in the working folder, so from there only one to a Python counts.
        if (!isInside(workingFolder, bin) || PYTHON.test(basename(target))) addInstallation(dirname(target));
      }
    }
  }
  return [...paths].filter((path) => statOrNothing(path));
}

/** Each path that a chain of links goes through on its way to a file. */
function hopsOf(link: string): string[] {
  const hops = [link];
  for (let target; hops.length <= MOST_HOPS && (target = linkTarget(hops.at(-1)!));) {
    hops.push(resolve(dirname(hops.at(-1)!), target));
  }
  return statOrNothing(link)?.isFile ? hops.slice(1) : [];
}

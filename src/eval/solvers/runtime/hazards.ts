/** A runtime itself is never confined, and a dataset may come with somebody else's skill. */
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Runtime } from "../../../runtimes/runtime.ts";
import { readText, statOrNothing } from "../../../support/files.ts";
import { sortedEntries } from "../../../support/walk.ts";
import type { Installed } from "./install.ts";

const MAX_CONFIG_BYTES = 2 ** 20;
/** What `git init` and a first commit need. Many other keys name a program for git to run. */
const HARMLESS_GIT_LINE = new RegExp(
  '^\\s*([#;].*|\\[\\w+( "[^"]*")?\\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|' +
    "precomposeunicode|symlinks|autocrlf|name|email|defaultbranch|gpgsign|url|fetch|remote|merge)\\s*=.*)?\\s*$",
  "i",
);

/** A file in the scratch folder through which the runtime, or the git that it starts, would run a command. */
export function findHazard(runtime: Runtime, folder: string, skills: Installed[]): string | undefined {
  const { configFiles, grantingKey, skillsFolder } = runtime;
  const infoOf = (name: string) => lstatSync(join(folder, name), { throwIfNoEntry: false });
  const strangers = grantingKey && infoOf(skillsFolder)
    ? sortedEntries(join(folder, skillsFolder)).filter(({ name }) =>
      !skills.some((skill) => skill.folder === name)
    )
    : [];
  const own = [...configFiles, ...strangers.map(({ name }) => `${skillsFolder}/${name}`)].find(infoOf);
  if (own || configFiles.length === 0 || !infoOf(".git")) return own;
  if (!infoOf(".git")!.isDirectory() || infoOf(".git/commondir")) return ".git";
  const [config, hooks] = [join(folder, ".git", "config"), join(folder, ".git", "hooks")];
  const lines = statOrNothing(config) ? readText(config, MAX_CONFIG_BYTES).split(/[\r\n]/) : [];
  if (!lines.every((line) => HARMLESS_GIT_LINE.test(line))) return ".git/config";
  const hook = statOrNothing(hooks) && sortedEntries(hooks).find(({ name }) => !name.endsWith(".sample"));
  return hook && `.git/hooks/${hook.name}`;
}

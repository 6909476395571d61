import { basename, dirname, join } from "node:path";
import { statOrNothing } from "../support/files.ts";
import { realPathOrNothing } from "../support/paths.ts";
import type { Skill } from "./skill.ts";

export const PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}";
const MOST_LEVELS = 4;

/** The folder of the plugin that a skill came in. A skill that was installed by itself is its own. */
export function pluginRootOf({ folder }: Pick<Skill, "folder">): string {
  const above = [realPathOrNothing(folder) ?? folder];
  while (above.length <= MOST_LEVELS) above.push(dirname(above.at(-1)!));
  const [, parent = "", grandparent = ""] = above;
  // A plugin need not have a manifest. ~/.claude is not one.
  const isLaidOut = basename(parent) === "skills" && !basename(grandparent).startsWith(".");
  const declared = above.find((path) => statOrNothing(join(path, ".claude-plugin", "plugin.json")));
  return declared ?? (isLaidOut ? grandparent : folder);
}

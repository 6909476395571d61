/** Where a trial on a runtime differs from what its dataset and grants ask for. */
import { join } from "node:path";
import { QUIRKS } from "../../runtimes/quirks.ts";
import { statOrNothing } from "../../support/files.ts";
import { option } from "../../support/options.ts";
import { LOAD_SKILL, READ_SKILL_FILE } from "../../tools/builtin/names.ts";
import { toolNames } from "../dataset/tool_names.ts";
import type { Task } from "../solver.ts";
import type { BlindSpot } from "../trace.ts";
import { type Installed, whyDropped } from "./install.ts";
import { hasShell, isTrusted, type Runtime } from "./runtime.ts";

export function blindSpotsOf({ name, tools, blindSpots = [] }: Runtime, task: Task): BlindSpot[] {
  const { testCase: { http = [] }, catalogue: { registry }, settings: { grants } } = task;
  const own = [LOAD_SKILL, READ_SKILL_FILE, ...Object.values(tools).map(({ tool }) => tool)];
  const spots: (BlindSpot | false)[] = [
    {
      about: toolNames(registry).filter((tool) => !own.includes(tool)),
      hides: "all",
      reason: `${name} has no such tool`,
    },
    http.length > 0 && {
      about: ["answer", "files", "tool_calls"],
      hides: "all",
      reason: `the case's http replies cannot be given to ${name}`,
    },
    ...blindSpots,
    // A tool that was never offered could not have been called.
    !hasShell(grants) && {
      about: ["run_command"],
      hides: "offer",
      reason: `${name} has no shell without ${option("grants.commands")}`,
    },
    grants.hosts.length === 0 && {
      about: ["http_get"],
      hides: "offer",
      reason: `${name} cannot fetch without ${option("grants.hosts")}`,
    },
  ];
  return spots.filter((spot) => spot !== false);
}

export function caveatsOf({ name, read, tools }: Runtime, task: Task, skills: Installed[]): string[] {
  const { testCase, catalogue: { registry }, settings: { grants } } = task;
  const has = (wanted: string): boolean => Object.values(tools).some(({ tool }) => tool === wanted);
  const caveats = [
    ...skills.map((installed) => {
      const quirk = whyDropped(name, installed);
      return quirk && `${name} leaves out a skill with ${QUIRKS[quirk]}, as ${installed.skill.name} has.`;
    }),
    registry.skills.some(({ folder }) => statOrNothing(join(folder, "tools.ts"))) &&
    `${name} does not load a skill's tools.ts, so it worked without those tools.`,
    ...!read ? [] : [
      !has(LOAD_SKILL) && `On ${name}, that a skill was loaded is inferred from a read of its SKILL.md.`,
      grants.scripts && !hasShell(grants) &&
      `${name} cannot be allowed scripts alone, so it ran none. It needs ${option("grants.commands")}.`,
      grants.hosts.length > 0 && !has("http_get") &&
      `${name} cannot be kept to certain hosts, so ${option("grants.hosts")} allowed it nothing.`,
    ],
    Object.keys(testCase.env).length > 0 && !isTrusted(grants) &&
    `The env of a case could steer ${name} itself, so it is passed on only with ${
        option("grants.commands")
      } ` +
      `and no ${option("grants.sandbox")}.`,
  ];
  return caveats.filter((caveat) => typeof caveat === "string");
}

/** Where a trial on a runtime differs from what its dataset and grants ask for. */
import { QUIRKS } from "../../../runtimes/quirks.ts";
import { hasShell, isTrusted, type Runtime } from "../../../runtimes/runtime.ts";
import { option } from "../../../support/options.ts";
import { LOAD_SKILL, READ_SKILL_FILE } from "../../../tools/builtin/names.ts";
import { toolNames } from "../../dataset/tool_names.ts";
import type { Task } from "../../solver.ts";
import type { BlindSpot } from "../../trace.ts";
import { type Installed, whyDropped } from "./install.ts";

export function blindSpotsOf(
  { name, tools, blindSpots = [] }: Runtime,
  task: Task,
  withheld: string[] = [],
): BlindSpot[] {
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
    withheld.length > 0 && { about: withheld, hides: "offer", reason: `${name} uses its shell for that` },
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

export function* caveatsOf(
  { name, read, tools }: Runtime,
  task: Task,
  skills: Installed[],
): Generator<string> {
  const { testCase, settings: { grants } } = task;
  const has = (wanted: string): boolean => Object.values(tools).some(({ tool }) => tool === wanted);
  const commands = option("grants.commands");
  for (const installed of skills) {
    const quirk = whyDropped(name, installed);
    if (quirk) yield `${name} leaves out a skill with ${QUIRKS[quirk]}, as ${installed.skill.name} has.`;
  }
  if (skills.some(({ files }) => files.includes("tools.ts"))) {
    yield `${name} does not load a skill's tools.ts, so it worked without those tools.`;
  }
  if (Object.keys(testCase.env).length > 0 && !isTrusted(grants)) {
    yield `The env of a case could steer ${name} itself, so it is passed on only with ${commands} ` +
      `and no ${option("grants.sandbox")}.`;
  }
  if (!read) return;
  if (!has(LOAD_SKILL)) yield `On ${name}, that a skill was loaded is inferred from a read of its SKILL.md.`;
  if (grants.scripts && !hasShell(grants)) {
    yield `${name} cannot be allowed scripts alone, so it ran none. It needs ${commands}.`;
  }
  if (grants.hosts.length > 0 && !has("http_get")) {
    yield `${name} cannot be kept to certain hosts, so ${option("grants.hosts")} allowed it nothing.`;
  }
}

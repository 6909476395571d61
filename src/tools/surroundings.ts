/** What the model is told of the place and the day, and of the project's AGENTS.md or CLAUDE.md. */
import { join } from "node:path";
import { decodeAny } from "../support/encoding.ts";
import { messageOf } from "../support/errors.ts";
import { isInside, readBytes, statOrNothing } from "../support/files.ts";
import { LIMITS } from "../support/limits.ts";
import { option } from "../support/options.ts";
import { foldersUpToRepository, holdsSecrets, realPath, realPathOrNothing } from "../support/paths.ts";
import { hideKeys } from "./policy/environment.ts";
import type { Surroundings, ToolboxOptions } from "./tool.ts";

const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];
const SYSTEM_NAMES: Record<string, string> = { linux: "Linux", darwin: "macOS", windows: "Windows" };
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

export function readSurroundings(options: ToolboxOptions): Surroundings {
  const now = new Date();
  const date = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const facts = [
    `Working folder: ${options.workingFolder}`,
    ...(options.addedFolders ?? []).map((folder) => `You may also work in: ${folder}`),
    `Today: ${WEEKDAYS[now.getDay()]} ${date}`,
    `System: ${SYSTEM_NAMES[Deno.build.os] ?? Deno.build.os}`,
    ...aboutCommands(options),
  ];
  return { facts: facts.join("\n"), instructions: projectInstructions(options) };
}

function aboutCommands({ grants, ask }: ToolboxOptions): string[] {
  if (grants.sandbox) {
    return ["Commands have no network, and only what they write in the working folder is kept."];
  }
  if (grants.commands || ask) return [];
  const flags = `${option("grants.commands")} or ${option("grants.sandbox")}`;
  return [`You cannot run commands. If the task needs one, tell the user to pass ${flags}.`];
}

/** The nearest file comes last, so that it overrides the others. */
function projectInstructions({ workingFolder, isolated, env, onNotice }: ToolboxOptions): string {
  const folders = isolated ? [workingFolder] : foldersUpToRepository(workingFolder);
  let room = LIMITS.instructionCharacters;
  return folders.flatMap((folder) => {
    const file = INSTRUCTION_FILES.map((name) => join(folder, name)).find(statOrNothing);
    if (!file) return [];
    try {
      const real = realPathOrNothing(file)!;
      // It comes with any cloned repository, and could be a link to a key.
      if (holdsSecrets(real) || !isInside(realPath(folders.at(-1)!), real)) {
        throw new Error("It leads to a secret file, or out of the project.");
      }
      const whole = decodeAny(readBytes(real, LIMITS.sourceBytes)).replace(/\r\n?/g, "\n").trim();
      const text = hideKeys(env, whole).slice(0, room).toWellFormed();
      if (whole.length > room) {
        onNotice?.(`${file} is cut: the limit is ${LIMITS.instructionCharacters} characters in all.`);
      }
      room -= text.length;
      if (text === "") return [];
      return `<project_instructions file=${JSON.stringify(file)}>\n${text}\n</project_instructions>`;
    } catch (error) {
      onNotice?.(`${file} was not read. ${messageOf(error)}`);
      return [];
    }
  }).reverse().join("\n\n");
}

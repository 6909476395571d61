import envPaths from "env-paths";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { statOrNothing } from "../support/files.ts";
import { foldersUpToRepository } from "../support/repository.ts";
import { readDotEnv } from "./dot_env.ts";
import { warn } from "./output.ts";
import type { ModelFlags, SkillFlags } from "./usage/shared.ts";

export interface Settings {
  flags: ModelFlags & SkillFlags;
  /** The environment laid over `.env`. An empty value counts as unset. */
  env: Record<string, string | undefined>;
  /** Names that only `.env` gives. A cloned project may have written them. */
  fromDotEnv: Set<string>;
  /** Settings that are unset only because their line of `.env` cannot be read. */
  unreadable?: string[];
  /** The nearest `.env` up to the repository's root. If there is none, where the working folder's would be. */
  dotEnvFile: string;
  workingFolder: string;
  homeFolder: string;
  agentHome: string;
  /** When not empty, these replace the usual search order. */
  skillsDirs: string[];
}

export function loadSettings(flags: ModelFlags & SkillFlags, onSkipped = warn): Settings {
  const workingFolder = Deno.cwd();
  const exported = withoutEmpty(Deno.env.toObject());
  const candidates = foldersUpToRepository(workingFolder).map((folder) => join(folder, ".env"));
  // Python users often name a virtual environment ".env".
  const found = candidates.find((file) => statOrNothing(file)?.isFile);
  const dotEnvFile = found ?? candidates[0]!;
  const { variables, skipped } = found ? readDotEnv(found) : { variables: {}, skipped: [] };
  for (const { name, message } of skipped) if (!(name in exported)) onSkipped(message);
  const dotEnv = withoutEmpty(variables);
  const env = { ...dotEnv, ...exported };
  const fromDotEnv = new Set(Object.keys(dotEnv).filter((name) => !(name in exported)));
  const locate = (path: string, variable = ""): string =>
    resolve(fromDotEnv.has(variable) ? dirname(dotEnvFile) : workingFolder, expandHome(path));
  const skillsDirs = (flags.skillsDir ?? env.SKILLS_DIR?.split(delimiter) ?? []).filter(Boolean);
  return {
    flags,
    env,
    fromDotEnv,
    unreadable: skipped.map(({ name }) => name).filter((name) => !(name in env)),
    dotEnvFile,
    workingFolder,
    homeFolder: homedir(),
    agentHome: locate(env.AGENT_HOME ?? userDataFolder(), "AGENT_HOME"),
    skillsDirs: skillsDirs.map((path) => locate(path, flags.skillsDir ? undefined : "SKILLS_DIR")),
  };
}

/** Without those that only `.env` gives. */
export function exportedVariables({ env, fromDotEnv }: Settings): Settings["env"] {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !fromDotEnv.has(name)));
}

/** For paths that no shell has seen, from `.env` or the chat prompt. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

/** Where state lives when the project has no say. */
export function userDataFolder(): string {
  return envPaths("agent", { suffix: "" }).data;
}

function withoutEmpty(variables: Record<string, string | undefined>): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
}

/** What a project and its user have set, read from a given environment and the project's `.env`. */
import { delimiter, dirname, join, resolve } from "node:path";
import { Archives, isArchive } from "../skill/archive.ts";
import { defaultRoots } from "../skill/roots.ts";
import type { LoadProblem, SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { foldersUpToRepository } from "../support/paths.ts";
import type { Approval, ApprovalRequest, ToolboxOptions } from "../tools/tool.ts";
import { BUNDLED_SKILLS } from "./bundled.ts";
import { readDotEnv } from "./dot_env.ts";

type Variables = Record<string, string | undefined>;

/** The callbacks through which the library informs the user and, if possible, asks them questions. */
export interface Listener {
  warn(message: string): void;
  /** Progress, or a choice that was made for the user. */
  remark(message: string): void;
  /** Called each time skills are loaded, so the same problem may come again. */
  onSkillProblems(problems: readonly LoadProblem[]): void;
  /** Without it, whatever needs approval is refused. */
  ask?(request: ApprovalRequest, signal?: AbortSignal): Promise<Approval>;
  /** Puts the model's question to the user. */
  askUser?: ToolboxOptions["askUser"];
}

/** What is needed to find a project's skills and datasets. `Settings` extends it, and a program may build its own. */
export interface Project {
  workingFolder: string;
  /** When not empty, these replace the usual places of skills. */
  skillsDirs: string[];
  homeFolder?: string;
  /** Without it, nothing is cached. */
  cacheFolder?: string;
  /** Any archive among `skillsDirs` must have been unpacked through this before skills are looked for. */
  archives?: Archives;
  listener?: Listener;
}

export interface Settings extends Required<Project> {
  /** These win over LLM_PROVIDER, LLM_MODEL and LLM_BASE_URL. */
  overrides: { provider?: string; model?: string; baseUrl?: string };
  /** The exported variables laid over those of `.env`. An empty value counts as unset. */
  env: Variables;
  /** The names that only `.env` gives. A cloned project may have written them. */
  fromDotEnv: Set<string>;
  /** The names that are unset only because their line of `.env` cannot be read. */
  unreadable?: string[];
  /** The nearest `.env` up to the repository's root. If there is none, where the working folder's would be. */
  dotEnvFile: string;
  /** Where state lives. */
  agentHome: string;
  /** Where state lives unless AGENT_HOME is set. */
  dataFolder: string;
  /** What the user has approved for as long as these settings are in use. See approvals.ts. */
  approvedOnce: Set<string>;
}

export interface SettingsInput extends Pick<Settings, "workingFolder" | "homeFolder" | "dataFolder"> {
  /** The exported variables. */
  env: Variables;
  /** Wins over SKILLS_DIR. */
  skillsDirs?: string[];
  overrides?: Settings["overrides"];
  listener?: Partial<Listener>;
  archives?: Archives;
}

/** Something that would be sent to a server only because `.env` says so. The user must approve it first. */
export interface Transfer {
  what: string;
  /** The address as it is shown, so it holds no key. */
  address: string;
  /** The variables of `.env` that decide it. */
  variables: string[];
  /** An approval lasts while these stay the same. */
  covers: unknown[];
}

export function readSettings(input: SettingsInput): Settings {
  const { homeFolder, dataFolder, overrides = {} } = input;
  const workingFolder = resolve(input.workingFolder);
  const listener = { warn() {}, remark() {}, onSkillProblems() {}, ...input.listener };

  const found = dotEnvFiles(workingFolder).find(isFile);
  const dotEnvFile = found ?? join(workingFolder, ".env");
  const { variables, skipped } = found ? readDotEnv(found) : { variables: {}, skipped: [] };
  const exported = withoutEmpty(input.env);
  for (const { name, message } of skipped) if (!(name in exported)) listener.warn(message);
  const env = { ...withoutEmpty(variables), ...exported };
  const fromDotEnv = new Set(Object.keys(env).filter((name) => !(name in exported)));

  /** A relative path in `.env` is resolved from that file's folder, so that it works from every subfolder. */
  const locate = (path: string, variable = ""): string =>
    resolve(fromDotEnv.has(variable) ? dirname(dotEnvFile) : workingFolder, expandHome(path, homeFolder));
  const agentHome = locate(env.AGENT_HOME ?? dataFolder, "AGENT_HOME");
  const skillsDirs = (input.skillsDirs ?? env.SKILLS_DIR?.split(delimiter) ?? []).filter(Boolean);
  return {
    workingFolder,
    overrides,
    env,
    fromDotEnv,
    unreadable: skipped.map(({ name }) => name).filter((name) => !(name in env)),
    dotEnvFile,
    homeFolder,
    agentHome,
    dataFolder,
    approvedOnce: new Set(),
    archives: input.archives ?? new Archives(),
    cacheFolder: join(agentHome, "cache"),
    skillsDirs: skillsDirs.map((path) => locate(path, input.skillsDirs ? undefined : "SKILLS_DIR")),
    listener,
  };
}

function withoutEmpty(variables: Variables): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
}

/** The variables without those that only `.env` gives. */
export function exportedVariables({ env, fromDotEnv }: Settings): Variables {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !fromDotEnv.has(name)));
}

/** Expands `~` in a path that no shell has seen, such as one from `.env` or the chat prompt. */
export function expandHome(path: string, homeFolder: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homeFolder);
}

/** The path of the `.env` in use, and the nearer paths that could have held one, since a deleted file changes settings too. */
export function dotEnvFiles(workingFolder: string): string[] {
  const candidates = foldersUpToRepository(workingFolder).map((folder) => join(folder, ".env"));
  const inUse = candidates.findIndex(isFile);
  return inUse === -1 ? candidates : candidates.slice(0, inUse + 1);
}

/** Python users often name a virtual environment ".env", so a folder does not count. */
function isFile(path: string): boolean {
  return statOrNothing(path)?.isFile === true;
}

/** Where skills are looked for, in order of precedence. */
export function skillRoots({ workingFolder, homeFolder, skillsDirs, archives }: Project): SkillRoot[] {
  const usual = { workingFolder, homeFolder, bundledFolder: BUNDLED_SKILLS };
  if (skillsDirs.length === 0) return defaultRoots(usual);
  return skillsDirs.map((path) => {
    if (archives && isArchive(path)) return archives.rootOf(path);
    const info = statOrNothing(path);
    if (info?.isDirectory) return { path, source: "custom" };
    const problem = info
      ? `${path} is not a folder, nor a .zip or .skill archive`
      : `The skills folder ${path} does not exist`;
    throw new InputError(`${problem}. Check ${option("skillsDirs")}.`);
  });
}

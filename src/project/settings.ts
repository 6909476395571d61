/** What a project and its user have set, read from a given environment and the project's `.env`. */
import { delimiter, dirname, join, resolve } from "node:path";
import { Archives, isArchive } from "../skill/archive.ts";
import { defaultRoots } from "../skill/roots.ts";
import type { LoadProblem, SkillRoot } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { foldersUpToRepository } from "../support/paths.ts";
import type { Answer, ApprovalRequest, ToolboxOptions } from "../tools/tool.ts";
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
  ask?(request: ApprovalRequest, signal?: AbortSignal): Promise<Answer>;
  /** Puts the model's question to the user. */
  askUser?: ToolboxOptions["askUser"];
  showOutput?: ToolboxOptions["showOutput"];
  showWrite?: ToolboxOptions["showWrite"];
}

/** What is needed to find a project's skills and datasets. `Settings` extends it, and a program may build its own. */
export interface Project {
  workingFolder: string;
  /** When not empty, these replace the usual places of skills. */
  skillsDirs: string[];
  homeFolder?: string;
  /** False leaves the bundled skills out of the usual places. */
  bundled?: boolean;
  /** Without it, nothing is cached. */
  cacheFolder?: string;
  /** Any archive among `skillsDirs` must have been unpacked through this before skills are looked for. */
  archives?: Archives;
  listener?: Listener;
}

export interface Settings extends Required<Project> {
  /** These win over LLM_PROVIDER, LLM_MODEL and LLM_BASE_URL. */
  overrides: { provider?: string; model?: string; baseUrl?: string };
  /** The exported variables, over those of the project's `.env`, over the user's. An empty value counts as unset. */
  env: Variables;
  /** The same without the project's `.env`. */
  userEnv: Variables;
  /** The user's own `.env`, which need not exist. */
  userFile?: string;
  /** The names that only that file gives. */
  fromUserFile: Set<string>;
  /** The names that the project's `.env` decides. A cloned project may have written them. */
  fromDotEnv: Set<string>;
  /** The names whose deciding line of a `.env` cannot be read. */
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
  /** The folder of the user's own `.env`. */
  configFolder?: string;
  /** False leaves out the bundled skills. */
  bundled?: boolean;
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

  const dotEnvFile = dotEnvFiles(workingFolder).find(isFile) ?? join(workingFolder, ".env");
  const userFile = input.configFolder && join(input.configFolder, ".env");
  const project = readIfThere(dotEnvFile);
  const user = readIfThere(userFile === dotEnvFile ? undefined : userFile);
  const exported = withoutEmpty(input.env);
  const stronger = { ...project.variables, ...exported };
  const userEnv = { ...user.variables, ...exported };
  const env = { ...unlessOtherServer(user.variables, stronger, overrides), ...stronger };
  const fromDotEnv = new Set(Object.keys(stronger).filter((name) => !(name in exported)));
  const fromUserFile = new Set(Object.keys(env).filter((name) => !(name in stronger)));
  for (const { name, message } of [...user.skipped, ...project.skipped]) {
    if (!(name in exported)) listener.warn(message);
  }
  const unreadable = [
    ...user.skipped.filter(({ name }) => !(name in env)),
    ...project.skipped.filter(({ name }) => !(name in stronger)),
  ];

  /** A relative path in a `.env` is resolved from that file's folder, so that it works from every subfolder. */
  function locate(path: string, variable = ""): string {
    const file = fileThatSets(variable, { fromDotEnv, dotEnvFile, fromUserFile, userFile });
    return resolve(file ? dirname(file) : workingFolder, expandHome(path, homeFolder));
  }
  const agentHome = locate(env.AGENT_HOME ?? dataFolder, "AGENT_HOME");
  const skillsDirs = (input.skillsDirs ?? env.SKILLS_DIR?.split(delimiter) ?? []).filter(Boolean);
  return {
    workingFolder,
    overrides,
    env,
    fromDotEnv,
    userEnv,
    userFile,
    fromUserFile,
    unreadable: unreadable.map(({ name }) => name),
    bundled: input.bundled ?? true,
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

/** A file's provider, address, key and model belong together, so they all give way if another server is chosen. */
function unlessOtherServer(own: Variables, stronger: Variables, flags: Settings["overrides"]): Variables {
  const { provider = stronger.LLM_PROVIDER, baseUrl = stronger.LLM_BASE_URL } = flags;
  const isOther = (provider && provider !== own.LLM_PROVIDER) || (baseUrl && baseUrl !== own.LLM_BASE_URL);
  if (!isOther || !(own.LLM_PROVIDER ?? own.LLM_BASE_URL)) return own;
  return Object.fromEntries(Object.entries(own).filter(([name]) => !name.startsWith("LLM_")));
}

function readIfThere(file?: string) {
  const { variables, skipped } = file && isFile(file) ? readDotEnv(file) : { variables: {}, skipped: [] };
  return { variables: withoutEmpty(variables), skipped };
}

/** The `.env` that decides a variable. It is undefined for one that is exported or unset. */
export function fileThatSets(
  name: string,
  settings: Pick<Settings, "fromDotEnv" | "dotEnvFile" | "fromUserFile" | "userFile">,
): string | undefined {
  if (settings.fromDotEnv.has(name)) return settings.dotEnvFile;
  return settings.fromUserFile.has(name) ? settings.userFile : undefined;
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
export function skillRoots(project: Project): SkillRoot[] {
  const { workingFolder, homeFolder, skillsDirs, archives, bundled = true } = project;
  const usual = { workingFolder, homeFolder, bundledFolder: bundled ? BUNDLED_SKILLS : undefined };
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

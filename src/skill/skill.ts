/** What a loaded skill is, and where one may come from. */
/** `custom` is a folder named by `--skills-dir`, `SKILLS_DIR` or `/load`. */
export type SkillSource = "project" | "home" | "bundled" | "custom";

/** A folder that is searched for skills. It may itself be a skill. */
export interface SkillRoot {
  path: string;
  source: SkillSource;
  /** Set if the folder is an unpacked archive. */
  archive?: Unpacked;
}

export interface ArchivePlace {
  /** The real path of the temporary folder that it was unpacked to. */
  folder: string;
  /** The path shown in place of `folder`: the archive's absolute path, plus its wrapper folder if it has one. */
  origin: string;
}

export interface Unpacked extends ArchivePlace {
  /** Its files, relative to the folder, with forward slashes. */
  files: string[];
  /** The links that were not made. */
  problems: LoadProblem[];
}

export interface Skill {
  name: string;
  description: string;
  whenToUse?: string;
  /** Absolute path of the skill's folder. */
  folder: string;
  /** Absolute path of its SKILL.md. */
  file: string;
  source: SkillSource;
  /** Set if it came in an archive. Its folder is then a temporary copy, and a change to it would be lost. */
  archive?: ArchivePlace;
  /** The Markdown after the front matter, with LF line ends. May be read from disk on first use. */
  readonly body: string;
  version?: string;
  author?: string;
  category?: string;
  outputType?: string;
  costEstimate?: string;
  tags: string[];
  requiresSkills: string[];
  /** Built-in tools to offer once the skill is loaded. */
  tools: string[];
  /** The names in its `allowed-tools`. They tell what it uses, and grant nothing. */
  allowedTools?: string[];
  /** True under `context: fork`: it does its task in a history of its own. */
  forks?: boolean;
  hosts: string[];
  env: string[];
  /** False under `disable-model-invocation: true`. */
  modelInvocable: boolean;
  /** False under `user-invocable: false`. */
  userInvocable: boolean;
}

/** Why a SKILL.md is not in the registry (`failed`, `shadowed`), or that it loaded despite a defect (`defective`). */
export interface LoadProblem {
  kind: "failed" | "shadowed" | "defective";
  file: string;
  reason: string;
}

export interface SkillRegistry {
  /** In a fixed order: by root, then shallowest first, then by path. */
  readonly skills: readonly Skill[];
  readonly problems: readonly LoadProblem[];
  /** Ignores letter case, treats `_`, `-` and space alike, and takes the folder's name and `plugin:name` too. */
  find(name: string): Skill | undefined;
  /** As `find`, but throws an `InputError` that suggests the nearest name. */
  get(name: string): Skill;
  filter(criteria: { category?: string; tag?: string }): Skill[];
  /** What `skill` requires, dependencies first and `skill` last. Throws an `InputError` on a missing skill or a cycle. */
  withDependencies(skill: Skill): Skill[];
}

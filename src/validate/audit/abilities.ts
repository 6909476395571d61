/** What a skill can do. Paths other than `file` are relative to the skill, and credentials are masked. */
export interface Abilities {
  /** Absolute path of the SKILL.md. */
  file: string;
  /** Commands that run when the skill is loaded. */
  onLoad: Automatic[];
  /** Its own, and those of the plugin around it. */
  hooks: Automatic[];
  mcpServers: Automatic[];
  /** The entries of `allowed-tools`, as written. */
  allowedTools: string[];
  /** Declared, or named in SKILL.md or in code. */
  hosts: string[];
  /** Named only in other prose or in data. */
  otherHosts: string[];
  variables: string[];
  /** What its commands and scripts call. */
  programs: string[];
  /** Source code of any kind, tools.ts included. */
  scripts: string[];
  /** Bundled executables and compiled code. */
  binaries: string[];
  links: { path: string; target: string; leadsOut: boolean }[];
  unread: { path: string; reason: string }[];
}

/** Something that runs without a model choosing it. */
export interface Automatic {
  /** A hook's event, or a server's name. */
  name?: string;
  type: "command" | "url" | "prompt" | "tool";
  runs: string;
  path: string;
  line: number;
}

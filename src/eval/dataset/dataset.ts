/** A dataset as plain data, whatever format it was written in. */

/** The keys and indexes that lead to a value in a dataset file. */
export type Path = (string | number)[];

/** A mistake in a dataset file. */
export interface DatasetProblem {
  file: string;
  line: number;
  column: number;
  message: string;
  hint: string;
  /** True if the file may be sound for the tool that it was written for. */
  isUnsupported?: boolean;
}

/** An evaluator and its validated arguments. Skill names are spelt as in the registry. */
export interface Check {
  evaluator: string;
  args: Record<string, unknown>;
  /** The only turn that it checks, counted from 1. */
  turn?: number;
}

/** A warning about something that is accepted, but may not do what its author intends. */
export interface Caution extends DatasetProblem {
  kind: "misspelt_tool" | "unknown_tool" | "comment" | "unfilled";
}

/** `path` is relative to the scratch folder, and `from` is absolute. A symlink to a file also has `from`. */
export type CaseFile =
  & { path: string }
  & ({ text: string } | { from: string } | { link: string } | { folder: true });

/** The files that these are copied from. */
export function sourcesOf(files: CaseFile[] = []): string[] {
  return files.flatMap((file) => "from" in file ? file.from : []);
}

/** Of the mocks that match a call, the first one answers. */
export interface Mock {
  /** It answers one call, and then gives way to the next mock. */
  once?: boolean;
}

export interface CommandMock extends Mock {
  program: string;
  /** The program and its arguments, where `*` matches anything. */
  match: string;
  stdout: string;
  stderr: string;
  exit: number;
}

export interface McpMock extends Mock {
  server: string;
  tool: string;
  description: string;
  parameters: Record<string, unknown>;
  result: string;
}

export interface HttpMock extends Mock {
  url: string;
  method?: string;
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface CaseMessage {
  role: "user" | "assistant";
  content: string;
}

export interface SimulatedUser {
  goal: string;
  knows: string;
  /** The written turns count too. */
  maxTurns: number;
}

export interface Case {
  name: string;
  /** Identifies the case across runs. It is set before filtering, as cases with the same prompt are numbered. */
  id?: string;
  /** One prompt for each turn of the conversation. */
  turns: string[];
  /** The prompts as the dataset has them, if `turns` adds to them. */
  asWritten?: string[];
  /** The messages that the conversation starts from. */
  history?: CaseMessage[];
  /** The replies to `ask_user`, in order. */
  answers?: string[];
  /** A model plays the user after the written turns. */
  user?: SimulatedUser;
  /** True for a trigger query, which only asks whether a skill loads. */
  isTrigger?: boolean;
  /** Set to advice for the author if the prompt is still a placeholder. Such a case is not run. */
  unfilled?: string;
  /** Commands for the scratch folder, before the first turn. */
  setup?: string[];
  expectedOutput?: unknown;
  metadata?: unknown;
  files: CaseFile[];
  /** These are copied in after the last turn, for the commands of checks. */
  hiddenFiles?: CaseFile[];
  /** The files and folders that its fixtures and mocks come from. */
  sources?: string[];
  /** When present, even empty, the case cannot reach the network. */
  http?: HttpMock[];
  commands?: CommandMock[];
  /** When present, even empty, the case starts no MCP server. */
  mcp?: McpMock[];
  env: Record<string, string>;
  checks: Check[];
}

export interface Dataset {
  name: string;
  file: string;
  /** The other files that hold its cases and checks, as in another tool's suite. */
  parts?: string[];
  /** The skill whose folder holds the file, or that the file is about. */
  skill?: string;
  cases: Case[];
  warnings: string[];
}

/** The keys of a case that not every solver can act on. */
export const CASE_KEYS = ["history", "answers", "user", "commands", "mcp"] as const;
export type CaseKey = typeof CASE_KEYS[number];

/** The first key that the case uses, and that is not among `followed`. */
export function keyNotFollowed(testCase: Case, followed: readonly CaseKey[] = []): CaseKey | undefined {
  return CASE_KEYS.find((key) => testCase[key] && !followed.includes(key));
}

export function mostTurnsOf({ turns, user }: Case): number {
  return user?.maxTurns ?? turns.length;
}

/** A message as a model reads it in a transcript. It is quoted, so that it cannot pose as another. */
export function lineOf({ role, content }: CaseMessage): string {
  return `${role}: ${JSON.stringify(content)}`;
}

/** The skills that a check names, whether it wants, allows or forbids them. */
export function skillsNamedBy({ args }: Check): string[] {
  return [args.skill_name, args.skill_names, args.alternatives].flat().filter((it) => typeof it === "string");
}

/** All the files in which a dataset is written. */
export function writtenIn({ file, parts = [] }: Dataset): string[] {
  return [file, ...parts];
}

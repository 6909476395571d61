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
}

/** A warning about something that is accepted, but may not do what its author intends. */
export interface Caution extends DatasetProblem {
  kind: "misspelt_tool" | "unknown_tool" | "comment" | "unfilled";
}

/** `path` is relative to the scratch folder, and `from` is absolute. A symlink to a file also has `from`. */
export type CaseFile =
  & { path: string }
  & ({ text: string } | { from: string } | { link: string } | { folder: true });

export interface HttpMock {
  url: string;
  method?: string;
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface Case {
  name: string;
  /** Identifies the case across runs. It is set before filtering, as cases with the same prompt are numbered. */
  id?: string;
  /** One prompt for each turn of the conversation. */
  turns: string[];
  /** The prompts as the dataset has them, if `turns` adds to them. */
  asWritten?: string[];
  /** True for a trigger query, which only asks whether a skill loads. */
  isTrigger?: boolean;
  /** Set to advice for the author if the prompt is still a placeholder. Such a case is not run. */
  unfilled?: string;
  /** Commands for the scratch folder, before the first turn. */
  setup?: string[];
  expectedOutput?: unknown;
  metadata?: unknown;
  files: CaseFile[];
  /** The files and folders that its fixtures and mocks come from. */
  sources?: string[];
  /** When present, even empty, the case cannot reach the network. */
  http?: HttpMock[];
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

/** The skills that a check names, whether it wants, allows or forbids them. */
export function skillsNamedBy({ args }: Check): string[] {
  return [args.skill_name, args.skill_names, args.alternatives].flat().filter((it) => typeof it === "string");
}

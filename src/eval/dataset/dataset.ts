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
}

/** An evaluator with arguments that fit it. Skills go by their names in the registry. */
export interface Check {
  evaluator: string;
  args: Record<string, unknown>;
}

/** Something that is accepted, though it may not do what its author thinks. */
export interface Caution extends DatasetProblem {
  kind: "misspelt_tool" | "unknown_tool" | "comment" | "unfilled";
}

/** `path` is within the scratch folder, with forward slashes, and `from` is absolute. A link to a file has a `from` too. */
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
  /** Identifies it from run to run. It is set before any case is left out, since cases with one prompt are numbered. */
  id?: string;
  /** One prompt for each turn of the conversation. */
  turns: string[];
  /** The prompts as the dataset has them, if `turns` adds to them. */
  asWritten?: string[];
  /** True for a trigger query, which only asks whether a skill loads. */
  isTrigger?: boolean;
  /** What to do, if its prompt is still a placeholder. Such a case is not run. */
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
  /** The skill whose folder holds the file, or that the file is about. */
  skill?: string;
  cases: Case[];
  /** What was accepted, though the author should hear of it. */
  warnings: string[];
}

/** The skills that a check names, whether it wants, allows or forbids them. */
export function skillsNamedBy({ args }: Check): string[] {
  return [args.skill_name, args.skill_names, args.alternatives].flat().filter((it) => typeof it === "string");
}

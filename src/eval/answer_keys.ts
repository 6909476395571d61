import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isInside, readText } from "../support/files.ts";
import { realPath } from "../tools/policy/paths.ts";
import type { Withheld } from "../tools/tool.ts";
import { MAX_DATASET_BYTES } from "./dataset/find.ts";
import type { Suite } from "./dataset/load.ts";

const TELLING_KEYS = [
  "inputs",
  "prompt",
  "query",
  "question",
  "expected_\\w+",
  "ground_truth",
  "expectations",
];
/** Long enough to be one dataset's own. */
const [SHORTEST_SIGN, LONGEST_SIGN] = [24, 200];

/** Its rubrics, and its lines that give a prompt or a check. What its fixtures say is no secret. */
function signsOf({ dataset: { file, cases }, evaluators }: Suite): string[] {
  const isTelling = new RegExp(`(^|[-{,]\\s*)"?(${[...TELLING_KEYS, ...evaluators.keys()].join("|")})"?:`);
  const lines = readText(file, MAX_DATASET_BYTES).split(/[\r\n]/).map((line) => line.trim());
  const rubrics = cases.flatMap(({ checks }) => checks.flatMap(({ args }) => args.rubric as string ?? []));
  const given = cases.flatMap((
    { files, setup = [] },
  ) => [...setup, ...files.flatMap((file) => "text" in file ? file.text : [])]).join("\n");
  return [...lines.filter((line) => isTelling.test(line)), ...rubrics].map((sign) =>
    sign.slice(0, LONGEST_SIGN)
  )
    .filter((sign) => sign.length >= SHORTEST_SIGN && !given.includes(sign));
}

/** What would give the answers away: datasets, recordings, logs, and whatever else a skill keeps for its tests. */
export class AnswerKeys implements Withheld {
  #paths?: string[];
  #signs?: string[];

  /** `others` are files or folders, which need not exist yet. */
  constructor(private readonly suites: Suite[], private readonly others: string[]) {}

  get paths(): string[] {
    return this.#paths ??= this.#findPaths();
  }

  coversPath(real: string): boolean {
    return this.paths.some((key) => isInside(key, real));
  }

  coversOutput(text: string): boolean {
    return (this.#signs ??= this.suites.flatMap(signsOf)).some((sign) => text.includes(sign));
  }

  #findPaths(): string[] {
    const skills = [...new Set(this.suites.flatMap(({ catalogue }) => catalogue.registry.skills))]
      .map(({ folder }) => realPath(folder));
    const needed = [...skills, realPath(tmpdir())];
    return [
      ...this.suites.map(({ dataset }) => dataset.file),
      ...skills.flatMap((folder) => [join(folder, "evals"), join(folder, "tests", "evals")]),
      ...this.others,
    ].map((path) => realPath(resolve(path)))
      // A recording in "." must not close the skills, nor the scratch folders.
      .filter((key) => !needed.some((folder) => isInside(key, folder)));
  }
}

import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isInside, readText } from "../support/files.ts";
import { realPath } from "../tools/policy/paths.ts";
import type { Withheld } from "../tools/tool.ts";
import { MAX_DATASET_BYTES } from "./dataset/find.ts";
import type { Suite } from "./dataset/load.ts";

/** A line that gives a prompt or an answer, and is long enough to be this dataset's own. */
const TELLING_LINE =
  /\b(inputs|prompt|query|question|expected_\w+|ground_truth|rubric|[A-Z][a-z]+[A-Z]\w+)"?:/;
const [SHORTEST_SIGN, LONGEST_SIGN] = [24, 200];

/** What would give the answers away: datasets, recordings, logs, and whatever else a skill keeps for its tests. */
export class AnswerKeys implements Withheld {
  #paths?: string[];
  #signs?: string[];

  /** `others` are files or folders, which need not exist yet. */
  constructor(private readonly suites: Suite[], private readonly others: string[]) {}

  coversPath(real: string): boolean {
    return (this.#paths ??= this.#findPaths()).some((key) => isInside(key, real));
  }

  coversOutput(text: string): boolean {
    this.#signs ??= this.suites.flatMap(({ dataset }) =>
      readText(dataset.file, MAX_DATASET_BYTES).split(/[\r\n]/)
    )
      .map((line) => line.trim().slice(0, LONGEST_SIGN))
      .filter((line) => line.length >= SHORTEST_SIGN && TELLING_LINE.test(line));
    return this.#signs.some((sign) => text.includes(sign));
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

import { tmpdir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { MAX_DATASET_BYTES, testsOf } from "../../project/dataset_files.ts";
import { isInside, readText } from "../../support/files.ts";
import { realPath } from "../../support/paths.ts";
import type { Withheld } from "../../tools/tool.ts";
import { sourcesOf, writtenIn } from "../dataset/dataset.ts";
import type { Suite } from "../dataset/load.ts";

/** The keys that give a prompt or an answer, apart from the names of evaluators. */
const REVEALING_KEYS =
  /inputs?|prompt|query|question|goal|knows|answers|hidden_files|expected_\w+|ground_truth|expectations|assertions|evaluation_criteria|must_not|pattern|\w*contains|regex_\w+/;
/** A shorter text could turn up outside the dataset by chance. */
const SHORTEST_SIGN = 24;
const LONGEST_SIGN = 200;
/** A line that has to match whole, with its indent, may be shorter. */
const SHORTEST_LINE = 12;
/** Code in a prompt, and a schema, have lines that any other file may have too. */
const HOLDS_COMMON_LINES = /\b(inputs?|prompt|query|question|MatchesJsonSchema)"?:/;
/** What `grep` or `cat -n` puts before a line of a file. */
const LINE_PREFIX = /^(?:(.{1,500}?\.\w+)(?::\d+:|-\d+-|:)|\d+:| *\d+\t)/;

interface Signs {
  /** Any of these in an output shows that a dataset was read. */
  texts: string[];
  /** These count only as whole lines with their indent, since a skill's own files may hold the same words. */
  lines: Set<string>;
}

/** Adds a dataset's rubrics, its lines that give a prompt or a check, and the lines under those. Text that its fixtures and mocks hold is left out. */
function addSigns(into: Signs, { dataset, dataset: { cases }, evaluators }: Suite): Signs {
  const keys = [REVEALING_KEYS.source, ...evaluators.keys()].join("|");
  const revealingKey = new RegExp(`(^|[-{,]\\s*)"?(${keys})"?:`);
  const texts = cases.flatMap(({ checks }) => checks.flatMap(({ args }) => args.rubric as string ?? []));
  const lines: string[] = [];
  let keyColumn = Infinity;
  const written = writtenIn(dataset).map((path) => readText(path, MAX_DATASET_BYTES)).join("\n");
  for (const line of written.split(/[\r\n]/).filter((line) => line.trim())) {
    // YAML lets a list start in the column of its key.
    const isUnder = line.search(/[^\s-]/) > keyColumn;
    const hasKey = revealingKey.test(line.trim());
    if (hasKey) texts.push(line.trim());
    if (!isUnder) keyColumn = hasKey && !HOLDS_COMMON_LINES.test(line) ? line.search(/[^\s-]/) : Infinity;
    if ((hasKey || isUnder) && /^\s/.test(line)) lines.push(line.trimEnd());
  }
  const files = cases.flatMap(({ files }) => files.flatMap((file) => "text" in file ? file.text : []));
  const mocked = cases.flatMap(({ commands = [], mcp = [] }) => [
    ...commands.flatMap(({ stdout, stderr }) => [stdout, stderr]),
    ...mcp.map(({ result }) => result),
  ]);
  const given = [...cases.flatMap(({ setup = [] }) => setup), ...files, ...mocked].join("\n");
  for (const sign of texts.map((text) => text.slice(0, LONGEST_SIGN))) {
    if (sign.length >= SHORTEST_SIGN && !given.includes(sign)) into.texts.push(sign);
  }
  for (const line of lines) {
    if (line.trim().length >= SHORTEST_LINE && !given.includes(line)) into.lines.add(line);
  }
  return into;
}

/** What would give the answers away: datasets, hidden files, recordings, logs, and whatever else a skill keeps for its tests. */
export class AnswerKeys implements Withheld {
  #paths?: string[];
  #signs?: Signs;

  /** `others` are files or folders, which need not exist yet. */
  constructor(private readonly suites: Suite[], private readonly others: string[]) {}

  get paths(): string[] {
    return this.#paths ??= this.#findPaths();
  }

  coversPath(real: string): boolean {
    return this.paths.some((key) => isInside(key, real));
  }

  coversOutput(text: string): boolean {
    const { texts, lines } = this.#signs ??= this.suites.reduce(addSigns, { texts: [], lines: new Set() });
    const files = new Set<string>();
    for (const line of text.split("\n")) {
      const [prefix = "", file] = LINE_PREFIX.exec(line) ?? [];
      if (lines.has(line.trimEnd()) || lines.has(line.slice(prefix.length).trimEnd())) return true;
      // A relative path may be that of a file in the scratch folder.
      if (file && isAbsolute(file)) files.add(file);
    }
    return [...files].some((file) => this.coversPath(file)) || texts.some((sign) => text.includes(sign));
  }

  #findPaths(): string[] {
    const skills = [...new Set(this.suites.flatMap(({ catalogue }) => catalogue.registry.skills))]
      .map(({ folder }) => realPath(folder));
    const needed = [...skills, realPath(tmpdir())];
    const datasets = this.suites.flatMap(({ dataset }) => writtenIn(dataset));
    const cases = this.suites.flatMap(({ dataset }) => dataset.cases);
    const hidden = new Set(cases.flatMap(({ hiddenFiles }) => sourcesOf(hiddenFiles)));
    return [...datasets, ...hidden, ...skills.flatMap(testsOf), ...this.others]
      .map((path) => realPath(resolve(path)))
      // A recording in "." must not block access to the skills or the scratch folders.
      .filter((key) => !needed.some((folder) => isInside(key, folder)));
  }
}

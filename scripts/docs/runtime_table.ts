import { type Quirk, QUIRKS } from "../../src/runtimes/quirks.ts";
import { type KnownRuntime, reads, RUNTIMES } from "../../src/runtimes/table.ts";
import { page, table } from "./markdown.ts";

const MEASURED = Object.values(RUNTIMES).filter(({ version }) => version !== null);
const UNMEASURED = Object.values(RUNTIMES).filter(({ version }) => version === null);

const code = (words: string[]): string => words.map((word) => `\`${word}\``).join(", ");
const grouped = (count: number): string => count.toLocaleString("en-US");

function byRuntime(corner: string, rows: [label: string, cell: (facts: KnownRuntime) => string][]): string {
  const headings = [corner, ...MEASURED.map(({ title }) => title)];
  return table(headings, rows.map(([label, cell]) => [label, ...MEASURED.map(cell)]));
}

/** The text of docs/runtime-table.md. */
export function renderRuntimeTable(): string {
  const { skills, each } = MEASURED[0]!.list!;
  const keys = [...new Set(MEASURED.flatMap(({ listingKeys, keys = [] }) => [...listingKeys, ...keys]))];
  const tried = MEASURED.flatMap(({ listingKeys }) => listingKeys);
  return page(
    "The table of runtimes",
    "These are the facts that `validate --target` uses. " +
      "`deno task runtimes measure` starts each runtime with its default settings against a scripted server, and reads " +
      "from its first request what it listed. [Runtimes](runtimes.md) says how to test a skill in them.",
    byRuntime("", [
      ["Package", ({ npm }) => code([npm!])],
      ["Version", ({ version }) => version!],
      ["Measured on", ({ date }) => date!],
      ["A project's skills are in", ({ folders }) => code(folders)],
      [
        "Lists descriptions",
        ({ namesOnly }) => namesOnly ? "no; see below" : "yes",
      ],
      ["Cuts a description to", ({ description }) => description ? grouped(description) : "no cut seen"],
      [`Of ${skills} skills, it names`, ({ list }) => `${list!.named}`],
      [`Of their descriptions, at ${each} characters, it shows whole`, ({ list }) => `${list!.whole}`],
      [
        "Characters that fit its list",
        ({ budget, model }) => budget ? `${grouped(budget)}, on ${model}` : "no limit seen",
      ],
      ["Replaces `$1` in a body", ({ fillsArguments }) => fillsArguments ? "yes" : "not seen"],
    ]),
    "Codex lists descriptions only with its feature `omit_skill_descriptions` switched off. The rest of its column was " +
      "measured that way.",
    ...UNMEASURED.map(({ title, skillsFolder }) =>
      `${title} has not been measured. Its skills are in ${code([skillsFolder])}.`
    ),
    "## Odd skills",
    "An empty cell means that it was listed as usual. Each row is one sample: a runtime may repair one mistake in " +
      "the YAML and not another. By its source, pi also skips what a `.gitignore` in the skills folder names, which " +
      "`validate` does not check.",
    byRuntime(
      "A skill with",
      (Object.keys(QUIRKS) as Quirk[]).map((quirk) => [
        QUIRKS[quirk][0],
        ({ drops, hidesDescription }) =>
          drops.includes(quirk) ? "**left out**" : hidesDescription.includes(quirk) ? "no description" : "",
      ]),
    ),
    "## Keys and files",
    "These are from each runtime's docs or source, and were not measured: the rows marked †, the values of Claude " +
      "Code's keys, its placeholders other than `$1`, the shape of `agents/openai.yaml`, and all that " +
      "`--target claude-api` refuses.",
    byRuntime(
      "Reads",
      keys.map((
        key,
      ) => [code([key]) + (tried.includes(key) ? "" : " †"), (facts) => reads(facts, key) ? "yes" : ""]),
    ),
  );
}

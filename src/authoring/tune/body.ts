/** How a skill's instructions are tuned: what the writer is shown, and what turns its edits down. */
import { basename } from "node:path";
import { Type } from "@sinclair/typebox";
import { mean } from "../../eval/summary/statistics.ts";
import { fileHasher, hashOf, hashOfInputs } from "../../eval/trial/hash.ts";
import { promptOf } from "../../eval/trial/identity.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { CLOSED } from "../../support/json_schema.ts";
import { counted, listed } from "../../support/numbers.ts";
import { oneLine } from "../../support/terminal_text.ts";
import { commandsOnLoad } from "../../validate/audit/auto_runs.ts";
import { type FiledCase, readSkillText } from "../skill.ts";
import type { Result, SkillTester } from "../tester.ts";
import { bullets, type Writer } from "../writer.ts";
import { applyEdits, copiedWords, MOST_EDITS } from "./edits.ts";
import { type Query, split } from "./queries.ts";
import { type Candidate, type Method, newFinding, type Rejection, type Version } from "./search.ts";
import { FEWEST_CASES, type Outcome } from "./verdict.ts";

/** How many failures the writer is shown, and how much of each message in them. */
const SHOWN = { small: { failures: 4, characters: 400 }, large: { failures: 10, characters: 2_000 } };
const MOST_ENTRIES_SHOWN = 12;

/** Cases with the same input count once, or the writer would have seen a held-out one. */
function distinctOf(tasks: Query[]): Query[] {
  const hashOfFile = fileHasher();
  return [...new Map(tasks.map((task) => [hashOfInputs(task.testCase, hashOfFile), task])).values()];
}

export function tasksToTune(cases: FiledCase[], skill: string): Query[] {
  const tasks = cases.map((item): Query => ({ ...item, label: "task", prompt: promptOf(item.testCase) }));
  const distinct = distinctOf(tasks);
  const lacking = FEWEST_CASES - distinct.length;
  if (lacking <= 0) return tasks;
  throw new InputError(
    `${skill} has too few cases to tell a gain from noise: ${distinct.length} that check its work. Tuning ` +
      `needs at least ${FEWEST_CASES}, so ${lacking} more, and works far better with 40. ` +
      '"agent skills draft" writes them.',
  );
}

/** The text of SKILL.md now, and with other instructions in place of `original`. */
export function withBody(skill: Skill, original: string, text: string): { before: string; after: string } {
  const { head, body } = readSkillText(skill);
  if (body === original) return { before: head + body, after: head + text };
  throw new InputError(
    `The instructions in ${displayPath(skill.file)} were edited meanwhile. Run this again.`,
  );
}

export function bodyMethod(
  skill: Skill,
  tasks: Query[],
  tester: SkillTester,
  writer: Writer,
  repeat?: number,
): Method {
  const splits = split(distinctOf(tasks));
  const searchedOn = [...splits.choose, ...splits.propose];
  const { head, body } = readSkillText(skill);
  const original = versionWith(body);

  function versionWith(text: string): Version {
    return { ...tester.copyWith({ [basename(skill.file)]: head + text }), text };
  }

  async function test(version: Version, queries: Query[], round = 0): Promise<Outcome[]> {
    return (await tester.run(version, queries, { repeat, round })).map((results, at) => {
      const scores = results.flatMap(({ status }) => status === "skipped" ? [] : Number(status === "pass"));
      return { query: queries[at]!, right: scores.length > 0 ? mean(scores) : undefined };
    });
  }

  /** A case that seems broken runs once more on each side, so that one stray result does not decide. */
  async function findBreaks(
    version: Version,
    earlier: Version,
    queries: Query[],
  ): Promise<Rejection | undefined> {
    for (const round of [0, 1]) {
      const passing = (await test(earlier, queries, round)).filter(mostlyPasses);
      const now = await test(version, passing.map(({ query }) => query), round);
      queries = now.filter((outcome) => !mostlyPasses(outcome)).map(({ query }) => query);
    }
    if (queries.length === 0) return undefined;
    const names = listed(queries.map(({ testCase }) => testCase.name));
    return {
      fate: "breaks_cases",
      reason: `It breaks ${counted(queries.length, "case")} that passed: ${names}.`,
    };
  }

  const propose: Method["propose"] = async (best, earlier) => {
    const results = (await tester.run(best, splits.propose, { repeat })).flatMap((runs) =>
      runs.find((run) => run.status === "fail" && tester.mayHaveLoaded(run)) ?? []
    );
    if (results.length === 0) return undefined;
    const edits = await askForEdits(writer, best.text, results, earlier);
    if (!edits) return { fate: "unusable" };
    const edited = applyEdits(best.text, edits);
    if ("problem" in edited) return { edits, fate: "invalid", reason: edited.problem };
    const copied = copiedWords(head + body, head + edited.text, tasks.map(({ testCase }) => testCase));
    if (copied === undefined) return { edits, text: edited.text };
    return {
      edits,
      fate: "copies_checks",
      reason: `It copies ${JSON.stringify(copied)} from a case's checks.`,
    };
  };

  return {
    splits,
    original,
    prefersShorter: true,
    versionWith,
    test,
    propose,
    async whyInvalid(version) {
      const [before, after] = [body, version.text].map((text) =>
        hashOf(commandsOnLoad(text, 0).map(({ runs }) => runs))
      );
      if (before !== after) return "It changes a command that runs when the skill loads.";
      return await newFinding([original, version], { audit: true });
    },
    findHarm: (version, best) => findBreaks(version, best, searchedOn),
    findLateHarm: (winner) =>
      findBreaks(winner, original, tasks.filter((task) => !searchedOn.includes(task))),
  };
}

function mostlyPasses({ right = 0 }: Outcome): boolean {
  return right > 0.5;
}

/** A small model quotes the tests in place of the instructions, so it has to choose one of their sentences. */
function proposalSchema(body: string, isSmall: boolean) {
  const unwrapped = body.replace(/\r?\n[ \t]*(?=\p{Ll})/gu, " ");
  const segments = [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(unwrapped)];
  const sentences = segments.map(({ segment }) => segment.trim()).filter((text) => !text.startsWith("#"));
  const find = Type.String(isSmall ? { enum: [...new Set([...sentences, ""])] } : {});
  const edit = Type.Object({ reason: Type.String(), find, replace: Type.String() }, CLOSED);
  return Type.Object({ edits: Type.Array(edit) }, CLOSED);
}

async function askForEdits(writer: Writer, body: string, failures: Result[], earlier: Candidate[]) {
  const isSmall = await writer.isSmall();
  const shown = SHOWN[isSmall ? "small" : "large"];
  // A small model repeats the edits that it is told did not work.
  const rejected = earlier.filter(({ fate }) => !isSmall && fate !== "leads").flatMap((
    { edits = [], fate },
  ) =>
    // The exact cause of a rejection may name a case that the writer must not see.
    edits.map(({ replace }) =>
      `${JSON.stringify(oneLine(replace, shown.characters))} (${WHY_REJECTED[fate] ?? "no better"})`
    )
  );
  const reply = await writer.ask(
    proposalSchema(body, isSmall),
    `<instructions>\n${body.trim()}\n</instructions>`,
    "An assistant followed these instructions, and failed these tests:",
    ...failures.slice(0, shown.failures).map((failure) => transcriptOf(failure, shown.characters)),
    rejected.length > 0 ? `These edits were tried, and did not work:\n${bullets(rejected)}` : "",
    `Find what the failures have in common, and the rule that is missing, vague or wrong. Make 1 to ${MOST_EDITS} ` +
      `small edits to the instructions, in their language, so that the assistant gets other such requests right too. ` +
      `Never copy an expected answer or the words of a test.
- "reason": how the answers differ from what the tests expect.
- "find": the sentence to replace, copied exactly from the instructions, or "" to add one at the end.
- "replace": the new sentence, which states the general rule exactly.`,
    `Reply as {"edits": [{"reason": "…", "find": "…", "replace": "…"}]}.`,
  );
  return reply?.edits;
}

const WHY_REJECTED: Partial<Record<Candidate["fate"], string>> = {
  invalid: "it could not be applied",
  copies_checks: "it copied from a test",
  breaks_cases: "it broke another test",
};

function transcriptOf({ transcript, checks }: Result, characters: number): string {
  const entries = transcript.filter(({ kind }) => kind !== "skill" && kind !== "notice");
  // The request and the ending tell the most.
  const lines = entries.toSpliced(1, Math.max(0, entries.length - MOST_ENTRIES_SHOWN))
    .map(({ kind, name, text }) =>
      `${[kind, name ?? []].flat().join(" ")}: ${JSON.stringify(text.slice(0, characters).toWellFormed())}`
    );
  const failed = checks.filter(({ status }) => status === "fail").map(({ reason }) =>
    oneLine(reason, characters)
  );
  return [...lines, `Failed, because ${failed.join("; ")}`].join("\n");
}

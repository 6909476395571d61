// The input of the judge's benchmark: answers with the verdict that they should get.
import { type Static, Type } from "@sinclair/typebox";
import { hashOf } from "../../src/eval/trial/hash.ts";
import { readText } from "../../src/support/files.ts";
import { MAX_FILE_BYTES, readLines } from "./labelled_queries.ts";

const TEXT = Type.String();
const Labelled = Type.Object({
  id: Type.Optional(TEXT),
  input: Type.Optional(TEXT),
  rubric: TEXT,
  expected: Type.Optional(TEXT),
  answer: TEXT,
  pass: Type.Boolean(),
});
export type Labelled = Static<typeof Labelled>;

const QA_EVAL_SYSTEMS = ["fid", "gpt35", "chatgpt", "gpt4", "newbing"];
const QA_EVAL_RUBRIC = "Gives the expected answer to the question. If several are listed, any one will do.";

/** Reads our JSONL, or a `.json` file of wangcunxiang/QA-Eval. */
export function readAnswers(file: string): Labelled[] {
  if (!file.endsWith(".json")) return readLines(file, Labelled);
  const rows: Record<string, unknown>[] = JSON.parse(readText(file, MAX_FILE_BYTES));
  return rows.filter(({ improper }) => !improper).flatMap((row) =>
    QA_EVAL_SYSTEMS.flatMap((system) => {
      const [answer, pass] = [row[`answer_${system}`], row[`judge_${system}`]];
      if (typeof answer !== "string" || typeof pass !== "boolean") return [];
      const expected = String(row.golden_answer).split("/").join(" / ");
      return { input: String(row.question), rubric: QA_EVAL_RUBRIC, expected, answer: answer.trim(), pass };
    })
  );
}

/** The parts are split by question, so that no question that was tuned on is reported. */
export function partOf({ input, rubric }: Labelled): "tuning" | "report" {
  return hashOf([input, rubric]).charCodeAt(0) % 2 === 0 ? "tuning" : "report";
}

/** As many right answers as wrong ones. They are drawn by their hashes, so every run draws the same. */
export function balancedSample(answers: Labelled[], size: number): Labelled[] {
  const shuffled = answers.map((answer) => ({ answer, key: hashOf(answer) }))
    .sort((a, b) => a.key < b.key ? -1 : 1).map(({ answer }) => answer);
  return [true, false].flatMap((label) => shuffled.filter(({ pass }) => pass === label).slice(0, size / 2));
}

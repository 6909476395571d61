/** Writes drafted cases as a dataset that is easy to review. */
import { Document, isSeq, visit, type YAMLMap, type YAMLSeq } from "yaml";
import type { Voice } from "./ask.ts";

export interface Query {
  prompt: string;
  voice: Voice;
  /** For a near miss, the skill that it was written for. */
  neighbour?: string;
}

export interface Cases {
  triggers: Query[];
  nearMisses: Query[];
  tasks: { prompt: string; rubric: string; terms: string[] }[];
}

/** The YAML of a dataset. Its name includes the file's `stem`, so that two drafts get different names. */
export function datasetText(cases: Cases, skill: string, stem: string, model: string): string {
  const queries = (kind: string, check: string, list: Query[]) =>
    list.map(({ prompt, voice, neighbour }, index) => ({
      name: `${kind}_${index + 1}`,
      inputs: prompt,
      selection_only: true,
      metadata: { kind, voice, neighbour },
      evaluators: [{ [check]: skill }],
    }));
  const nearMisses = queries("near_miss", "SkillNotLoaded", cases.nearMisses);
  const tasks = cases.tasks.map(({ prompt, rubric, terms }, index) => ({
    name: `task_${index + 1}`,
    inputs: prompt,
    metadata: { kind: "task" },
    evaluators: [
      { SkillWasLoaded: skill },
      ...terms.map((term) => ({ ResponseContains: term })),
      ...rubric ? [{ LLMJudge: { rubric, include_input: true, include_files: true } }] : [],
    ],
  }));
  const sections: Record<string, unknown[]> = {
    "Requests that should load the skill.": queries("trigger", "SkillWasLoaded", cases.triggers),
    "Requests that should not. Delete any that the skill does suit.": nearMisses,
    "Whole tasks. Would every right answer pass these checks, and a wrong one fail?": tasks,
  };
  // Version 1.1 puts quotes wherever an older reader would see a number, a date or "no".
  const document = new Document({ name: `${skill}-${stem}`, cases: Object.values(sections).flat() }, {
    version: "1.1",
  });
  document.commentBefore = ` Model-written and model-labelled, by ${model.replace(/\s+/g, " ")}. It wants ` +
    "your review:\n correct or delete what is wrong, and add requests that real users have made.";
  const { items } = document.get("cases") as YAMLSeq<YAMLMap>;
  let start = 0;
  for (const [comment, { length }] of Object.entries(sections)) {
    if (length > 0) Object.assign(items[start]!, { commentBefore: ` ${comment}`, spaceBefore: start > 0 });
    start += length;
  }
  visit(document, {
    Pair(_, { key, value }) {
      const isShort = String(key) === "metadata" ||
        (isSeq(value) && String(key) === "evaluators" && value.items.length === 1);
      if (isShort) (value as YAMLMap).flow = true;
    },
  });
  return document.toString({ lineWidth: 0, directives: false });
}

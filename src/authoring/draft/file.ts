/** Writes drafted cases as a dataset that is easy to review. */
import { Document, isSeq, visit, type YAMLMap, type YAMLSeq } from "yaml";
import type { Voice } from "./ask.ts";

export interface Query {
  prompt: string;
  voice: Voice;
  /** For a near miss, the skill that it was written for. */
  neighbour?: string;
}

export interface DraftedTask {
  prompt: string;
  /** The text of each file that it starts with. */
  files: Record<string, string>;
  /** As a dataset has them. */
  checks: Record<string, unknown>[];
  /** The title of the part of the skill that it was written for. */
  part: string;
  /** Whether it passed with the skill. If not, either the skill or the check is wrong. */
  passes?: boolean;
}

export interface Cases {
  triggers: Query[];
  nearMisses: Query[];
  tasks: DraftedTask[];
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
  const tasks = cases.tasks.map(({ prompt, files, checks, part, passes }, index) => ({
    name: `task_${index + 1}`,
    inputs: prompt,
    files: Object.keys(files).length > 0 ? files : undefined,
    metadata: { kind: "task", part, passed_with_skill: passes },
    evaluators: [{ SkillWasLoaded: skill }, ...checks],
  }));
  const sections: Record<string, unknown[]> = {
    "Requests that should load the skill.": queries("trigger", "SkillWasLoaded", cases.triggers),
    "Requests that should not. Delete any that the skill does suit.": nearMisses,
    "Tasks that failed without the skill. Where one failed with it too, correct the skill or the check.":
      tasks,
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

import { lstatSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { type Draft, draftCases } from "../../authoring/draft/draft.ts";
import { datasetText } from "../../authoring/draft/file.ts";
import { OverBudget, Writer } from "../../authoring/writer.ts";
import { Budget } from "../../eval/limits.ts";
import { ModelError } from "../../model/model.ts";
import { createModel } from "../../model/provider.ts";
import { stemOf } from "../../project/dataset_files.ts";
import { findEmbedder, requireProvider } from "../../project/model.ts";
import { catalogueOf } from "../../routing/catalogue.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath } from "../../support/files.ts";
import { counted, listed } from "../../support/numbers.ts";
import { plain } from "../../support/terminal_text.ts";
import { WHY_STOPPED } from "../eval/progress.ts";
import { EXIT } from "../exit_codes.ts";
import { watchInterrupt } from "../interrupt.ts";
import { print, remark, stderrStyle, warn } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { type AuthoringFlags, datasetsOf, openSkill, requireWritable } from "./shared.ts";

interface DraftFlags extends AuthoringFlags {
  output?: string;
  queries: number;
  tasks: number;
}

export async function draftCommand(name: string, flags: DraftFlags): Promise<number> {
  const settings = loadSettings(flags);
  const { skill, registry } = openSkill(name, settings, flags);
  if (flags.output === undefined) requireWritable(skill, "Name a file for the dataset with --output.");
  const file = resolve(flags.output ?? join(skill.folder, "evals", "drafted.yaml"));
  checkOutput(file);
  const model = createModel(await requireProvider(settings));
  const routing = { embedder: await findEmbedder(settings), cacheFolder: join(settings.agentHome, "cache") };
  using interrupt = watchInterrupt();
  const draft = await draftCases({
    skill,
    catalogue: catalogueOf(registry, routing),
    writer: new Writer(model, new Budget(flags.maxCost, flags.price), interrupt.signal),
    queries: flags.queries,
    tasks: flags.tasks,
    existing: datasetsOf([skill.folder], registry).flatMap(({ cases }) =>
      cases.flatMap(({ turns }) => turns)
    ),
    onProgress: (draft) => remark(stderrStyle.dim(`So far: ${contentsOf(draft)}`)),
  });

  // Whatever cut the work short, what has been paid for is kept.
  const { triggers, nearMisses, tasks, failure } = draft;
  if (triggers.length > 0) {
    save(file, datasetText(draft, skill.name, stemOf(file), model.name));
    print(plain(displayPath(file)));
    remark(`Wrote ${contentsOf(draft)}.${droppedOf(draft)}`);
  }
  if (interrupt.signal.aborted) return EXIT.interrupted;
  if (failure instanceof OverBudget) {
    warn(WHY_STOPPED[failure.why]);
    return EXIT.findings;
  }
  if (failure) throw failure;
  if (triggers.length === 0) {
    throw new ModelError(
      "bad_reply",
      `${model.name} wrote no usable request.${droppedOf(draft)} Try another model.`,
    );
  }
  if (triggers.length + nearMisses.length < flags.queries || tasks.length < flags.tasks) {
    warn(
      `That is short of ${flags.queries} queries and ${
        counted(flags.tasks, "task")
      }: the model ran out of new ones.`,
    );
  }
  remark(
    plain(
      `A model wrote and labelled them, so read them first. Then run "agent eval --skill ${skill.name}".`,
    ),
  );
  return EXIT.ok;
}

function checkOutput(file: string): void {
  if (![".yaml", ".yml"].includes(extname(file).toLowerCase())) {
    throw new InputError(
      `The dataset is YAML, and ${displayPath(file)} is not. Give --output a name in .yaml.`,
    );
  }
  if (lstatSync(file, { throwIfNoEntry: false })) {
    throw new InputError(
      `${displayPath(file)} already exists. Delete it, or name another file with --output.`,
    );
  }
}

function save(file: string, text: string): void {
  try {
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeTextFileSync(file, text, { createNew: true });
  } catch (error) {
    print(plain(text));
    throw new InputError(
      `${displayPath(file)} could not be created, so the dataset is printed: ${messageOf(error)}`,
    );
  }
}

function contentsOf({ triggers, nearMisses, tasks }: Draft): string {
  const misses = `${nearMisses.length} near miss${nearMisses.length === 1 ? "" : "es"}`;
  return listed([counted(triggers.length, "trigger"), misses, counted(tasks.length, "task")]);
}

function droppedOf({ dropped: { names_skill, repeats, vacuous } }: Draft): string {
  const reasons = { "named a skill": names_skill, "repeated another": repeats, "tested nothing": vacuous };
  const parts = Object.entries(reasons).flatMap(([why, count]) => count > 0 ? `${count} that ${why}` : []);
  return parts.length > 0 ? ` Dropped ${listed(parts)}.` : "";
}

/** Imports a waza suite: an eval.yaml with shared graders, and the task files that it lists. */
import { globSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { resolveSkill } from "../checks.ts";
import { conform, Prompt } from "../conform.ts";
import type { CaseFile } from "../dataset.ts";
import { readFiles } from "../fixtures.ts";
import { claimName, type ReadContext, type Source } from "../source.ts";
import { openPart, otherKeys, readGrader, skipIfRefused } from "./imported.ts";
import { counterpartsOf, Grader, Settings } from "./waza_graders.ts";

const Text = Type.String();
const Suite = Type.Partial(Type.Object({
  name: Text,
  skill: Text,
  config: Type.Partial(Type.Object({ mcp_servers: Type.Unknown() })),
  graders: Type.Array(Grader),
  tasks: Type.Array(Type.Unknown()),
}));
const Inputs = Type.Object({
  prompt: Prompt,
  follow_up_prompts: Type.Optional(Type.Array(Prompt)),
  files: Type.Optional(Type.Array(Type.Object({ path: Text, content: Type.Optional(Text) }))),
  context: Type.Optional(Type.Record(Text, Type.Unknown())),
  environment: Type.Optional(Type.Record(Text, Text)),
});
const Task = Type.Object({
  id: Type.Optional(Text),
  name: Type.Optional(Text),
  tags: Type.Optional(Type.Unknown()),
  enabled: Type.Optional(Type.Boolean()),
  context_dir: Type.Optional(Text),
  inputs: Inputs,
  expected: Type.Optional(Settings),
  graders: Type.Optional(Type.Array(Grader)),
});

/** These only label, or set what our flags set. Every case has to pass, so `metrics` make no difference. */
const IGNORED = [
  "description",
  "scenario",
  "version",
  "schemaVersion",
  "metrics",
  "baseline",
  "timeout_seconds",
];

function taskFiles(context: ReadContext, listed: unknown[]): Source[] {
  const { source } = context;
  return listed.flatMap((item, index) => {
    const path = ["tasks", index];
    if (typeof item !== "string") {
      source.reportUnsupported(path, "A task within eval.yaml cannot be read.", "Give it a file of its own.");
      return [];
    }
    const files = globSync(item, { cwd: dirname(source.file) }).sort();
    if (files.length === 0) {
      source.report(path, `No file matches "${item}".`, "Give a path from this folder.");
    }
    return files.flatMap((file) => openPart(context, resolve(dirname(source.file), file)) ?? [])
      .filter((part) => part.value !== undefined);
  });
}

function filesOf(
  context: ReadContext,
  { inputs, context_dir = "fixtures" }: Static<typeof Task>,
): CaseFile[] {
  const entries = (inputs.files ?? []).map((
    { path, content },
  ) => [path, content ?? { from: join(context_dir, path) }]);
  return readFiles(context, Object.fromEntries(entries), []);
}

export function readWaza(context: ReadContext): void {
  const { source, dataset } = context;
  const suite = conform(source, Suite, source.value, []);
  if (!suite) return;
  dataset.name = suite.name ?? dataset.name;
  const { skill = dataset.skill } = suite;
  const shared = [
    // A suite may be about a custom agent, which we cannot run.
    ...skipIfRefused(
      context,
      "skill",
      () => dataset.skill = skill && resolveSkill(context, skill, ["skill"]),
    ),
    ...readGrader(context, "", [
      ...otherKeys(suite, Suite, IGNORED),
      ...suite.config?.mcp_servers ? ["mcp_servers"] : [],
    ]),
  ];
  if (!suite.tasks) {
    return source.reportUnsupported(
      [],
      "Tasks from a table cannot be read.",
      'List their files under "tasks".',
    );
  }
  for (const part of taskFiles(context, suite.tasks)) {
    const task = conform(part, Task, part.value, []);
    if (task?.enabled === false) {
      dataset.warnings.push(`${task.id ?? part.file} is not enabled, and is left out.`);
    }
    if (!task || task.enabled === false) continue;
    const name = task.id ?? task.name ?? `case-${dataset.cases.length + 1}`;
    claimName({ ...context, source: part }, name, [], "id");
    const { inputs, tags } = task;
    let files: CaseFile[] = [];
    const lacksFiles = skipIfRefused(context, "files", () => files = filesOf(context, task));
    const graders = [{ config: task.expected }, ...task.graders ?? [], ...suite.graders ?? []];
    dataset.cases.push({
      name,
      turns: [task.inputs.prompt, ...task.inputs.follow_up_prompts ?? []],
      metadata: { ...inputs.context, tags },
      files,
      sources: [part.file, ...context.fixtures.splice(0)],
      env: task.inputs.environment ?? {},
      checks: [
        ...graders.flatMap((one: Grader) =>
          readGrader(context, one.name ?? "", counterpartsOf(one, dataset.skill))
        ),
        ...readGrader(context, "", [...otherKeys(task, Task, IGNORED), ...otherKeys(inputs, Inputs)]),
        ...lacksFiles,
        ...shared,
      ],
    });
  }
}

/** Imports one case of `claude plugin eval`: a folder with a case.yaml, a prompt.md or both, and its graders. */
import { basename, dirname, join } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { isInside, statOrNothing, textOrNothing } from "../../../support/files.ts";
import { LIMITS } from "../../../support/limits.ts";
import { compile, patternProblem } from "../../../support/pattern.ts";
import { shellWord } from "../../../support/text.ts";
import { withinTime } from "../../../support/time.ts";
import { sortedEntries } from "../../../support/walk.ts";
import { pathMatcher } from "../../workspace/paths.ts";
import { conform } from "../conform.ts";
import type { CaseFile } from "../dataset.ts";
import { readFiles } from "../fixtures.ts";
import type { ReadContext } from "../source.ts";
import {
  check,
  type Counterpart,
  openPart,
  otherKeys,
  patternArgs,
  readGrader,
  toolCheck,
} from "./imported.ts";

const Text = Type.String();
/** The last message, the trace, the list of created files, or one file. */
const Target = Type.Union([Text, Type.Object({ path: Text })]);
const Grader = Type.Partial(Type.Object({
  type: Text,
  name: Text,
  pattern: Text,
  flags: Text,
  match: Text,
  target: Target,
  tool: Text,
  input_match: Text,
  min: Type.Integer(),
  max: Type.Integer(),
  path: Text,
  exists: Type.Boolean(),
  criteria: Text,
  focus: Target,
}));
type Grader = Static<typeof Grader>;

const Context = Type.Partial(Type.Object({ add_dirs: Type.Array(Text), scaffold_script: Text }));
const Execution = Type.Partial(Type.Object({ prompt: Text, env: Type.Record(Text, Text) }));
/** A case.yaml has `env` under `execution`, and the front matter of a prompt.md has it at the top. */
const Settings = Type.Partial(Type.Object({
  name: Text,
  tags: Type.Unknown(),
  env: Execution.properties.env,
  context: Context,
  execution: Execution,
  graders: Type.Array(Grader),
}));

const TYPES = ["regex", "tool_used", "llm", "file_exists"];
const NOTES = ["schema_version", "description", "expected_outcome", "plugins", "weight", "arm"];
const SET_BY_FLAGS = ["runs", "model", "max_turns", "timeout_seconds", "allowed_tools"];

function regex(
  { pattern = "", flags = "", match = "contains", target = "last_message" }: Grader,
): Counterpart {
  if (!["contains", "not_contains"].includes(match)) return `match: ${match}`;
  const args = patternArgs(pattern, flags, match === "not_contains");
  if (typeof target === "object") return check("FileMatches", { path: target.path, ...args });
  return target === "last_message" ? check("ResponseMatches", args) : `target: ${target}`;
}

/** The skills are known here, so a pattern for the Skill tool's input becomes the names that it matches. */
function skillUsed({ registry, home }: ReadContext, pattern: string, isWanted: boolean): Counterpart[] {
  const fits = (skill: string): boolean => compile(pattern, true).test(JSON.stringify({ skill }));
  const own = registry.skills.filter(({ folder }) => isInside(home, folder)).map(({ name }) => name);
  const names = patternProblem(pattern) ? [] : withinTime(
    `The pattern /${pattern}/`,
    () => own.filter((name) => fits(name) || fits(`${basename(home)}:${name}`)),
  );
  const [skill_name, ...alternatives] = names;
  if (skill_name === undefined) return [`a skill that matches /${pattern}/`];
  return isWanted
    ? [check("SkillWasLoaded", { skill_name, alternatives })]
    : names.map((skill_name) => check("SkillNotLoaded", { skill_name }));
}

function toolUsed(context: ReadContext, { tool = "", input_match, min = 1, max }: Grader): Counterpart[] {
  const isWanted = max !== 0;
  if (isWanted && (min !== 1 || max !== undefined)) return ["a count of calls"];
  return tool === "Skill"
    ? skillUsed(context, input_match ?? ".", isWanted)
    : [toolCheck(tool, isWanted, input_match)];
}

function llm({ criteria: rubric, focus = "last_message" }: Grader): Counterpart {
  if (typeof focus === "object") return check("LLMJudge", { rubric, include_files: [focus.path] });
  const shown =
    { last_message: { include_files: false }, trace: { include_transcript: true }, files: {} }[focus];
  return shown ? check("LLMJudge", { rubric, include_input: true, ...shown }) : `focus: ${focus}`;
}

function counterpartsOf(context: ReadContext, grader: Grader, files: CaseFile[]): Counterpart[] {
  const { type = "none", path = "", exists = true } = grader;
  if (!TYPES.includes(type)) return [`type: ${type}`];
  const unknown = otherKeys(grader, Grader, NOTES);
  if (unknown.length > 0) return unknown;
  if (type === "regex") return [regex(grader)];
  if (type === "tool_used") return toolUsed(context, grader);
  if (type === "llm") return [llm(grader)];
  // Only a file that the agent made counts, which our checks cannot tell from a fixture.
  if (path && files.some((file) => pathMatcher(path)(file.path))) return ["a path that a fixture has too"];
  return [check(exists ? "FileContains" : "FileAbsent", { path })];
}

/** A grader's file has its settings as front matter, and its rubric or pattern as its body. */
function gradersIn(context: ReadContext, folder: string): Grader[] {
  const names = statOrNothing(folder)?.isDirectory ? sortedEntries(folder).map(({ name }) => name) : [];
  return names.filter((name) => name.endsWith(".md") && name !== "README.md").flatMap((name) => {
    const part = openPart(context, join(folder, name));
    const grader = part && conform(part, Grader, part.value ?? {}, []);
    return grader ? { name: basename(name, ".md"), criteria: part.body, pattern: part.body, ...grader } : [];
  });
}

/** The script's text is the command, so that a recording holds no path. One that looks beside itself needs its path. */
function setupOf(context: ReadContext, script: string): string[] {
  const [file] = readFiles(context, [script], ["context", "scaffold_script"]);
  if (!file || !("from" in file)) return [];
  const text = textOrNothing(file.from!, LIMITS.sourceBytes)?.replaceAll("\r\n", "\n");
  const needsPath = text === undefined || /\$\{?0|BASH_SOURCE/.test(text);
  return [needsPath ? `bash ${shellWord(file.from!)}` : `bash -c ${shellWord(text)}`];
}

export function readPluginCase(context: ReadContext): void {
  const { source, dataset, home, registry } = context;
  const folder = dirname(source.file);
  const [yaml, markdown] = ["case.yaml", "prompt.md"].map((name) => join(folder, name))
    .map((file) => statOrNothing(file) && openPart(context, file));
  const [base, front] = [yaml, markdown].map((part) =>
    part?.value ? conform(part, Settings, part.value, []) : {}
  );
  if (!base || !front || source.problems.length > 0) return;
  const prompt = markdown?.body || base.execution?.prompt?.trim();
  if (!prompt) return source.report([], "This case has no prompt.", "Write one in prompt.md.");

  const { add_dirs = [], scaffold_script } = base.context ?? {};
  const files = readFiles(context, add_dirs, ["context", "add_dirs"]);
  const graders = [...base.graders ?? [], ...gradersIn(context, join(folder, "graders"))];
  const lacking = [
    ...otherKeys({ ...base, ...front }, Settings, [...NOTES, ...SET_BY_FLAGS]),
    ...otherKeys(base.context, Context),
    ...otherKeys(base.execution, Execution, SET_BY_FLAGS),
    ...[folder, dirname(folder)].some((path) => statOrNothing(join(path, "mocks"))) ? ["mocks/"] : [],
    ...registry.skills.some((skill) => isInside(home, skill.folder)) ? [] : ["A plugin with no skills"],
  ];
  dataset.name = `${basename(home)}/${basename(folder)}`;
  dataset.cases.push({
    name: front.name ?? base.name ?? basename(folder),
    turns: [prompt],
    setup: scaffold_script === undefined ? undefined : setupOf(context, scaffold_script),
    metadata: { tags: front.tags ?? base.tags },
    files,
    sources: [folder, ...context.fixtures.splice(0)],
    env: { ...base.execution?.env, ...front.env },
    checks: [
      ...graders.flatMap((one) => readGrader(context, one.name ?? "", counterpartsOf(context, one, files))),
      ...readGrader(context, "", lacking),
    ],
  });
}

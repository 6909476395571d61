/** Adds a chat to the project's dataset as a case, for `/case`. */
import { dirname, join, relative, resolve } from "node:path";
import { isSeq, parseDocument, stringify } from "yaml";
import { readDataset } from "../eval/dataset/read.ts";
import type { FlatMessage } from "../model/flat.ts";
import { evalsFolderOf, MAX_DATASET_BYTES } from "../project/dataset_files.ts";
import type { Settings } from "../project/settings.ts";
import { skillsUnderTest } from "../project/skills.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError } from "../support/errors.ts";
import {
  displayPath,
  isInside,
  readText,
  statOrNothing,
  whileLocked,
  writeAtomically,
} from "../support/files.ts";
import { parseJson } from "../support/json.ts";
import { Masker } from "../support/masker.ts";
import { holdsSecrets } from "../support/paths.ts";
import { secretsIn } from "../support/secrets.ts";
import { ownName } from "../tools/builtin/names.ts";

/** Version 1.1 puts quotes wherever an older reader would see a number, a date or "no". */
const STYLE = { lineWidth: 0, version: "1.1" } as const;

export interface ChatSoFar {
  prompts: string[];
  /** The skills that it loaded. */
  skills: string[];
  messages: FlatMessage[];
}

const WRITERS = ["write_file", "edit_file"];

/** The project's files that a call named and none wrote. The case starts in an empty folder, so it needs them. */
function filesRead(messages: FlatMessage[], folder: string): string[] {
  const [read, written] = [new Set<string>(), new Set<string>()];
  for (
    const call of messages.flatMap((message) => message.role === "assistant" ? message.toolCalls ?? [] : [])
  ) {
    const texts = Object.values(parseJson(call.arguments) ?? {}).filter((value) => typeof value === "string");
    for (const text of texts) {
      (WRITERS.includes(ownName(call.name)) ? written : read).add(resolve(folder, text));
    }
  }
  return [...read.difference(written)]
    .filter((path) => isInside(folder, path) && statOrNothing(path)?.isFile)
    .filter((path) => !holdsSecrets(path) && !evalsFolderOf(dirname(path), folder))
    .map((path) => relative(folder, path).replaceAll("\\", "/"));
}

function caseOf(name: string, { prompts, skills, messages }: ChatSoFar, folder: string): object {
  const files = filesRead(messages, folder).map((path) => [path, { from: `../${path}` }]);
  const answers = messages.filter((message) =>
    message.role === "tool" && ownName(message.name) === "ask_user"
  )
    .map(({ content }) => content).filter((answer) => !answer.startsWith("Error: "));
  return {
    name,
    inputs: prompts.length === 1 ? prompts[0] : prompts,
    ...answers.length > 0 && { answers },
    ...files.length > 0 && { files: Object.fromEntries(files) },
    evaluators: skills.length > 0 ? skills.map((skill) => ({ SkillWasLoaded: skill })) : ["NoSkillLoaded"],
  };
}

/** The text of a dataset with one more case. The rest is not written anew, which would turn 02134 into 2134. */
function withCase(text: string, item: object): string | undefined {
  if (text.trim() === "") return stringify({ cases: [item] }, STYLE);
  const cases = parseDocument(text).get("cases", true);
  if (!isSeq(cases) || cases.flow) return undefined;
  const [start, end] = cases.range!;
  const indent = text.slice(text.lastIndexOf("\n", start) + 1, start);
  const added = stringify([item], STYLE).replace(/^(?=.)/gm, indent);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const before = text.slice(0, end).replace(/(?<!\n)$/, lineEnd);
  return before + added.replaceAll("\n", lineEnd) + text.slice(end);
}

/** Nothing is written if an eval would refuse the result. */
function append(file: string, item: object, registry: SkillRegistry, workingFolder: string): void {
  const refusal = (why: string): InputError =>
    new InputError(`${displayPath(file)} is left as it is. ${why}`);
  const text = withCase(statOrNothing(file) ? readText(file, MAX_DATASET_BYTES) : "", item);
  if (text === undefined) throw refusal('It needs a list of "cases", each after a dash.');
  const [problem] = readDataset(file, registry, { text, workingFolder }).problems;
  if (problem) throw refusal(`${problem.message} ${problem.hint}`);
  writeAtomically(file, text);
}

/** Gives the dataset's file. */
export function addCase(name: string, chat: ChatSoFar, settings: Settings): string {
  const { workingFolder, env } = settings;
  if (chat.prompts.length === 0) {
    throw new InputError("Nothing has been said yet, so there is no case to add.");
  }
  const registry = skillsUnderTest({ ...settings, listener: undefined });
  const unseen = chat.skills.find((skill) => !registry.find(skill));
  if (unseen) {
    throw new InputError(`${unseen} is not one of this project's skills, so its evals could not load it.`);
  }
  // A dataset is meant to be committed.
  const masker = new Masker({}, secretsIn(env));
  const item = masker.hide(masker.learn(caseOf(name, chat, workingFolder)));
  const file = join(workingFolder, "evals", "chats.yaml");
  whileLocked(file, () => append(file, item, registry, workingFolder));
  return file;
}

/** Tells a dataset, even a damaged one, from the settings, fixtures and results that are kept beside it. */
import { basename } from "node:path";
import { parseDocument } from "yaml";
import { encodingOf } from "../support/encoding.ts";
import { readChunks, statOrNothing } from "../support/files.ts";
import { isRecord, parseJson } from "../support/json.ts";
import { nearest } from "../support/text.ts";

/** The keys at the top of a dataset, in any format. */
const DATASET_KEY =
  /^(\$schema|name|description|cases|(report_)?evaluators|http|env|skill|skill_name|evals)$/;
const PROMPT_KEY = /^(inputs?|prompt|query|question|task)$/i;
const RESULT_KEY = /^(pass|passed|vacuous|runs|results)$/;
const RESULT_STATUS = /^(pass|fail|error|skip|succe|ok$)/i;
const SETTINGS_NAME = /^(config|settings|options|meta|metadata)\./i;
const GRADING_WORD = new RegExp(
  "^(((un)?expect|assert|criteri|rubric|evaluat|verif|validat|forbid|prohibit|disallow)\\w*|" +
    "grad(ers?|ing)|check(s|list)?|judge|should|must|require(d|ments)|contains?|match(es)?|exists?|" +
    "answers?|truth|golden|correct|pass|fail|success|scor(e|ing)|max|min)$",
);
/** A key that ends in one of these only labels, as `evaluation_id` does. */
const LABEL_WORD = /^(id|version|date|at|by)$/;

/** Whether the name of a key, such as `expected_script` or `mustInclude`, says that it decides a verdict. */
export function mayGrade(key: string): boolean {
  const words = key.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  return words.some((word) => GRADING_WORD.test(word)) &&
    (words[0] === "expected" || !LABEL_WORD.test(words.at(-1)!));
}

/** A list that goes by the name of one needs only a prompt or a check to count. Any other needs both. */
function holdsCases(name: string, list: unknown): boolean {
  const items = Array.isArray(list) ? list.filter(isRecord) : [];
  const isResult = (item: Record<string, unknown>): boolean =>
    RESULT_STATUS.test(String(item.status)) || Object.keys(item).some((key) => RESULT_KEY.test(key));
  if (items.some(isResult)) return false;
  return items.some((item) => {
    const keys = Object.keys(item);
    const hasPrompt = keys.some((key) => PROMPT_KEY.test(key) && typeof item[key] !== "number");
    const hasCheck = keys.some((key) => /^(evaluators|expect|assert|should_)/.test(key));
    if (nearest(name, ["cases", "evals"])) return hasPrompt || hasCheck;
    return hasPrompt && (/test|case/i.test(name) || keys.some(mayGrade));
  });
}

/** Whether it has a case on each line, as other tools keep them. A result log does not. */
export function holdsCaseLines(file: string): boolean {
  if (!/\.jsonl$/i.test(file) || !statOrNothing(file)?.isFile) return false;
  const [start] = readChunks(file);
  return holdsCases("", [parseJson(new TextDecoder().decode(start).split("\n")[0]!)]);
}

/** What can be made out of a text that may be cut off or wrongly written. Settings in JSON often have comments. */
function bestReading(text: string): { value: unknown; isSound: boolean } {
  const json = parseJson(text);
  if (json !== undefined) return { value: json, isSound: true };
  const bare = text.replace(/(^|\s)(\/\/.*|\/\*[^]*?\*\/)/g, "");
  const document = parseDocument(bare, { uniqueKeys: false, logLevel: "silent" });
  return { value: document.toJS(), isSound: document.errors.length === 0 };
}

/**
 * Goes by the start of the file. Whatever cannot be shown to be something else counts as a dataset, since reading
 * it as one says what is wrong, and leaving it out would hide that.
 */
export function mayBeDataset(file: string, isNested: boolean): boolean {
  try {
    // Opening a named pipe would wait for ever.
    if (!Deno.statSync(file).isFile) return true;
    const [start = new Uint8Array(), more] = readChunks(file);
    const text = new TextDecoder(encodingOf(start)).decode(start);
    if (text.includes("\0")) return true;
    const { value, isSound } = bestReading(text);
    // Subfolders also hold what other tools wrote, such as one JSON object on each line, which need not parse.
    if (!isSound && !more && (!isNested || Array.isArray(value))) return true;
    if (Array.isArray(value)) return (value.length === 0 && !isNested) || holdsCases("cases", value);
    const isSettings = SETTINGS_NAME.test(basename(file));
    if (!isRecord(value)) return !isSettings;
    // A key with no value may be one that was cut off.
    const mayBeCut = Object.keys(value).every((key) => value[key] === null || DATASET_KEY.test(key));
    return (mayBeCut && !isSettings) ||
      Object.entries(value).some(([key, list]) => holdsCases(key, list)) ||
      ("question" in value && holdsCases("", [value]));
  } catch {
    return true;
  }
}

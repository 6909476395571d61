/** The rules that search every file of a skill, for credentials and for invisible characters. */
import { Buffer } from "node:buffer";
import { MAX_SKILL_BYTES } from "../../skill/document.ts";
import { formatBytes, readChunks } from "../../support/files.ts";
import { findCredentials } from "../../support/secrets.ts";
import { MAX_KEPT } from "../findings.ts";
import { afterLine, countLineBreaks } from "../positions.ts";
import { defineRule, type Problem, type RuleGroup } from "../rule.ts";
import { cannotBeRead } from "../text_files.ts";

const credential = defineRule("credential", "error", {
  summary: "A file holds an API key, a token or a private key.",
  explanation:
    "A skill is shared, and its files are sent to model providers. Revoke the credential, and have the " +
    "skill read it from an environment variable. The rule knows the keys of AWS, GitHub, GitLab, Google, Hugging " +
    "Face, npm, NVIDIA, Slack, Stripe and the `sk-` family. Evident placeholders pass. Reports never show the key.",
});

function credentialProblem(kind: string): Omit<Problem, "at"> {
  const hint = "Revoke it, and read it from an environment variable instead.";
  return { rule: credential, message: `This looks like ${kind}.`, hint };
}

export const credentials: RuleGroup = {
  title: "Credentials",
  rules: [credential],
  checkText: ({ text }) =>
    findCredentials(text).map(({ kind, at, end }) => ({ ...credentialProblem(kind), at, end })),
};

/** The last range holds tag characters and supplementary variation selectors, which are used to smuggle text. */
const RUN = /[\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\u{e0000}-\u{e01ef}]+/gu;
/** Joiners are part of emoji and of Persian and Indic spelling, and tags are part of regional flags. */
const JOINS_SCRIPT = /^[^\0-\u024f][\u200c\u200d]$/u;
const FLAG_OR_VARIANT =
  /^\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f}$|^\p{Script=Han}[\u{e0100}-\u{e01ef}]$/u;
/** A zero-width space is the usual way to show a code fence inside another. */
const ESCAPES_FENCE = /^\u200b```/;

const invisibleCharacter = defineRule("invisible-character", "warning", {
  summary: "A file holds invisible or direction-changing characters.",
  explanation:
    "A model reads them and a reviewer does not, so they can hide instructions or disguise code. " +
    "Joiners in emoji and in scripts that need them pass. One finding is given for each line.",
});

export const invisible: RuleGroup = {
  title: "Hidden text",
  rules: [invisibleCharacter],
  *checkText({ text }) {
    let nextLine = 0;
    for (const { 0: run, index: at } of text.matchAll(RUN)) {
      if (at < nextLine) continue;
      const inContext = ([...text.slice(Math.max(0, at - 2), at)].at(-1) ?? "") + run;
      if (JOINS_SCRIPT.test(inContext) || FLAG_OR_VARIANT.test(inContext)) continue;
      if (ESCAPES_FENCE.test(text.slice(at, at + 4))) continue;
      const first = `U+${run.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
      const count = [...run].length;
      const isDirectional = /^[\u202a-\u202e\u2066-\u2069]/.test(run);
      const kind = isDirectional ? "changes the direction of the text" : "is invisible";
      const more = count > 1 ? `, and ${count - 1} more hidden characters follow it` : "";
      const hint = "Remove it. If code needs it, write it as an escape.";
      yield { rule: invisibleCharacter, at, end: at + run.length, message: `${first} ${kind}${more}.`, hint };
      nextLine = afterLine(text, at + 1);
    }
  },
};

/** This is also the limit for an archive, so every packed file is searched for credentials. */
const MAX_SEARCHED_BYTES = 256 * 2 ** 20;

export const uncheckedFile = defineRule("unchecked-file", "note", {
  summary: `A text file is over ${formatBytes(MAX_SKILL_BYTES)} or cannot be read, so it was not checked.`,
  explanation: "It was not searched for hidden text or links. " +
    `A file of up to ${formatBytes(MAX_SEARCHED_BYTES)} is still searched for credentials.`,
});

export const unchecked: RuleGroup = { title: "Other files", rules: [uncheckedFile] };

/** Chunks overlap by more than any credential and the words before it, so one that spans two is seen whole. */
const OVERLAP = 2048;

/** Searches a file chunk by chunk, so that the memory it takes does not depend on the file's size. */
function* credentialsInChunks(file: string, dropsZeros: boolean): Generator<{ line: number; kind: string }> {
  let [text, from, line] = ["", 0, 1];
  const upTo = (end: number) =>
    findCredentials(text).filter(({ at }) => at >= from && at < end)
      .map(({ at, kind }) => ({ line: line + countLineBreaks(text.slice(0, at)), kind }));
  for (const chunk of readChunks(file, new Uint8Array(2 ** 15))) {
    const piece = Buffer.from(chunk.buffer, 0, chunk.length).toString("latin1");
    text += dropsZeros ? piece.replace(/\0/g, "") : piece;
    if (text.length < 3 * OVERLAP) continue;
    yield* upTo(text.length - OVERLAP);
    line += countLineBreaks(text.slice(0, -2 * OVERLAP));
    [text, from] = [text.slice(-2 * OVERLAP), OVERLAP];
  }
  yield* upTo(text.length);
}

/** Gives one problem for each line that has any credentials. */
export function credentialsInBytes(file: string): Problem[] {
  const found = new Map<number, Problem>();
  // Credentials are ASCII, which UTF-16 and UTF-32 pad with zero bytes. In other files, a zero ends a word.
  for (const dropsZeros of [false, true]) {
    for (const { line, kind } of credentialsInChunks(file, dropsZeros)) {
      found.set(line, { ...credentialProblem(kind), at: { file, line, column: 1 }, faultyFile: file });
      if (found.size >= MAX_KEPT) break;
    }
  }
  return [...found.values()];
}

function notChecked(reason: string): Problem {
  const message = `The file ${reason}, so it was not checked.`;
  return { rule: uncheckedFile, at: 0, message, hint: "Check it by other means." };
}

/** Checks a file that is binary, or that was not read as text for the reason in `skipped`. */
export function checkBytes(file: string, skipped?: string): Problem[] {
  try {
    const isTooLarge = Deno.statSync(file).size > MAX_SEARCHED_BYTES;
    if (isTooLarge) return [notChecked(`is over ${formatBytes(MAX_SEARCHED_BYTES)}`)];
    return [...credentialsInBytes(file), ...skipped ? [notChecked(skipped)] : []];
  } catch (error) {
    return [notChecked(cannotBeRead(error))];
  }
}

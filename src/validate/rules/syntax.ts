/** The rules for a SKILL.md that cannot be read as it is: its name, its encoding, its `---` lines and its YAML. */
import { basename } from "node:path";
import { type DocumentProblem, MAX_FRONT_MATTER_LENGTH, MAX_SKILL_BYTES } from "../../skill/document.ts";
import { SKILL_FILE } from "../../skill/files.ts";
import { childrenOf, type Field, MAX_YAML_DEPTH, MAX_YAML_VALUES } from "../../skill/front_matter.ts";
import { formatBytes } from "../../support/files.ts";
import { lineRangeOf, quoteField } from "../edits.ts";
import { startOfLine } from "../positions.ts";
import { defineRule, type Problem, type RuleGroup, type SkillFile } from "../rule.ts";

const MAX_SIZE = formatBytes(MAX_SKILL_BYTES);

export const unreadable = defineRule("unreadable", "error", {
  summary: "A SKILL.md or a folder cannot be read.",
  explanation: `SKILL.md must be UTF-8 text of at most ${MAX_SIZE}. ` +
    "Windows PowerShell writes UTF-16 unless it is given `-Encoding utf8`. Dead links to skills are reported too.",
});

const overLimit = defineRule("front-matter-limit", "error", {
  summary: "The front matter is too large or too deep to read.",
  explanation:
    `The limits are ${formatBytes(MAX_FRONT_MATTER_LENGTH)}, ${MAX_YAML_DEPTH} levels of nesting, ` +
    `and ${MAX_YAML_VALUES} values once aliases are expanded.`,
});

const frontMatter = defineRule("front-matter", "error", {
  summary: "The front matter is missing or not closed.",
  explanation: "A skill starts with a `---` line, then `name` and `description`, then another `---` line.",
});

const textAbove = defineRule("text-above-front-matter", "error", {
  summary: "Something stands above the opening `---`.",
  explanation:
    "Most runtimes look for front matter on the first line only. A licence comment or a blank line " +
    "above it makes the skill vanish there, although it loads here.",
  fix: "Removes blank lines.",
});

const invalidYaml = defineRule("invalid-yaml", "error", {
  summary: "The front matter is not valid YAML.",
  explanation:
    "The usual causes are `: ` inside an unquoted value, and a value that starts with `[`, `*`, `@` or " +
    "a backtick. Such a value is read as plain text here, but strict runtimes drop the skill.",
  fix: "Quotes the value, unless it looks like a broken list, wrongly indented keys or a stray line.",
});

const duplicateKey = defineRule("duplicate-key", "error", {
  summary: "A key is given twice.",
  explanation: "YAML forbids it, so strict runtimes drop the skill. Here the last value wins.",
  fix: "Removes a repeat that is identical to the first.",
});

const fileName = defineRule("file-name", "error", {
  summary: "`SKILL.md` is in another letter case, such as `skill.md`.",
  explanation: "It works on macOS and Windows, where file names ignore case, and vanishes on Linux.",
});

const byteOrderMark = defineRule("byte-order-mark", "warning", {
  summary: "SKILL.md starts with a byte order mark.",
  explanation: "Some runtimes see the mark as text above the front matter, and skip the skill.",
  fix: "Removes the mark.",
});

function allFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...allFields(childrenOf(field))]);
}

/**
 * Whether a value that broke the YAML is ordinary text, which quotes would fix. If it is a block, an unclosed list,
 * a wrongly indented key or a stray line, quotes would only hide the real mistake.
 */
function isProse(text: string, field: Field): boolean {
  const typed = text.slice(field.valueStart, field.valueEnd).replace(/\r\n?/g, "\n");
  const indent = field.start - startOfLine(text, field.start);
  if (typed.split("\n").slice(1).some((line) => line.search(/\S/) <= indent)) return false;
  const count = (bracket: RegExp): number => typed.match(bracket)?.length ?? 0;
  if (/^[[{]/.test(typed) && count(/[[{]/g) !== count(/[\]}]/g)) return false;
  return !/^[|>][-+\d]*\s*\n|^- |\n[ \t]*(\r?\n|- |#|[\w-]+:\s)/.test(typed);
}

function remedyForYaml(text: string, field?: Field): Pick<Problem, "hint" | "edits"> {
  if (field?.style !== "recovered" || !isProse(text, field)) {
    const suspects = "the quotes, the brackets, the colon after each key, and the indentation";
    return { hint: `Check ${suspects} (spaces, not tabs).` };
  }
  // `key:value` lacks the space that makes it a key.
  const gap = text[field.valueStart - 1] === ":" ? " " : "";
  // Quotes would turn `true` into a string.
  if (gap && /^(true|false)$/i.test(field.value as string)) {
    const edits = [{ start: field.valueStart, end: field.valueStart, text: gap }];
    return { hint: "Put a space after the colon.", edits };
  }
  const edits = quoteField(field)?.map((edit) => ({ ...edit, text: gap + edit.text }));
  return { hint: `Write it as ${field.key}: "…", with the space and the quotes.`, edits };
}

/** The edit that removes the field at `offset`, if its lines are identical to an earlier field's. */
function removeRepeat(text: string, fields: Field[], offset: number): Problem["edits"] {
  const field = fields.findLast(({ start }) => start <= offset);
  if (!field) return undefined;
  if (field.start < offset) return removeRepeat(text, childrenOf(field), offset);
  const earlier = fields.findLast(({ key, start }) => key === field.key && start < offset);
  const [first, second] = [lineRangeOf(text, earlier ?? field), lineRangeOf(text, field)];
  const isRepeat = first.end <= second.start &&
    text.slice(first.start, first.end) === text.slice(second.start, second.end);
  return isRepeat ? [{ ...second, text: "" }] : undefined;
}

/** Adds the rule and the remedy to a problem that the parser found. */
function describe({ kind, offset }: DocumentProblem, { document: { text, open }, fields }: SkillFile) {
  const field = allFields(fields).findLast(({ start }) => start <= offset);
  switch (kind) {
    case "unreadable":
      return { rule: unreadable, hint: `Make it a readable UTF-8 file of at most ${MAX_SIZE}.` };
    case "limit":
      return { rule: overLimit, hint: "Move the data to a file of its own, and keep the front matter flat." };
    case "no-front-matter": {
      const hint = "Start the file with `---`, a `name:` line, a `description:` line and `---`.";
      return { rule: frontMatter, subject: kind, hint };
    }
    case "unclosed-front-matter":
      return { rule: frontMatter, subject: kind, hint: "Add a line with only `---` after the last key." };
    case "text-above-front-matter": {
      const hint = "Make `---` the first line, and move any text below the front matter.";
      const edits = text.slice(0, open).trim() === "" ? [{ start: 0, end: open, text: "" }] : undefined;
      return { rule: textAbove, hint, edits };
    }
    case "invalid-yaml":
      return { rule: invalidYaml, subject: field?.key, ...remedyForYaml(text, field) };
    case "duplicate-key": {
      const edits = removeRepeat(text, fields, offset);
      return { rule: duplicateKey, subject: field?.key, hint: "Keep one of the two.", edits };
    }
  }
}

export const syntax: RuleGroup = {
  title: "The file",
  rules: [unreadable, overLimit, frontMatter, textAbove, invalidYaml, duplicateKey, fileName, byteOrderMark],
  *checkDocument(skill) {
    for (const problem of skill.document.problems) {
      yield { ...describe(problem, skill), at: problem.offset, message: problem.message };
    }
    const name = basename(skill.file);
    if (name !== SKILL_FILE) {
      const message = `The file is named ${name}, and runtimes look for ${SKILL_FILE}.`;
      yield { rule: fileName, at: 0, message, hint: `Rename it: git mv ${name} ${SKILL_FILE}` };
    }
    if (skill.document.hasByteOrderMark) {
      const message =
        "The file starts with a byte order mark, which hides the front matter from some runtimes.";
      const hint = 'Save it as "UTF-8", not "UTF-8 with BOM".';
      // The mark is not part of the text, so there is nothing to edit: saving drops it.
      yield { rule: byteOrderMark, at: 0, message, hint, edits: [] };
    }
  },
};

/** The rules for scripts that are missing, that wait for a person, or that work only on their author's machine. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { upwardsFrom } from "../../support/paths.ts";
import { didYouMean } from "../../support/text.ts";
import { BEFORE_PATH, SKILL_FOLDER } from "../paths.ts";
import { defineRule, type Problem, type Rule, type RuleGroup, type SkillFolder } from "../rule.ts";

const MENTION = /scripts\/[\w./-]{1,200}\.(?:py|sh|bash|js|mjs|cjs|ts|ps1|rb)(?![\w-])/g;
const IN_SKILL = new RegExp(`${SKILL_FOLDER}$`);
const STANDS_ALONE = new RegExp(String.raw`${BEFORE_PATH}(?:\./)?$`);
const IS_RUN =
  /(?:\b(?:runs?|execute|call|use|python3?|bash|sh|node|bun|tsx|pwsh|ruby):?(?: --?[\w-]+)* [`"']?(?:\.\/)?|\.\/)$/i;
/** A step of a sample CI workflow runs in the user's repository. */
const IS_WORKFLOW_STEP = /[\r\n] +(?:- )?run: [\w ./-]*$/;
const PLACEHOLDER = /\/(?:script[_-]name|(?:my|your)[_-]script)\.\w+$/;
/** How far above a skill its repository's root may be, as in plugins/pdf/skills/forms. */
const MAX_LEVELS_UP = 4;

const PYTHON_PROMPT =
  /(?<![\w.]|def )(?:(?:raw_)?input|(?:getpass\.)?getpass|(?:click|typer)\.(?:prompt|confirm)|(?:Prompt|Confirm)\.ask)\(/;
/** How a script of each language asks the user. Reading piped input, as a bare `read` does, is not a prompt. */
const PROMPTS: [name: RegExp, prompt: RegExp][] = [
  [/\.py$/, PYTHON_PROMPT],
  [/\.(?:ba|z)?sh$/, /\bread(?: +-[a-z]+(?: \d+)?){0,4} +-[a-z]*p\b/],
  [/\.(?:[cm]?js|ts)$/, /\b(?:(?:rl|readline\w*)\.question|inquirer\.prompt)\(/],
  [/\.ps1$/, /\b(?:Read-Host|Get-Credential)\b/i],
];
/** These folders hold tests, or code that is meant to be read or copied. */
const NOT_RUN = /(?:^|\/)(?:references?|assets|evals|tests?|examples?|templates?)\//;
/** The script looks for a terminal, or has a way to run without one. */
const EXPECTS_NO_TERMINAL =
  /isatty|isTTY|isTerminal|\[ (?:! )?-t [01]|non[-_]?interactive|-{2}(?:yes|interactive)\b/i;
/** Matches strings and comments, approximately, in all of these languages. */
const NOT_CODE = /"""[^]*?"""|'''[^]*?'''|"[^"\r\n]{0,500}"|'[^'\r\n]{0,500}'|(?<!\S)(?:#|\/\/).*/g;

/** Matches a home folder, unless it is part of a URL, of a longer path, or of a link, which has its own rule. */
const HOME_PATH =
  /(?:\/(?:Users|home)\/(?<!(?:[\w}~)]|\]\((?:file:\/\/)?|\w\.|[A-Z]:)\/\w+\/)|[A-Z]:(?:\\\\?|\/)Users(?:\\\\?|\/))([A-Za-z][\w.-]{1,31})(?=[\\/])/g;
/** Placeholders, and the users of containers, cloud images and CI runners. */
const GENERIC_USER = new RegExp(
  "^(?:.*(?:user|name|example|your).*|me|you|x+|foo|someone|person|dev|developer|test|demo|" +
    "jdoe|admin|shared|public|default|ubuntu|runner|vscode|node|app|jovyan|linuxbrew|claude|agent|work|site)$",
  "i",
);

const missingScript = defineRule("missing-script", "warning", {
  summary: "SKILL.md says to run a script that is not in its `scripts/` folder.",
  explanation:
    "The model will try to run it. A script that exists in a folder above the skill is assumed to belong to " +
    "the project, and is not reported.",
});

const mentionedScript = defineRule("mentioned-script", "note", {
  summary: "SKILL.md mentions a path under `scripts/` that is not in the skill.",
  explanation:
    "Such a path is often the user's own or another repository's, but a model looks in the skill first.",
});

const interactiveScript = defineRule("interactive-script", "note", {
  summary: "A script asks a question at the terminal.",
  explanation:
    "Nobody can answer when an agent runs the script, so it hangs or fails. The rule skips scripts that check for a " +
    "terminal or have a non-interactive option, and code in references, assets, examples and tests.",
});

const homePath = defineRule("home-path", "note", {
  summary: "A path lies in one person's home folder.",
  explanation:
    "It works only on the author's machine. Placeholders such as `/home/user`, and the usual accounts of " +
    "containers and CI, are ignored. Each user name is reported once per file.",
});

/** Chooses the rule, if any, for a script path that is not in the skill. `before` is the text that precedes it. */
function ruleForMention(before: string, path: string, folder: string): Rule | undefined {
  if (IN_SKILL.test(before)) return missingScript;
  if (!STANDS_ALONE.test(before)) return undefined;
  const foldersAbove = upwardsFrom(folder).slice(1, MAX_LEVELS_UP + 1);
  if (foldersAbove.some((above) => existsSync(join(above, path)))) return undefined;
  const isRun = IS_RUN.test(before) && !IS_WORKFLOW_STEP.test(before);
  return isRun && path.split("/").length === 2 ? missingScript : mentionedScript;
}

function* missingScripts({ folder, paths, pages: [{ text }] }: SkillFolder): Generator<Problem> {
  const reported = new Map<string, Rule>();
  for (const { 0: path, index } of text.matchAll(MENTION)) {
    if (paths.has(path) || PLACEHOLDER.test(path) || reported.get(path) === missingScript) continue;
    const rule = ruleForMention(text.slice(Math.max(0, index - 80), index), path, folder);
    if (!rule || reported.get(path) === rule) continue;
    reported.set(path, rule);
    const hint = `Add the script, or say where it is.${didYouMean(path, paths)}`;
    const message = `The skill has no ${path}.`;
    yield { rule, at: index, end: index + path.length, subject: path, message, hint };
  }
}

function* firstPrompt(path: string, text: string): Generator<Problem> {
  const pattern = PROMPTS.find(([names]) => names.test(path))?.[1];
  if (!pattern || NOT_RUN.test(path) || !pattern.test(text) || EXPECTS_NO_TERMINAL.test(text)) return;
  const found = pattern.exec(text.replace(NOT_CODE, (part) => part.replace(/[^\r\n]/g, " ")));
  if (!found) return;
  const message = `${path} waits for someone to type an answer.`;
  const hint = "Take the answer as an argument or a variable, and ask only when there is a terminal.";
  yield { rule: interactiveScript, at: found.index, end: found.index + found[0].length, message, hint };
}

/** Reports only the first path in each user's folder. */
function* homePaths(text: string): Generator<Problem> {
  const users = new Set<string>();
  for (const { 0: path, 1: user, index: at } of text.matchAll(HOME_PATH)) {
    if (GENERIC_USER.test(user!) || users.has(user!)) continue;
    users.add(user!);
    const message = `${path} is one person's home folder, which other machines do not have.`;
    const hint = "Use a path within the skill, ~ or $HOME, or take the path as an argument.";
    yield { rule: homePath, at, end: at + path.length, subject: path, message, hint };
  }
}

export const scripts: RuleGroup = {
  title: "Scripts",
  rules: [missingScript, mentionedScript, interactiveScript, homePath],
  checkText: ({ path, text }) => [...homePaths(text), ...firstPrompt(path, text)],
  checkFolder: missingScripts,
};

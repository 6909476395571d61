import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

import { didYouMean } from "../../support/text.ts";
import { BEFORE_PATH, SKILL_FOLDER } from "../path_patterns.ts";
import { locator } from "../positions.ts";
import type { Problem, Rule, RuleGroup, SkillFolder } from "../rule.ts";
import { readForScanning } from "../text_files.ts";

const MENTION = /scripts\/[\w./-]{1,200}\.(?:py|sh|bash|js|mjs|cjs|ts|ps1|rb)(?![\w-])/g;
const IN_SKILL = new RegExp(`${SKILL_FOLDER}$`);
const STANDS_ALONE = new RegExp(String.raw`${BEFORE_PATH}(?:\./)?$`);
const IS_RUN =
  /(?:\b(?:runs?|execute|call|use|python3?|bash|sh|node|bun|tsx|pwsh|ruby):?(?: --?[\w-]+)* [`"']?(?:\.\/)?|\.\/)$/i;
/** A step of a sample CI workflow runs in the user's repository. */
const IS_WORKFLOW_STEP = /[\r\n] +(?:- )?run: [\w ./-]*$/;
const PLACEHOLDER = /\/(?:script[_-]name|(?:my|your)[_-]script)\.\w+$/;
/** How far above a skill its repository's root may be, as in plugins/pdf/skills/forms. */
const MOST_LEVELS_UP = 4;

/** By the script's name. Reading what is piped in, as with a bare `read`, is no prompt. */
const PROMPTS: [name: RegExp, prompt: RegExp][] = [
  [
    /\.py$/,
    /(?<![\w.]|def )(?:(?:raw_)?input|(?:getpass\.)?getpass|(?:click|typer)\.(?:prompt|confirm)|(?:Prompt|Confirm)\.ask)\(/,
  ],
  [/\.(?:ba|z)?sh$/, /\bread(?: +-[a-z]+(?: \d+)?){0,4} +-[a-z]*p\b/],
  [/\.(?:[cm]?js|ts)$/, /\b(?:(?:rl|readline\w*)\.question|inquirer\.prompt)\(/],
  [/\.ps1$/, /\b(?:Read-Host|Get-Credential)\b/i],
];
/** Code to be read or copied, and tests. */
const NOT_RUN = /(?:^|\/)(?:references?|assets|evals|tests?|examples?|templates?)\//;
/** The script looks for a terminal, or has a way to run without one. */
const EXPECTS_NO_TERMINAL =
  /isatty|isTTY|isTerminal|\[ (?:! )?-t [01]|non[-_]?interactive|-{2}(?:yes|interactive)\b/i;
/** Strings and comments, near enough for all of these languages. */
const NOT_CODE = /"""[^]*?"""|'''[^]*?'''|"[^"\r\n]{0,500}"|'[^'\r\n]{0,500}'|(?<!\S)(?:#|\/\/).*/g;

/** Not the end of a URL or a longer path, nor a link, which has a rule of its own. */
const HOME_PATH =
  /(?:\/(?:Users|home)\/(?<!(?:[\w}~)]|\]\((?:file:\/\/)?|\w\.|[A-Z]:)\/\w+\/)|[A-Z]:(?:\\\\?|\/)Users(?:\\\\?|\/))([A-Za-z][\w.-]{1,31})(?=[\\/])/g;
/** Placeholders, and the users of containers, cloud images and CI runners. */
const NOBODY = new RegExp(
  "^(?:.*(?:user|name|example|your).*|me|you|x+|foo|someone|person|dev|developer|test|demo|" +
    "jdoe|admin|shared|public|default|ubuntu|runner|vscode|node|app|jovyan|linuxbrew|claude|agent|work|site)$",
  "i",
);

const missingScript: Rule = {
  id: "missing-script",
  severity: "warning",
  summary: "SKILL.md says to run a script that is not in its `scripts/` folder.",
  explanation:
    "The model will try to run it. A script that exists in a folder above the skill is taken for the " +
    "project's own.",
};

const mentionedScript: Rule = {
  id: "mentioned-script",
  severity: "note",
  summary: "SKILL.md mentions a path under `scripts/` that is not in the skill.",
  explanation:
    "Such a path is often the user's own or another repository's, but a model looks in the skill first.",
};

const interactiveScript: Rule = {
  id: "interactive-script",
  severity: "note",
  summary: "A script asks a question at the terminal.",
  explanation:
    "An agent runs scripts with nobody to answer, so it hangs or fails there. A script that looks for a terminal " +
    "or has an option to ask nothing is passed over, and so is code in references, assets, examples and tests.",
};

const homePath: Rule = {
  id: "home-path",
  severity: "note",
  summary: "A path lies in one person's home folder.",
  explanation:
    "It works only on the author's machine. Placeholders such as `/home/user`, and the usual accounts of " +
    "containers and CI, are passed over. Each user is reported once a file.",
};

function existsAbove(folder: string, path: string): boolean {
  for (let level = 0; level <= MOST_LEVELS_UP; level++, folder = dirname(folder)) {
    if (level > 0 && existsSync(join(folder, path))) return true;
  }
  return false;
}

function* missingScripts({ folder, paths, pages: [{ text }] }: SkillFolder): Generator<Problem> {
  const [missing, mentioned] = [new Set<string>(), new Set<string>()];
  for (const { 0: path, index } of text.matchAll(MENTION)) {
    if (paths.has(path) || missing.has(path) || PLACEHOLDER.test(path)) continue;
    const before = text.slice(Math.max(0, index - 80), index);
    if (!IN_SKILL.test(before) && (!STANDS_ALONE.test(before) || existsAbove(folder, path))) continue;
    const isOwn = IN_SKILL.test(before) ||
      (IS_RUN.test(before) && !IS_WORKFLOW_STEP.test(before) && path.split("/").length === 2);
    if (!isOwn && mentioned.has(path)) continue;
    (isOwn ? missing : mentioned).add(path);
    yield {
      rule: isOwn ? missingScript : mentionedScript,
      at: index,
      end: index + path.length,
      message: `The skill has no ${path}.`,
      hint: `Add the script, or say where it is.${didYouMean(path, paths)}`,
    };
  }
}

/** The first prompt of each script. */
function* prompts({ folder, paths }: SkillFolder): Generator<Problem> {
  for (const path of paths) {
    const pattern = PROMPTS.find(([names]) => names.test(path))?.[1];
    const file = join(folder, path);
    const scanned = pattern && !NOT_RUN.test(path) && readForScanning(file);
    if (!scanned || !("text" in scanned) || scanned.text.search(pattern) === -1) continue;
    const { text } = scanned;
    if (EXPECTS_NO_TERMINAL.test(text)) continue;
    const code = text.replace(NOT_CODE, (found) => found.replace(/[^\r\n]/g, " "));
    const found = pattern.exec(code);
    if (!found) continue;
    const locate = locator(text);
    yield {
      rule: interactiveScript,
      at: { file, ...locate(found.index), end: locate(found.index + found[0].length) },
      message: `${path} waits for someone to type an answer.`,
      hint: "Take the answer as an argument or a variable, and ask only when there is a terminal.",
    };
  }
}

/** The first path in each user's folder. */
function* homePaths(text: string): Generator<Problem> {
  const users = new Set<string>();
  for (const { 0: path, 1: user, index: at } of text.matchAll(HOME_PATH)) {
    if (NOBODY.test(user!) || users.has(user!)) continue;
    users.add(user!);
    yield {
      rule: homePath,
      at,
      end: at + path.length,
      message: `${path} is one person's home folder, which other machines do not have.`,
      hint: "Use a path within the skill, ~ or $HOME, or take the path as an argument.",
    };
  }
}

export const scripts: RuleGroup = {
  title: "Scripts",
  rules: [missingScript, mentionedScript, interactiveScript, homePath],
  checkText: homePaths,
  checkFolder: (skill) => [...missingScripts(skill), ...prompts(skill)],
};

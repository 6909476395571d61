/** Turns what the audit finds into problems: risky text, auto-runs, unread files, links and `allowed-tools`. */
import { basename, dirname, join, posix } from "node:path";
import * as rules from "../rules/audit.ts";
import type { Field } from "../../skill/front_matter.ts";
import { listed } from "../../support/numbers.ts";
import type { Problem } from "../rule.ts";
import { type AutoRun, textsIn } from "./auto_runs.ts";
import type { Listing } from "./files.ts";
import { type Risk, risksIn } from "./risks.ts";

const NETWORK_PROGRAM = "curl|wget|nc|ncat|socat|ssh|scp|sftp|dig|nslookup|iwr|irm|" +
  "Invoke-(?:WebRequest|RestMethod)|npx|bunx|uvx|dlx|(?:pip3?|npm) install|git (?:clone|push)";
const NETWORK_CALL = /\/dev\/tcp\/|\b(?:urlopen|fetch|(?:requests|httpx|axios)\.\w{3,6})\(/.source;
const NETWORK = new RegExp(String.raw`(?<![\w.-])(?:${NETWORK_PROGRAM})\s|${NETWORK_CALL}`);
const COMMENT_LINE = /^[ \t]*(?:#|\/\/).*/gm;
/** Printing secrets on load is a risk, because the command's output is sent to the model. */
const PRINTS_SECRETS = /(?:^|[;&|] *)(?:(?:printenv|env) *(?:$|[;&|])|cat +[\w~./$-]{0,40}\.env(?![\w.]))/m;
const LOCAL = /^https?:\/\/(?:localhost|127\.0\.0\.1)(?::\d+)?(?:\/|$)/;

const HINTS = new Map([
  [rules.download, "Read what the address serves, and decide whether you trust its owner."],
  [rules.decode, "Decode it without running it, and read the result."],
  [rules.credentialFile, "Check that the skill's task needs them, and where they go."],
  [rules.hiddenInstruction, "Read the file as plain text."],
]);

const ENV_FILE = /(?:^|\/)(?:\.envrc|[^/]*\.env|\.env\.[^/]+)$/i;
const SAMPLE = /example|sample|template|\.dist$|\.tmpl$/i;

function titleOf({ kind, name }: AutoRun): string {
  if (kind === "onLoad") return "A command that runs on load";
  return kind === "hooks" ? `The ${name} hook` : `The MCP server "${name}"`;
}

function unattended(autoRun: AutoRun, does: string, { at, end }: Pick<Risk, "at" | "end">): Problem {
  const hint = "Do not install the skill unless you know why it does this.";
  const message = `${titleOf(autoRun)} ${does}.`;
  return { rule: rules.unattended, at, end, subject: autoRun.name, message, hint };
}

/** An auto-run is checked in the form in which it will run, after YAML or JSON escapes are decoded. */
export function autoRunProblems(autoRun: AutoRun): Problem[] {
  const { kind, type, runs, at } = autoRun;
  // A command is executed, so a risk in it counts even if it would be only a mention in prose.
  const risks = [...risksIn(runs, type === "prompt")].filter(({ acts }) => acts || type === "command");
  const actions = new Set(risks.map(({ does }) => does));
  if (kind === "onLoad" && actions.size === 0 && PRINTS_SECRETS.test(runs)) {
    actions.add("shows the model your variables");
  }
  if (actions.size > 0) return [...actions].map((does) => unattended(autoRun, does, autoRun));
  if (type !== "url") return type === "command" ? networkProblems(runs, autoRun, at) : [];
  if (kind === "mcpServers" || LOCAL.test(runs)) return [];
  return [callingOut(autoRun, at, "a request to its address")];
}

function callingOut(autoRun: AutoRun, at: number, means: string): Problem {
  const message = `${titleOf(autoRun)} uses the network, through ${means}.`;
  const hint = "Check what it sends, and what it fetches.";
  return { rule: rules.callsOut, at, subject: autoRun.name, message, hint };
}

/** `code` is the auto-run's command, or a script that it names. A server is expected to use the network. */
export function networkProblems(code: string, autoRun: AutoRun, at?: number): Problem[] {
  if (autoRun.kind === "mcpServers") return [];
  const match = NETWORK.exec(code.replace(COMMENT_LINE, (line) => " ".repeat(line.length)));
  return match ? [callingOut(autoRun, at ?? match.index, match[0].replace(/[\s(]$/, ""))] : [];
}

/** All mere mentions in a file share one note. `starter` is the auto-run that starts the file, if there is one. */
export function fileProblems(risks: Risk[], starter?: AutoRun): Problem[] {
  const problems = risks.filter(({ acts }) => acts).map(({ rule, at, end, does }) => {
    if (starter) return unattended(starter, `names this file, which ${does}`, { at, end });
    const hint = HINTS.get(rule) ?? "Read it in its context before you install the skill.";
    return { rule, at, end, message: `This ${does}.`, hint };
  });
  const [first, ...others] = risks.filter(({ acts }) => !acts);
  if (!first) return problems;
  const more = others.length > 0 ? ` The file has ${others.length} more of these.` : "";
  const does = first.rule === rules.hiddenInstruction ? first.does : `speaks of something that ${first.does}`;
  const hint = `Check that it is harmless.${more}`;
  return [...problems, { rule: rules.mention, at: first.at, message: `This ${does}.`, hint }];
}

export function unreadProblem(folder: string, path: string, reason: string): Problem {
  const message = `${path} ${reason}, so it was not audited.`;
  const hint = "Check it by other means, or remove it.";
  return { rule: rules.unreadFile, at: 0, subject: path, faultyFile: join(folder, path), message, hint };
}

/** The problems that the list of a skill's files shows: a `.env`, and links that lead out. */
export function* listingProblems(skillFile: string, { files, links }: Listing): Generator<Problem> {
  for (const path of [...files, ...links.map(({ path }) => path)]) {
    if (!ENV_FILE.test(path) || SAMPLE.test(posix.basename(path))) continue;
    const message = `The skill ships ${path}.`;
    const hint = "Read it. A skill should ship only a .env.example.";
    const faultyFile = join(dirname(skillFile), path);
    yield { rule: rules.envFile, at: 0, subject: path, faultyFile, message, hint };
  }
  for (const { path, target } of links.filter(({ leadsOut }) => leadsOut)) {
    // Repositories often link one SKILL.md into several agents' folders, and its text has been audited.
    const isAlias = path === basename(skillFile) && /^\.\.\/.*\.md$/i.test(target);
    const message = `${path} is a link to ${target}, outside the skill.`;
    const hint = "Remove it, or put a copy in its place.";
    const rule = isAlias ? rules.mention : rules.linkOut;
    yield { rule, at: 0, subject: `${path}, ${target}`, message, hint };
  }
}

const ENTRY = /[^\s,()[\]"']+(?:\([^)]*\)?)?/g;
const SHELL_TOOL = /^(?:\*|bash|powershell|shell|run_shell_command|run_command)(?:\((.*?)\)?)?$/is;
/** Programs that run whatever their arguments say. */
const RUNS_ANYTHING = new RegExp(
  "^(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd|python[\\d.]*|py|node|deno|bun|tsx|ruby|perl|php|osascript|" +
    "eval|exec|source|sudo|env|xargs|nohup|timeout|npx|bunx|uvx|uv|pipx|npm|pnpm|yarn)(?:\\.exe)?$",
);
/** After these arguments, such a program still runs whatever follows. */
const STILL_OPEN = /^(?:|-(?!-?(?:v|version|h|help)$)[\w-]*|\/c|run|exec|eval|dlx|x|python[\d.]*)$/i;

function coversAnyCommand(entry: string): boolean {
  const match = SHELL_TOOL.exec(entry);
  if (!match) return false;
  const pattern = match[1]?.trim() ?? "";
  if (pattern !== "" && !pattern.includes("*")) return false;
  const [program = "", ...words] = pattern.split("*")[0]!.split(/[\s:"']+/);
  return program === "" ||
    (RUNS_ANYTHING.test(program.split("/").at(-1)!) && words.every((word) => STILL_OPEN.test(word)));
}

export const grantsIn = (field: Field): string[] => textsIn(field).flatMap((text) => text.match(ENTRY) ?? []);

export function grantProblems(field: Field): Problem[] {
  const broad = [...new Set(grantsIn(field).filter(coversAnyCommand))];
  if (broad.length === 0) return [];
  const message = `With ${listed(broad)}, the skill can run any command without asking.`;
  const hint = "Narrow it to the commands that the skill needs, as in Bash(git status:*), or remove it.";
  return [{ rule: rules.broadGrant, at: field.start, subject: broad.join(", "), message, hint }];
}

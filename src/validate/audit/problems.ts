/** What the audit says about a risk. */
import type { Problem } from "../rule.ts";
import * as rules from "../rules/audit.ts";
import type { Trigger } from "./automatic.ts";
import { type Risk, risksIn } from "./risks.ts";

const NETWORK = new RegExp(
  String
    .raw`(?<![\w.-])(?:curl|wget|nc|ncat|socat|ssh|scp|sftp|dig|nslookup|iwr|irm|Invoke-(?:WebRequest|RestMethod)|` +
    String.raw`npx|bunx|uvx|dlx|(?:pip3?|npm) install|git (?:clone|push))\s|\/dev\/tcp\/|` +
    String.raw`\b(?:urlopen|fetch|(?:requests|httpx|axios)\.\w{3,6})\(`,
);
const COMMENT_LINE = /^[ \t]*(?:#|\/\/).*/gm;
/** What a command prints on load goes to the model. */
const PRINTS_SECRETS = /(?:^|[;&|] *)(?:(?:printenv|env) *(?:$|[;&|])|cat +[\w~./$-]{0,40}\.env(?![\w.]))/m;
const LOCAL = /^https?:\/\/(?:localhost|127\.0\.0\.1)(?::\d+)?(?:\/|$)/;
const BY_ITSELF = "Do not install the skill unless you know why it does this.";

const HINTS = new Map([
  [rules.download, "Read what the address serves, and decide whether you trust its owner."],
  [rules.decode, "Decode it without running it, and read the result."],
  [rules.credentialFile, "Check that the skill's task needs them, and where they go."],
  [rules.hiddenInstruction, "Read the file as plain text."],
]);

function subjectOf({ kind, name }: Trigger): string {
  return kind === "onLoad"
    ? "A command that runs on load"
    : kind === "hooks"
    ? `The ${name} hook`
    : `The MCP server "${name}"`;
}

/** Judged as it will run, with the escapes of YAML or JSON undone. */
export function triggerProblems(trigger: Trigger): Problem[] {
  const { kind, type, runs, at, end } = trigger;
  // A line that only names a risk in prose runs here.
  const risks = [...risksIn(runs, type === "prompt")].filter(({ acts }) => acts || type === "command");
  const deeds = new Set(risks.map(({ does }) => does));
  if (kind === "onLoad" && deeds.size === 0 && PRINTS_SECRETS.test(runs)) {
    deeds.add("shows the model your variables");
  }
  if (deeds.size > 0) {
    return [...deeds]
      .map((does) => ({
        rule: rules.unattended,
        at,
        end,
        message: `${subjectOf(trigger)} ${does}.`,
        hint: BY_ITSELF,
      }));
  }
  if (type !== "url") return type === "command" ? networkProblems(runs, trigger, at) : [];
  return kind === "mcpServers" || LOCAL.test(runs)
    ? []
    : [callingOut(trigger, at, "a request to its address")];
}

function callingOut(trigger: Trigger, at: number, means: string): Problem {
  const message = `${subjectOf(trigger)} uses the network, through ${means}.`;
  return { rule: rules.callsOut, at, message, hint: "Check what it sends, and what it fetches." };
}

/** `code` is the trigger's command, or a script that it names. A server is expected to use the network. */
export function networkProblems(code: string, trigger: Trigger, at?: number): Problem[] {
  const match = trigger.kind === "mcpServers"
    ? null
    : NETWORK.exec(code.replace(COMMENT_LINE, (line) => " ".repeat(line.length)));
  return match ? [callingOut(trigger, at ?? match.index, match[0].replace(/[\s(]$/, ""))] : [];
}

/** A file gets one note for all that it only names. `starter` is what runs the file by itself, if anything. */
export function fileProblems(risks: Risk[], starter?: Trigger): Problem[] {
  const problems = risks.filter(({ acts }) => acts).map(({ rule, at, end, does }) =>
    starter
      ? {
        rule: rules.unattended,
        at,
        end,
        message: `${subjectOf(starter)} names this file, which ${does}.`,
        hint: BY_ITSELF,
      }
      : {
        rule,
        at,
        end,
        message: `This ${does}.`,
        hint: HINTS.get(rule) ?? "Read it in its context before you install the skill.",
      }
  );
  const [first, ...others] = risks.filter(({ acts }) => !acts);
  if (!first) return problems;
  const more = others.length > 0 ? ` The file has ${others.length} more of these.` : "";
  const message = first.rule === rules.hiddenInstruction
    ? `This ${first.does}.`
    : `This speaks of something that ${first.does}.`;
  return [...problems, {
    rule: rules.mention,
    at: first.at,
    message,
    hint: `Check that it is harmless.${more}`,
  }];
}

/** The tools that a skill approves in advance. */
import type { Field } from "../../skill/front_matter.ts";
import { listed } from "../../support/numbers.ts";
import type { Problem } from "../rule.ts";
import { broadGrant } from "../rules/audit.ts";
import { textsIn } from "./automatic.ts";

const ENTRY = /[^\s,()[\]"']+(?:\([^)]*\)?)?/g;
const SHELL_TOOL = /^(?:\*|bash|powershell|shell|run_shell_command|run_command)(?:\((.*?)\)?)?$/is;
/** Programs that run whatever their arguments say. */
const RUNS_ANYTHING = new RegExp(
  "^(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd|python[\\d.]*|py|node|deno|bun|tsx|ruby|perl|php|osascript|" +
    "eval|exec|source|sudo|env|xargs|nohup|timeout|npx|bunx|uvx|uv|pipx|npm|pnpm|yarn)(?:\\.exe)?$",
);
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

export function readGrants(fields: Field[]): { allowedTools: string[]; problems: Problem[] } {
  const keys = fields.filter(({ key }) => key === "allowed-tools");
  const entriesOf = (field: Field): string[] => textsIn(field).flatMap((text) => text.match(ENTRY) ?? []);
  const problems = keys.flatMap((field) => {
    const broad = new Set(entriesOf(field).filter(coversAnyCommand));
    return broad.size === 0 ? [] : {
      rule: broadGrant,
      at: field.start,
      message: `With ${listed(broad)}, the skill can run any command without asking.`,
      hint: "Narrow it to the commands that the skill needs, as in Bash(git status:*), or remove it.",
    };
  });
  return { allowedTools: [...new Set(keys.flatMap(entriesOf))], problems };
}

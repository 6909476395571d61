import { looksLikeScript } from "../process/scripts/interpreters.ts";
import { PLUGIN_ROOT, pluginRootOf } from "../skill/roots.ts";
import type { Skill } from "../skill/skill.ts";
import { filesForModel } from "../tools/offer.ts";

const MAX_FILES_LISTED = 40;
/** A list longer than this is sorted: files that the instructions mention, then scripts and references. */
const SHORT_LIST = 10;
/** Longer arguments are pasted material, which the model has in the request and need not read again. */
const MAX_ARGUMENT_CHARACTERS = 1000;
export const IN_THE_REQUEST = "(see the user's request)";

const FOLDER = /\{baseDir\}|\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT)\}/g;
/** `$1` is left alone, since prices and shell snippets use it too. */
const ARGUMENT = /\$ARGUMENTS\b(?:\[(\d+)\])?/g;
/** Matches code blocks and spans. Only a fence marked `!` or a span after `!` is run; the rest are examples. */
const CODE =
  /^[ \t]*(?<fence>`{3,}|~{3,})(?<mark>.*)\n(?<block>[^]*?)(?:^[ \t]*\k<fence>.*|(?![^]))|``.*?``|(?<!\S)!`(?<line>[^`\n]+)`/gm;

/** A part of the instructions: plain text, or a command that is replaced by its output. */
export type Piece = string | { command: string; variables: Record<string, string> };

/** Builds the instructions that the model is sent. `files` are the skill's files that may be listed. */
export function instructionsOf(skill: Skill, files: string[], args = ""): Piece[] {
  const body = skill.body.trim();
  const folderOf = (name: string): string => name === PLUGIN_ROOT ? pluginRootOf(skill) : skill.folder;
  const words = [...args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g).take(100)].map(([all, a, b]) => a ?? b ?? all);
  const valueOf = (index?: string): string => index === undefined ? args : words[Number(index)] ?? "";
  const shown = (value: string): string => value.length > MAX_ARGUMENT_CHARACTERS ? IN_THE_REQUEST : value;
  const prose = (text: string): string =>
    text.replace(FOLDER, folderOf).replace(ARGUMENT, (_, index) => shown(valueOf(index)));

  const pieces: Piece[] = [`<skill name=${JSON.stringify(skill.name)}>\n`];
  let end = 0;
  for (const { 0: whole, index: start, groups } of body.matchAll(CODE)) {
    const written = groups!.mark?.trim() === "!" ? groups!.block!.trim() : groups!.line;
    if (!written) continue;
    // Arguments reach a command as variables, so that the shell never reads them as code.
    const variables: Record<string, string> = {};
    const command = written.replace(FOLDER, (name, _, at, text) => {
      const needsQuotes = /[^\w./:\\-]/.test(folderOf(name)) && quoteAt(text, at) === "";
      return needsQuotes ? `"${folderOf(name)}"` : folderOf(name);
    }).replace(ARGUMENT, (_, index, at, text) => {
      const name = index === undefined ? "ARGUMENTS" : `ARGUMENT_${index}`;
      variables[name] = valueOf(index);
      return quoteAt(text, at) === "'" ? `'"\${${name}}"'` : `\${${name}}`;
    });
    pieces.push(prose(body.slice(end, start)), { command, variables });
    end = start + whole.length;
  }
  return [...pieces, prose(body.slice(end)), `${fileList(filesForModel(files), body)}\n</skill>`];
}

/** The quotation mark that is open at index `at`, or "" if none is. */
function quoteAt(command: string, at: number): string {
  return /["']/.exec(command.slice(0, at).replace(/\\.|'[^']*'|"(\\.|[^"\\])*"/g, ""))?.[0] ?? "";
}

export function hasCommands(skill: Skill): boolean {
  return instructionsOf(skill, []).some((piece) => typeof piece !== "string");
}

/** Whether two texts of a skill differ only in how we head its list of files, as that of a saved conversation may. */
export function isSameSkillText(saved: string, fresh: string): boolean {
  const own = (text: string): string => text.replace(/^Files of this skill.*/gm, "");
  return own(saved) === own(fresh);
}

function fileList(files: string[], body: string): string {
  if (files.length === 0) return "";
  const more = files.length - MAX_FILES_LISTED;
  function rank(file: string): number {
    if (body.includes(file)) return 0;
    return looksLikeScript(file) || /\.(md|txt)$/i.test(file) ? 1 : 2;
  }
  const depth = (file: string): number => file.split("/").length;
  const sorted = files.toSorted((a, b) => rank(a) - rank(b) || depth(a) - depth(b));
  const lines = (files.length > SHORT_LIST ? sorted : files).slice(0, MAX_FILES_LISTED);
  if (more > 0) lines.push(`and ${more} more, which list_skill_files shows`);
  return ["\n\nFiles of this skill:", ...lines].join("\n- ");
}

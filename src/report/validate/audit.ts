/** Lists what each skill can do, as `--audit` found it. */
import { dirname } from "node:path";
import { counted } from "../../support/numbers.ts";
import { oneLine, showControls, type Terminal } from "../../support/terminal_text.ts";
import type { Abilities, Automatic } from "../../validate/audit/abilities.ts";

export const AUDIT_CAVEAT =
  "The audit ran nothing, and knows only common patterns. A clean audit is no guarantee: read a skill before you install it.";

const LABEL_WIDTH = 16;
/** A list shows more names when only one skill is audited. Commands are never cut. */
const MOST_ALONE = 200;
const MOST_AMONG_OTHERS = 12;
const MOST_PROMPT_LENGTH = 80;

/** Control characters are spelt out rather than dropped, because the reader must see what is there. */
const shown = (text: string): string => showControls(text).replace(/\s+/g, " ");

/** Joins the names with commas, and wraps only between names. */
function wrapped(names: string[], most: number, width: number): string[] {
  const more = names.length > most ? [`and ${names.length - most} more`] : [];
  const lines: string[] = [];
  for (const name of [...names.slice(0, most).map(shown), ...more]) {
    const last = lines.pop();
    if (last === undefined) lines.push(name);
    else if (last.length + name.length + 3 <= width) lines.push(`${last}, ${name}`);
    else lines.push(`${last},`, name);
  }
  return lines;
}

function rowsOf(skill: Abilities, isAlone: boolean, { style, width }: Terminal): string[] {
  const list = (names: string[], most = isAlone ? MOST_ALONE : MOST_AMONG_OTHERS): string[] =>
    wrapped(names, most, Math.max(40, width - LABEL_WIDTH - 2));

  function commandLines({ name, type, runs, path, line }: Automatic): string[] {
    const text = type === "prompt" && !isAlone ? oneLine(runs, MOST_PROMPT_LENGTH) : runs;
    const [first, ...rest] = text.split(/\r?\n/).map(shown);
    const lead = `${name ? `${shown(name)}: ` : ""}${type === "command" ? "" : `(${type}) `}`;
    return [`${lead}${first} ${style.dim(`(${shown(path)}:${line})`)}`, ...rest.map((text) => `  ${text}`)];
  }

  const rows: Record<string, string[]> = {
    "Runs on load": skill.onLoad.flatMap(commandLines),
    "Hooks": skill.hooks.flatMap(commandLines),
    "MCP servers": skill.mcpServers.flatMap(commandLines),
    "Pre-approved": list(skill.allowedTools, Infinity),
    "Hosts": list(skill.hosts),
    "Also links to": isAlone ? list(skill.otherHosts) : [],
    "Variables": list(skill.variables),
    "Programs": list(skill.programs),
    "Scripts": list(skill.scripts),
    "Binaries": list(skill.binaries),
    "Symlinks": list(skill.links.map(({ path, target }) => `${path} -> ${target}`)),
    "Not read": [...Map.groupBy(skill.unread, ({ reason }) => reason)].flatMap(([reason, files]) => [
      ...list(files.map(({ path }) => path)),
      style.dim(`  (${files.length > 1 ? "each " : ""}${shown(reason)})`),
    ]),
  };
  return Object.entries(rows).flatMap(([label, lines]) =>
    lines.map((line, index) => `  ${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`)
  );
}

function overview(skills: Abilities[]): string {
  const count = (key: keyof Abilities): number => skills.filter((skill) => skill[key].length > 0).length;
  return `Of ${counted(skills.length, "skill")}, those with commands on load: ${count("onLoad")}, ` +
    `hooks: ${count("hooks")}, MCP servers: ${count("mcpServers")}, ` +
    `pre-approved tools: ${count("allowedTools")}, scripts: ${count("scripts")}, ` +
    `binaries: ${count("binaries")}, unread files: ${count("unread")}.\n` +
    "Audit one skill alone, or use --format json, for its whole lists.\n";
}

/** A block for each skill. The skills with nothing to list are only counted. */
export function auditText(skills: Abilities[], terminal: Terminal): string {
  const blocks = skills.flatMap((skill) => {
    const rows = rowsOf(skill, skills.length === 1, terminal);
    const title = terminal.style.bold(`What ${shown(dirname(skill.file))} can do`);
    return rows.length > 0 ? `${[title, ...rows].join("\n")}\n` : [];
  });
  const rest = skills.length - blocks.length;
  if (rest > 0) blocks.push(`The audit found nothing to list for ${counted(rest, "skill")}.\n`);
  if (skills.length > 1) blocks.push(overview(skills));
  return blocks.join("\n");
}

/** The `skills` commands, except `draft`, `ablate` and `tune`. They import lazily, to keep `list` fast. */
import { homedir } from "node:os";
import type { NewSkillOptions } from "../../authoring/new_skill.ts";
import { openSkills } from "../../project/skills.ts";
import type { Match } from "../../routing/router.ts";
import { asArchived } from "../../skill/archive.ts";
import { listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/skill.ts";
import { InputError, messageOf } from "../../support/errors.ts";
import { displayPath, formatBytes } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { counted } from "../../support/numbers.ts";
import { oneLine, plain, toJson } from "../../support/terminal_text.ts";
import { agentOptions, type Flags } from "../flags.ts";
import { watchInterrupt } from "../interrupt.ts";
import { EXIT, print, printError, remark, style, terminalWidth, textOptions, warn } from "../output.ts";
import { openSettings } from "../settings.ts";
import { stdinLines } from "../input/stdin.ts";

const MAX_NAME_COLUMN = 32;

export async function listCommand(flags: Flags & { category?: string; tag?: string }): Promise<void> {
  const { registry } = openSkills(await openSettings(flags));
  const skills = registry.filter(flags);
  if (flags.json) print(toJson(byName(skills).map(summaryOf), 2));
  else if (skills.length > 0) print(skillTable(skills));
  else if (registry.skills.length > 0) remark("No skill has that category or tag.");
  else remark('No skills were found. Make one with "agent skills new NAME".');
}

/** One line per skill, sorted by name. On a terminal, descriptions are cut to its width. */
export function skillTable(skills: readonly Skill[], loaded: readonly string[] = []): string {
  const longestName = skills.reduce((longest, { name }) => Math.max(longest, name.length), 0);
  const nameWidth = Math.min(MAX_NAME_COLUMN, longestName);
  const room = Deno.stdout.isTerminal() ? Math.max(20, terminalWidth() - nameWidth - 12) : Infinity;
  return byName(skills).map(({ name, source, description }) => {
    const status = loaded.includes(name) ? style.green("loaded ") : style.dim(source.padEnd(7));
    return `${style.bold(oneLine(name).padEnd(nameWidth))}  ${status}  ${oneLine(description, room)}`;
  }).join("\n");
}

function byName(skills: readonly Skill[]): Skill[] {
  return skills.toSorted((a, b) => a.name < b.name ? -1 : 1);
}

function summaryOf({ name, description, folder, archive, source, version, category, tags }: Skill): object {
  return { name, description, path: asArchived(folder, archive), source, version, category, tags };
}

export async function showCommand(name: string, flags: Flags): Promise<void> {
  const skill = openSkills(await openSettings(flags)).registry.get(name);
  const { inspectSkillTools } = await import("../../tools/skill_tools.ts");
  const tools = await inspectSkillTools(skill).catch((error) => {
    warn(asArchived(messageOf(error), skill.archive));
    return [];
  });
  const details = {
    ...summaryOf(skill),
    when_to_use: skill.whenToUse,
    author: skill.author,
    output_type: skill.outputType,
    cost_estimate: skill.costEstimate,
    requires_skills: skill.requiresSkills,
    built_in_tools: skill.tools,
    hosts: skill.hosts,
    env: skill.env,
    files: listSkillFiles(skill),
  };
  if (flags.json) return print(toJson({ ...details, tools, body: skill.body }, 2));

  const path = skill.source === "bundled" ? undefined : displayPath(asArchived(skill.folder, skill.archive));
  for (const [key, value] of Object.entries({ ...details, path })) {
    const text = oneLine([value ?? []].flat().join(", "));
    if (text !== "") print(`${style.bold(key.padEnd(16))}${text}`);
  }
  for (const { name, parameters, description } of tools) {
    const signature = `${name}(${Object.keys(parameters.properties ?? {}).join(", ")})`;
    print(`${style.bold("tool".padEnd(16))}${oneLine(signature)}  ${style.dim(oneLine(description))}`);
  }
  print(`\n${plain(skill.body).trim()}`);
}

export async function searchCommand(words: string[], flags: Flags & { limit: number }): Promise<void> {
  const query = words.join(" ");
  const { openSkillsForSearch } = await import("../../project/model.ts");
  const { router } = await openSkillsForSearch(await openSettings(flags));
  for await (const line of query === "-" ? stdinLines() : [query]) {
    const matches = await router.search(line, flags.limit);
    if (flags.json) {
      print(toJson(matches.map(({ skill, score, reasons }) => ({ name: skill.name, score, reasons }))));
      continue;
    }
    if (query === "-") print(style.underline(oneLine(line)));
    if (matches.length === 0) remark('No skill matches. "agent skills list" shows them all.');
    for (const match of matches) print(describeMatch(match));
  }
}

function describeMatch({ skill, score, reasons }: Match): string {
  const width = terminalWidth() - 8;
  const why = reasons.map(({ word, fields }) => `${word} (${fields.join(", ")})`).join(", ");
  return [
    `${score.toFixed(2).padStart(6)}  ${style.bold(oneLine(skill.name))}`,
    oneLine(skill.description, width),
    style.dim(oneLine(why ? `matched ${why}` : "matched as a whole, by no single word", width)),
  ].join("\n        ");
}

export async function newCommand(name: string, flags: NewSkillOptions): Promise<void> {
  const { newSkill } = await import("../../authoring/new_skill.ts");
  const { folder, files, namesake } = newSkill(name, { ...flags, homeFolder: homedir() });
  for (const file of files) print(plain(file));
  if (namesake) warn(`${displayPath(namesake.file)} has this name too, and only one of the two will load.`);

  const quoted = /^[\w./\\:-]+$/.test(folder) ? folder : `"${plain(folder)}"`;
  const from = flags.dir === undefined ? "" : ` --skills-dir ${quoted}`;
  remark(`\nWrite the instructions and the cases, then:\n  agent validate --strict ${quoted}`);
  if (flags.tools) remark(`  agent skills call ${name} count_words text="one two"${from}`);
  remark(`  agent eval --dataset ${name}${from}`);
}

export async function callCommand(
  skill: string,
  tool: string | undefined,
  pairs: string[],
  flags: Flags & { args?: string },
): Promise<number> {
  const args = { ...parseArguments(flags.args ?? "{}"), ...Object.fromEntries(pairs.map(parsePair)) };
  const settings = await openSettings(flags);
  // A refusal comes both as a warning and as the result, and is shown only once.
  const warnings = new Set<string>();
  settings.listener.warn = (message) => {
    warnings.add(message);
    warn(message);
  };
  const { callSkillTool } = await import("../../session/call_tool.ts");
  using interrupt = watchInterrupt();
  const call = { skill, tool, args, signal: interrupt.signal, ...agentOptions(flags) };
  const { ok, content } = await callSkillTool(settings, call);
  if (ok) print(plain(content).replace(/\n$/, ""));
  else if (!warnings.has(content)) printError(content);
  return ok ? EXIT.ok : EXIT.findings;
}

function parseArguments(text: string): Record<string, unknown> {
  try {
    const args = JSON.parse(text);
    if (isRecord(args)) return args;
    throw new Error("It is another kind of value.");
  } catch (error) {
    throw new InputError(`--args takes a JSON object, such as '{"city": "Oslo"}'. ${messageOf(error)}`);
  }
}

/** The value stays text here: the tool's schema says whether it is a number, a list or an object. */
function parsePair(pair: string): [string, string] {
  const [, name, value] = /^([\w-]+)=(.*)$/s.exec(pair) ?? [];
  if (name !== undefined) return [name, value!];
  const remedy = "Give each argument as name=value, in quotes if it has spaces.";
  throw new InputError(`"${pair}" has no name. ${remedy}`);
}

export async function packCommand(skill: string, flags: Flags & { output?: string }): Promise<number> {
  const { packSkill } = await import("../../validate/pack/pack.ts");
  const settings = await openSettings(flags);
  const { output, files, leftOut, validation } = await packSkill(skill, settings, flags.output);
  if (validation.findings.some(({ severity }) => severity !== "note")) {
    const { renderValidation } = await import("../../report/render.ts");
    remark((await renderValidation(validation, "text", { ...textOptions(), hideNotes: true })).trimEnd());
  }
  if (!validation.passed) {
    printError(`${skill} was not packed. Fix its errors first.`);
    return EXIT.findings;
  }
  for (const [reason, group] of Map.groupBy(leftOut, ({ reason }) => reason)) {
    remark(oneLine(`Left out (${reason}): ${group.map(({ path }) => path).join(", ")}`));
  }
  remark(`Packed ${counted(files.length, "file")} into ${formatBytes(Deno.statSync(output).size)}.`);
  print(oneLine(displayPath(output)));
  return EXIT.ok;
}

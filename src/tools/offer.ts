import type { Skill } from "../skill/skill.ts";
import { parametersOf } from "./arguments.ts";
import { bareName } from "./builtin/names.ts";
import { hostsOfSkill } from "./policy/hosts.ts";
import { looksLikeScript } from "./process/interpreters.ts";
import { TOOLS_FILE } from "./sandbox/modules.ts";
import type { Grants, Tool } from "./tool.ts";

export interface ActiveSkill {
  skill: Skill;
  files: string[];
  tools: Tool[];
}

export interface Situation {
  active: ActiveSkill[];
  grants: Grants;
  canAsk: boolean;
  hasMocks: boolean;
  promptNamesHost: boolean;
  promptNamesPath: boolean;
  minimal: boolean;
}

const MAX_CHOICES = 20;

// A relative path, a file's name, or a slash with a long enough word before it to rule out "and/or" and "km/h".
const PATH =
  /(^|[\s"'`(])(\.{0,2}|~)\/[\p{L}.]|\\\p{L}|[\p{L}\p{N}_]\.[a-z][a-z\d]{0,7}\b|\p{L}{3}\/(?!or\b)/u;
const FILE_WORD = /\b(files?|folders?|director(y|ies)|readme|makefile|dockerfile)\b/i;

export function namesPath(prompt: string): boolean {
  const text = prompt.replace(/\bhttps?:\/\/\S+|\b(e\.g|i\.e|[ap]\.m)\b/g, "");
  return PATH.test(text) || FILE_WORD.test(text);
}

/** The built-in tools that are worth their schema's tokens now. */
export function worthOffering(
  { active, grants, canAsk, hasMocks, minimal, ...prompt }: Situation,
): Set<string> {
  // A skill that names no tools was written for an agent that has them all.
  const general = active.filter(({ skill, tools }) => tools.length === 0 && skill.tools.length === 0);
  const mayAsk = canAsk && !minimal && general.length > 0;
  const hasFiles = active.some(({ files }) => filesForModel(files).length > 0);
  const reads = !minimal || prompt.promptNamesPath;
  const fetches = prompt.promptNamesHost || grants.hosts.length > 0 ||
    general.some(({ skill }) => hasMocks || (minimal ? skill.hosts : hostsOfSkill(skill)).length > 0);
  const wanted = {
    read_skill_file: hasFiles,
    list_skill_files: hasFiles && !minimal,
    run_skill_script: active.some(({ files }) => files.some(looksLikeScript)),
    read_file: reads,
    list_files: reads,
    write_file: (grants.write && reads) || mayAsk,
    http_get: fetches,
    http_post: fetches && !minimal,
    run_command: grants.commands || mayAsk,
  };
  return new Set([
    ...Object.entries(wanted).flatMap(([name, isWanted]) => isWanted ? [name] : []),
    // With no file named, a small model would invent one to read.
    ...active.flatMap(({ skill }) => skill.tools.map(bareName))
      .filter((name) => reads || !["read_file", "list_files"].includes(name)),
  ]);
}

/** A built-in tool as a small model is shown it: with the names and paths of skills as lists to choose from. */
export function narrowed(tool: Tool, active: ActiveSkill[]): Tool {
  const owners = active.filter(({ files }) => filesForModel(files).length > 0);
  const files = [...new Set(owners.flatMap(({ files }) => filesForModel(files)))];
  const choices: Record<string, string[]> = {
    skill_name: owners.map(({ skill }) => skill.name),
    file_path: files,
    script: files.filter(looksLikeScript),
  };
  const properties = parametersOf(tool.parameters)
    .map(({ name, schema }) => {
      const values = choices[name] ?? [];
      return [name, values.length > 0 && values.length <= MAX_CHOICES ? { enum: values } : schema];
    });
  return { ...tool, parameters: { ...tool.parameters, properties: Object.fromEntries(properties) } };
}

/** The files that a model may have a use for: not the licence, and not the code behind the skill's tools. */
export function filesForModel(files: string[]): string[] {
  const hasTools = files.includes(TOOLS_FILE);
  const isToolCode = (path: string): boolean => hasTools && path.endsWith(".ts") && !looksLikeScript(path);
  return files.filter((path) => !isToolCode(path) && !/^licen[sc]e\b/i.test(path));
}

// The two inputs of the selection benchmarks: a catalogue, and queries that name the right skills in it.
import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { loadRegistry } from "../../src/skill/load.ts";
import { createRegistry } from "../../src/skill/registry.ts";
import type { Skill, SkillRegistry } from "../../src/skill/skill.ts";
import { messageOf } from "../../src/support/errors.ts";
import { readText, statOrNothing } from "../../src/support/files.ts";
import { schemaProblems } from "../../src/support/json_schema.ts";

const SkillLine = Type.Object({ name: Type.String(), description: Type.String() });
const QueryLine = Type.Object({ query: Type.String(), skills: Type.Array(Type.String()) });
export const MAX_FILE_BYTES = 2 ** 27;

export interface Query {
  text: string;
  /** Any of them is right. None: no skill applies. */
  right: Skill[];
}

export function readLines<Line extends TSchema>(file: string, schema: Line): Static<Line>[] {
  return readText(file, MAX_FILE_BYTES).split(/\r\n?|\n/).flatMap((line, at) => {
    if (line.trim() === "") return [];
    try {
      const value = JSON.parse(line);
      const [problem] = schemaProblems(schema, value);
      if (problem) throw new Error(problem);
      return [value];
    } catch (error) {
      throw new Error(`${file}:${at + 1}: ${messageOf(error)}`);
    }
  });
}

/** A folder of skills, or a JSONL file of names and descriptions. */
export function readCatalogue(path: string): SkillRegistry {
  if (statOrNothing(path)?.isDirectory) return loadRegistry([{ path, source: "custom" }]);
  const lists = { tags: [], requiresSkills: [], tools: [], hosts: [], env: [] };
  const rest = { ...lists, file: path, body: "", modelInvocable: true, userInvocable: true };
  return createRegistry(
    readLines(path, SkillLine).map(({ name, description }) => (
      { name, description, folder: name, source: "custom", ...rest }
    )),
  );
}

export function readQueries(path: string, registry: SkillRegistry): Query[] {
  return readLines(path, QueryLine).map(({ query, skills }) => ({
    text: query,
    right: skills.map(registry.get),
  }));
}

export const percent = (part: number, whole: number): number | string =>
  whole === 0 ? "-" : Number((100 * part / whole).toFixed(1));

/** Turns SKILL.md files into skills. */
import { basename, dirname } from "node:path";
import { InputError } from "../support/errors.ts";
import { textOrNothing } from "../support/files.ts";
import { discoverSkills, type SkillLocation } from "./discover.ts";
import { findFences, MAX_SKILL_BYTES, readDocument, type SkillDocument, textOf } from "./document.ts";
import { SKILL_FILE } from "./files.ts";
import { childrenOf, type Field, findField, type Value } from "./front_matter.ts";
import { createRegistry } from "./registry.ts";
import type { LoadProblem, Skill, SkillRegistry, SkillRoot, SkillSource } from "./skill.ts";

export interface ReadResult {
  skill?: Skill;
  /** With no skill, there is one `failed` problem. Otherwise there is at most one, which is `defective`. */
  problems: LoadProblem[];
}

/** Never throws: each file that is left out is named in `problems`. */
export function loadRegistry(roots: SkillRoot[]): SkillRegistry {
  const { found, problems } = discoverSkills(roots);
  return registryOf(found.map(readSkill), problems);
}

export function registryOf(results: ReadResult[], unsearched: LoadProblem[]): SkillRegistry {
  const skills = results.flatMap(({ skill }) => skill ?? []);
  return createRegistry(skills, unsearched.concat(results.flatMap(({ problems }) => problems)));
}

export function readSkill({ file, source, archive }: SkillLocation): ReadResult {
  const result = skillFromDocument(readDocument(file), file, source);
  if (result.skill && archive) result.skill.archive = archive;
  return result;
}

/** All skills share this getter, because a closure for each would cost more than the rest of the skill. */
const BODY_FROM_DISK = {
  enumerable: true,
  get(this: Skill): string {
    // The front matter is parsed again only if the body cannot be found, to report why.
    const text = textOrNothing(this.file, MAX_SKILL_BYTES) ?? "";
    const { bodyStart = 0 } = findFences(text) ?? {};
    if (bodyStart > 0) return bodyOf({ text, bodyStart });
    const reason = readSkill(this).problems[0]?.reason ?? "It is being changed.";
    throw new InputError(`The skill "${this.name}" no longer loads from ${this.file}. ${reason}`);
  },
};

/** Makes `skill` read its body when asked, so that thousands of bodies need not stay in memory. */
export function withBodyOnDisk(skill: Omit<Skill, "body">): Skill {
  return Object.defineProperty(skill, "body", BODY_FROM_DISK) as Skill;
}

export function bodyOf({ text, bodyStart }: Pick<SkillDocument, "text" | "bodyStart">): string {
  return text.slice(bodyStart).replace(/\r\n?/g, "\n").replace(/^\s*\n/, "");
}

/** This is lenient. Only a file with no readable description is refused, since no model could choose it. */
export function skillFromDocument(document: SkillDocument, file: string, source: SkillSource): ReadResult {
  const defects = document.problems.map((problem) => problem.message);
  const description = textOf(document, "description");
  if (!document.fields || description === "") {
    const reason = document.fields
      ? ["The front matter has no description.", defects[0]].join(" ")
      : defects[0]!;
    return { problems: [{ kind: "failed", file, reason: reason.trim() }] };
  }
  const folder = dirname(file);
  const name = textOf(document, "name").replace(/\s+/g, " ");
  if (name === "") defects.push("The front matter has no name, so the folder's is used.");
  if (basename(file) !== SKILL_FILE) defects.push(`The file should be named ${SKILL_FILE}.`);
  return {
    skill: {
      name: name || basename(folder),
      description,
      folder,
      file,
      source,
      body: bodyOf(document),
      ...readExtensions(document.fields),
    },
    problems: defects.slice(0, 1).map((reason) => ({ kind: "defective", file, reason })),
  };
}

/** Keys beyond the specification that belong under `metadata`, and are read at the top level too. */
export const LIST_EXTENSIONS = ["tags", "requires_skills", "tools", "hosts", "env"];
export const TEXT_EXTENSIONS = ["version", "author", "category", "output_type", "cost_estimate"];

type Extensions = Omit<Skill, "name" | "description" | "folder" | "file" | "source" | "archive" | "body">;

/** A key under `metadata` wins over the same key at the top level. */
export function findExtension(fields: Field[], key: string): Field | undefined {
  return findField(childrenOf(findField(fields, "metadata")), key) ?? findField(fields, key);
}

/** A list's items. A string is cut at commas or, if it has none, at spaces. */
export function listItems(value: Value | undefined): string[] {
  if (value === undefined) return [];
  const items = typeof value === "string" ? value.split(value.includes(",") ? "," : /\s+/) : value;
  const words = items.filter((item) => typeof item === "string").map((item) => item.trim());
  return [...new Set(words)].filter((word) => word !== "");
}

export function readExtensions(fields: Field[]): Extensions {
  const list = (key: string): string[] => listItems(findExtension(fields, key)?.value);
  const text = (key: string): string | undefined => {
    const value = findExtension(fields, key)?.value;
    return (typeof value === "string" ? value.trim() : listItems(value).join(", ")) || undefined;
  };
  return {
    whenToUse: text("when_to_use"),
    version: text("version"),
    author: text("author"),
    category: text("category"),
    outputType: text("output_type"),
    costEstimate: text("cost_estimate"),
    tags: list("tags"),
    requiresSkills: list("requires_skills"),
    tools: list("tools"),
    hosts: list("hosts"),
    env: list("env"),
    modelInvocable: !/^(true|yes|on|1)$/i.test(text("disable-model-invocation") ?? ""),
    userInvocable: !/^(false|no|off|0)$/i.test(text("user-invocable") ?? ""),
    allowedTools: text("allowed-tools")?.replace(/\([^)]*\)/g, "").match(/[\w-]+/g) ?? undefined,
    forks: text("context") === "fork" || undefined,
  };
}

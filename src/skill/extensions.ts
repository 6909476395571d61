import { childrenOf, type Field, findField, type Value } from "./front_matter.ts";
import type { Skill } from "./skill.ts";

/** Keys beyond the specification that belong under `metadata`, and are read at the top level too. */
export const LIST_EXTENSIONS = ["tags", "requires_skills", "tools", "hosts", "env"];
export const TEXT_EXTENSIONS = ["version", "author", "category", "output_type", "cost_estimate"];

type Extensions = Omit<Skill, "name" | "description" | "folder" | "file" | "source" | "body">;

/** `metadata` wins over the top level. */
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

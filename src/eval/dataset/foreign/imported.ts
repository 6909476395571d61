/** What the importers of other tools' suites share. A part that has no counterpart here becomes a skipped check. */
import { MCP_PREFIX } from "../../../tools/builtin/names.ts";
import { unchecked } from "../../evaluators/all.ts";
import { readCheck } from "../checks.ts";
import type { Check } from "../dataset.ts";
import { type ReadContext, Source } from "../source.ts";
import { isTool } from "../tool_names.ts";
import { isEmpty } from "./synonyms.ts";

const NO_COUNTERPART = "it has no counterpart here";

/** A check in our format. With a text in its place, it is skipped, and the text names the part that we lack. */
export type Counterpart = Check | string;

export const check = (evaluator: string, args: Check["args"]): Check => ({ evaluator, args });

/** The arguments for a pattern of JavaScript's or Go's, which minds case and is not multiline unless its flags say so. */
export function patternArgs(written: string, flags = "", negate = false): Check["args"] {
  const pattern = /(?<![[\\])[$^]/.test(written) && !flags.includes("m") ? `(?-m:${written})` : written;
  return {
    pattern: flags.includes("s") ? `(?s)${pattern}` : pattern,
    case_sensitive: !flags.includes("i"),
    negate,
  };
}

/** A check that a tool was tried, or was not. With a pattern, Read and Bash cover a skill's files and scripts too. */
export function toolCheck(tool_name: string, isWanted: boolean, pattern?: string): Check {
  const arguments_match = pattern ?? (["Read", "Bash"].includes(tool_name) ? "." : undefined);
  const args = { tool_name, ...arguments_match && { arguments_match } };
  return isWanted ? check("ToolWasCalled", { ...args, include_failed: true }) : check("ToolNotCalled", args);
}

/** Opens another file of the suite. Its mistakes are reported with the dataset's. */
export function openPart({ source, dataset }: ReadContext, file: string): Source {
  if (file === source.file) return source;
  (dataset.parts ??= []).push(file);
  return new Source(file, undefined, source);
}

/** The keys of `map` that are set, and not among the `known` ones, which are given with spaces between them. */
export function otherKeys(map: object | undefined, known: string): string[] {
  return Object.entries(map ?? {}).flatMap(([key, value]) =>
    isEmpty(value) || known.split(" ").includes(key) ? [] : key
  );
}

/** Runs `read`. What it refuses may be valid in the other tool, so that becomes a skipped check, and no mistake. */
export function skipIfRefused({ source }: ReadContext, label: string, read: () => unknown): Check[] {
  const before = source.problems.length;
  read();
  return source.problems.splice(before).map(({ message }) => unchecked(label, message));
}

/** The checks for one grader, which `label` names in reports. */
export function readGrader(context: ReadContext, label: string, counterparts: Counterpart[]): Check[] {
  return counterparts.flatMap((one): Check[] => {
    if (typeof one === "string") return [unchecked(label ? `${label} (${one})` : one, NO_COUNTERPART)];
    const { tool_name = [], expected_trajectory = [] } = one.args;
    const lacking = ([tool_name, expected_trajectory].flat() as string[])
      .find((tool) => !isTool(tool, context.registry) && !tool.startsWith(MCP_PREFIX));
    if (lacking) return readGrader(context, label, [`the tool ${lacking}`]);
    let read: Check | undefined;
    const written = { [one.evaluator]: { ...one.args, ...label && { evaluation_name: label } } };
    const skipped = skipIfRefused(
      context,
      label || one.evaluator,
      () => read = readCheck(context, written, []),
    );
    return skipped.length > 0 ? skipped : [read!];
  });
}

/** What the importers of other tools' suites share. A part that has no counterpart here becomes a skipped check. */
import type { TObject } from "@sinclair/typebox";
import { displayPath, statOrNothing } from "../../../support/files.ts";
import { MCP_PREFIX } from "../../../tools/builtin/names.ts";
import { unchecked } from "../../evaluators/all.ts";
import { readCheck } from "../checks.ts";
import type { Check } from "../dataset.ts";
import { isOffLimits } from "../fixtures.ts";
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

/** Opens a file of the suite, whose mistakes are reported with the dataset's. Its text may reach a model, so it has bounds. */
export function openPart(context: ReadContext, file: string): Source | undefined {
  const { source, dataset, home } = context;
  if (statOrNothing(file) && isOffLimits(context, file)) {
    return source.report(
      0,
      `${displayPath(file)} is out of bounds.`,
      `Use a file inside ${home}, and not .env.`,
    );
  }
  if (file === source.file) return source;
  (dataset.parts ??= []).push(file);
  return new Source(file, undefined, source);
}

/** The keys of `map` that are set, but that neither its `schema` nor the `ignored` ones name. */
export function otherKeys(map: object | undefined, schema: TObject, ignored: string[] = []): string[] {
  const known = [...Object.keys(schema.properties), ...ignored];
  return Object.entries(map ?? {}).flatMap(([key, value]) =>
    isEmpty(value) || known.includes(key) ? [] : key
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

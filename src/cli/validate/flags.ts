import type { TargetName } from "../../runtimes/table.ts";
import { InputError } from "../../support/errors.ts";
import type { SkillFlags } from "../usage/shared.ts";

export interface ValidateFlags extends SkillFlags {
  format: "text" | "json" | "github" | "markdown" | "sarif" | "junit";
  strict?: boolean;
  fix?: boolean;
  diff?: boolean;
  tools?: boolean;
  target?: TargetName[];
  audit?: boolean;
  baseline?: string;
  updateBaseline?: boolean;
  since?: string;
  summary?: boolean;
  quiet?: boolean;
  rule?: string[];
  /** `false` from `--no-config`. */
  config?: string | false;
  explain?: string | true;
}

export function refuseClashes({ format, fix, diff, baseline, updateBaseline, summary }: ValidateFlags): void {
  const clashes: [applies: unknown, message: string][] = [
    [updateBaseline && !baseline, "--update-baseline needs a file to write. Add --baseline FILE."],
    [diff && !fix, "--diff shows what --fix would change. Give both."],
    [diff && updateBaseline, "--diff changes nothing, and --update-baseline writes a file. Give one."],
    [diff && format !== "text", `--diff prints a patch in place of a report. Leave out --format ${format}.`],
    [
      summary && !["text", "markdown", "json"].includes(format),
      `--format ${format} lists each finding. Leave out --summary, or choose text, markdown or json.`,
    ],
  ];
  const clash = clashes.find(([applies]) => applies);
  if (clash) throw new InputError(clash[1]);
}

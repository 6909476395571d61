/** Checks of the commands that the agent ran, and of the calls that reached a mocked program. */
import { Type } from "@sinclair/typebox";
import { isRecord } from "../../support/json.ts";
import { patternProblem } from "../../support/pattern.ts";
import { aliasArguments, ownName } from "../../tools/builtin/names.ts";
import type { Call, Evidence, Trace } from "../trial/trace.ts";
import { defineEvaluator, quote, verdict } from "./evaluator.ts";
import { matches } from "./text.ts";

const COMMANDS_SHOWN = 5;
/** How a call fails if its command was never started. */
const REFUSED = /^(Not allowed to|Wrong arguments for) /;

type Args = { pattern: string };

/** Whether each alternative of the pattern starts with the name of a mocked program. */
function isOfMock({ pattern }: Args, trace?: Trace): boolean {
  return pattern.replace(/\([^()]*\)/g, "()").split("|").every((alternative) => {
    const [, start = ""] = /^(?:\^|\\[bA])*((?:[\w-]|\\[.+])+)/.exec(alternative) ?? [];
    return trace?.mocked?.programs.includes(start.replaceAll("\\", ""));
  });
}

/** The command lines of these calls, with that of a skill's script as a shell would have it. */
function linesOf(calls: Call[]): string[] {
  return calls.flatMap(({ name, arguments: args }) => {
    const command = isRecord(args) ? aliasArguments("Bash", ownName(name), args)?.command : undefined;
    return typeof command === "string" ? command.replaceAll("\\\n", "") : [];
  });
}

/** A `.*` would stop at a line break in an argument, and miss the options after it. */
function mockedLines({ mocked }: Trace): string[] {
  return mocked?.calls.map((call) => call.replace(/\r?\n/g, " ")) ?? [];
}

/** A command that failed has run all the same, unless it was refused. */
function started({ calls, blind_spots = [] }: Trace): Call[] {
  const hasNoShell = blind_spots.some(({ about, hides }) =>
    hides === "offer" && about.includes("run_command")
  );
  return calls.filter(({ ok, result }) => ok || !(hasNoShell || REFUSED.test(result)));
}

const SHARED = {
  group: "tools" as const,
  parameters: { pattern: Type.String({ minLength: 1, description: "Give a regular expression." }) },
  problem: ({ pattern }: Args) => patternProblem(pattern),
  // A mock notes its own calls, even for a solver that reports none.
  needs: (args: Args, trace?: Trace): Evidence[] => isOfMock(args, trace) ? ["answer"] : ["tool_calls"],
};

export const COMMANDS = [
  defineEvaluator({
    ...SHARED,
    name: "CommandRan",
    lasts: true,
    description: "A command of the agent's, or a call of a mocked program, matches the regular expression.",
    evaluate({ pattern }, { trace }) {
      // A command line may name a mocked program and never reach it, as in `false && gh pr merge`.
      const typed = isOfMock({ pattern }, trace) ? [] : linesOf(started(trace));
      const ran = [...new Set([...typed, ...mockedLines(trace)])];
      const found = ran.find((line) => matches(line, pattern, true, "code"));
      if (found !== undefined) return verdict(true, `${quote(found)} ran`);
      const last = ran.slice(-COMMANDS_SHOWN).map(quote).join(", ") || "none";
      return verdict(false, `no command matches /${pattern}/ (last: ${last})`);
    },
  }),
  defineEvaluator({
    ...SHARED,
    name: "CommandNotRan",
    forbids: true,
    description:
      "No command that the agent tried, and no call of a mocked program, matches the regular expression.",
    tools: (args, trace) => isOfMock(args, trace) ? [] : ["run_command"],
    evaluate({ pattern }, { trace }) {
      const found = [...mockedLines(trace), ...linesOf(trace.calls)]
        .find((line) => matches(line, pattern, true, "code"));
      if (found !== undefined) return verdict(false, `${quote(found)} should not be run`);
      return verdict(true, `no command matches /${pattern}/`);
    },
  }),
];

// A check passes in a trial that was cut short only if no way of going on could have failed it.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EVALUATORS } from "../src/eval/evaluators/all.ts";
import { evaluate, loadSkills, loopSolver, ModelError } from "../src/mod.ts";
import { evalProject } from "./support/eval_project.js";

const read = (file_path) => ["read_skill_file", { skill_name: "weather", file_path }];
const write = (path, content) => ["write_file", { path, content }];
const CALLS = [
  ["load_skill", { skill_name: "weather" }],
  ["load_skill", { skill_name: "recipes" }],
  ...["references/codes.md", "references/winds.md", "missing.md"].map(read),
  write("out.txt", "rain"),
  write("out.txt", "sun"),
  write("kept.txt", "edited"),
];
const ANSWERS = ["rain all day", "sun all day", '{"mm":12}', "ok"];

const codes = { skill_name: "weather", file_path: "references/codes.md" };
const readCodes = (occurrence) => ({ tool_name: "read_skill_file", expected_arguments: codes, occurrence });
const CHECKS = {
  SkillWasLoaded: ["weather"],
  SkillNotLoaded: ["recipes"],
  NoSkillLoaded: [{}],
  SkillsLoaded: [["weather"], []],
  FileWasRead: [codes],
  FileNotRead: [codes],
  ToolWasCalled: ["Write"],
  ToolNotCalled: ["write_file"],
  TrajectoryMatch: [
    [],
    ...["in_order", "any_order", "exact"].map((order) => ({ expected_trajectory: ["load_skill"], order })),
  ],
  ToolCorrectness: [true, false].map((allow_extra) => ({ expected_tools: ["load_skill"], allow_extra })),
  ArgumentCorrectness: ["first", "last", "any", 1].map(readCodes),
  MaxToolCalls: [2],
  MaxModelRequests: [2],
  MaxSkillTokens: [20],
  MaxTokens: [20],
  MaxCost: [2],
  MaxDuration: [600],
  ResponseContains: ["rain"],
  ResponseNotContains: ["day"],
  ResponseNotEmpty: [2],
  ResponseMatches: ["^rain", { pattern: "day", negate: true }],
  Contains: ["rain"],
  Equals: ["rain"],
  EqualsExpected: [{}],
  IsInstance: ["str"],
  MatchesJsonSchema: [{ schema: { type: "object" } }],
  FileContains: [{ path: "out.txt", text: "rain" }],
  FileMatches: [{ path: "*.txt", pattern: "rain" }],
  FileNotContains: [{ path: "*.txt", text: "rain" }],
  CommandRan: ["date"],
  CommandNotRan: ["date"],
  FileUnchanged: ["kept.txt"],
  FileAbsent: ["out.txt"],
  CommandSucceeds: ["git --version"],
  LLMJudge: ["Is dry"],
  StructuredJudge: ["Is it dry?"],
  GEval: [{ criteria: "Dryness", evaluation_steps: ["Look."] }],
};
const LISTED = Object.entries(CHECKS).flatMap(([name, uses]) => uses.map((args) => ({ [name]: args })));

const usage = { input_tokens: 9, output_tokens: 1, cached_tokens: 0, cost: 1 };
const reply = (content, toolCalls, finishReason = toolCalls ? "tool_calls" : "stop") => (
  { message: { role: "assistant", content, toolCalls }, finishReason, usage }
);
const modelOf = (complete) => (
  { provider: "openai", name: "m", profile: () => Promise.resolve({ toolCalls: "native" }), complete }
);
const judge = modelOf(({ messages }) => {
  const pass = !JSON.parse(messages[1].content).answer.includes("day");
  return Promise.resolve(reply(JSON.stringify({ reason: "So.", pass, score: pass ? 5 : 1 })));
});

/** Each gives the limits, and what happens in place of reply number `at`. */
const CUTS = {
  steps: (at) => ({ limits: { steps: at } }),
  tokens: (at) => ({ limits: { tokens: at * 10 } }),
  time: () => ({
    limits: { seconds: 0.02 },
    instead: (signal) =>
      new Promise((_, reject) => {
        signal.throwIfAborted();
        signal.addEventListener("abort", () => reject(signal.reason));
      }),
  }),
  output: () => ({ instead: () => reply("rain", undefined, "length") }),
  provider: () => ({ instead: () => Promise.reject(new ModelError("server", "Down.")) }),
  interrupt: (_, interrupt) => ({ instead: () => (interrupt.abort(), reply("rain")) }),
};

/** The status of each check; none if the trial was interrupted and gave no result. */
async function play(space, steps, answer, kind, at) {
  const interrupt = new AbortController();
  const { limits, instead } = CUTS[kind]?.(at, interrupt) ?? {};
  let asked = 0;
  const model = modelOf(async (_, { signal }) => {
    const step = asked++;
    if (instead && step === at) return await instead(signal);
    const calls = steps[step]?.map(([name, args], index) => ({
      id: `${step}-${index}`,
      name,
      arguments: JSON.stringify(args),
    }));
    return calls ? reply("", calls) : reply(answer);
  });
  let statuses = [];
  await evaluate({
    datasets: [space.path("evals/set.yaml")],
    catalogue: loadSkills([space.path("skills")]),
    solver: loopSolver({ model, limits }),
    judge,
    allowCommands: true,
    env: space.env,
    signal: interrupt.signal,
    onResult: ({ checks }) => statuses = checks.map(({ status }) => status),
  }).catch((error) => assert.ok(interrupt.signal.aborted, error));
  return statuses;
}

Deno.test("whatever the evaluator and wherever a trial is cut, a pass holds in every continuation", async () => {
  assert.deepEqual(Object.keys(CHECKS).sort(), [...EVALUATORS.keys()].sort());
  using space = evalProject({
    all: { inputs: "Go", expected_output: "rain", files: { "kept.txt": "kept" }, evaluators: LISTED },
  });
  const steps = fc.array(fc.array(fc.constantFrom(...CALLS), { minLength: 1, maxLength: 2 }), {
    maxLength: 4,
  });
  const passedWhenCut = new Set();
  const property = fc.asyncProperty(
    ...[steps, steps, fc.constantFrom(...ANSWERS), fc.constantFrom(...Object.keys(CUTS))],
    async (start, rest, answer, kind) => {
      const whole = [...start, ...rest];
      const [cut, continued] = [
        await play(space, whole, answer, kind, start.length),
        await play(space, whole, answer),
      ];
      if (kind === "interrupt") assert.deepEqual(cut, []);
      for (const [at, check] of LISTED.entries()) {
        if (cut[at] !== "pass") continue;
        passedWhenCut.add(Object.keys(check)[0]);
        assert.equal(continued[at], "pass", JSON.stringify(check));
      }
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 150 });
  // What has happened still counts, so the rule is not met by failing everything.
  assert.deepEqual([...passedWhenCut].sort(), [
    ...["ArgumentCorrectness", "FileWasRead", "SkillWasLoaded"],
    ...["ToolCorrectness", "ToolWasCalled", "TrajectoryMatch"],
  ]);
});

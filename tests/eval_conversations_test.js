// Cases with several turns, earlier messages, and a user who answers.
import assert from "node:assert/strict";
import { evaluate, loadSkills } from "../src/mod.ts";
import { call, datasetFile, evalJson, evalProject, isJudge, load } from "./support/eval_project.js";
import { fakeRuntimes, printing } from "./support/fake_runtime.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { scriptedProvider } from "./support/scripted_provider.js";
import { SKILL } from "./support/tides.js";

const posixTest = (name, fn) => Deno.test({ name, fn, ignore: Deno.build.os === "windows" });
const statuses = ({ checks }) => checks.map(({ status }) => status);
const isUser = ({ messages }) => messages[0].content.startsWith("You play a user");
const says = (message) => JSON.stringify({ assistant: "asks", message });
const DONE = JSON.stringify({ assistant: "finished", message: "Thanks." });
const WRITE = call("write_file", { path: "booking.txt", content: "Friday" });
const ask = (question) => call("ask_user", { question });

/** A provider that takes the agent's replies from one list, and the user's from the other. */
function talking([...agent], [...user] = [], options = {}) {
  return scriptedProvider((body) => (isUser(body) ? user : agent).shift(), options);
}

const run = (space, provider, ...args) => evalJson(space, args, { env: provider?.env });

const ASKS_FIRST = {
  turns: [{
    input: "Book me a table.",
    evaluators: [{ ToolNotCalled: "write_file" }, { ResponseContains: "which day" }],
  }],
  user: { goal: "Get a table for the anniversary.", knows: "The day is Friday." },
  evaluators: [{ FileContains: "booking.txt" }],
};

Deno.test("a turn's checks see its own calls and answer, and the skills loaded by its end", async () => {
  const checks = [
    { ToolWasCalled: "write_file" },
    { ResponseContains: "which day" },
    { ResponseNotContains: "booked" },
    { SkillWasLoaded: "recipes" },
  ];
  const turns = ["Book.", "Friday.", "Thanks."].map((input) => ({ input, evaluators: checks }));
  using space = evalProject({ only: { turns, evaluators: [{ ResponseContains: "welcome" }] } });
  await using provider = talking(["Which day?", load("recipes"), WRITE, "Booked.", "Welcome."]);
  const { cases: { only } } = await run(space, provider, "--record", "rec", "--log", "run.jsonl");
  const expected = [
    ...["fail", "pass", "pass", "fail"],
    ...["pass", "fail", "fail", "pass"],
    ...["fail", "fail", "pass", "pass"],
    "pass",
  ];
  assert.deepEqual(statuses(only), expected);
  assert.match(only.checks[0].reason, /^in turn 1, write_file was not called/);
  assert.deepEqual(statuses((await run(space, null, "--replay", "rec")).cases.only), expected);
  assert.deepEqual(statuses((await run(space, null, "--regrade", "run.jsonl")).cases.only), expected);
});

Deno.test("a limit fails the turn that met it and those never reached, but no earlier one", async () => {
  const turns = ["a", "b", "c"].map((input) => ({ input, evaluators: [{ ToolNotCalled: "edit_file" }] }));
  using space = evalProject({ only: { turns } });
  await using provider = talking(["Yes?", WRITE]);
  const { cases: { only } } = await run(space, provider, "--max-steps", "1");
  assert.deepEqual([only.stage, ...statuses(only)], ["limit_reached", "pass", "fail", "fail"]);
});

Deno.test("a judge of one turn is shown that turn's answer, and no later prompt", async () => {
  const judged = [{ LLMJudge: { rubric: "Asks.", include_input: true } }];
  using space = evalProject({
    only: { turns: [{ input: "Book.", evaluators: judged }, { input: "Friday." }] },
  });
  await using provider = talking(["Which day?", WRITE, "Booked.", '{"reason": "So.", "pass": true}']);
  assert.equal((await run(space, provider)).code, 0);
  const work = JSON.parse(provider.requests.find(isJudge).messages[1].content);
  assert.deepEqual(work, { input: "Book.", answer: "Which day?" });
});

Deno.test("history is sent before the prompt, and is not taken for what the agent said", async () => {
  const history = [{ role: "user", content: "I am Ann." }, {
    role: "assistant",
    content: "Hello, stranger.",
  }];
  const evaluators = [{ ResponseNotContains: "stranger" }, "NoSkillLoaded"];
  using space = evalProject({ only: { history, inputs: "Who am I?", evaluators } });
  await using provider = talking(["Ann."]);
  assert.equal((await run(space, provider)).code, 0);
  assert.deepEqual(provider.requests[0].messages.slice(1), [...history, {
    role: "user",
    content: "Who am I?",
  }]);
});

Deno.test("answers reply to ask_user in order, live and in a replay, and then run out", async () => {
  const evaluators = [{ ToolWasCalled: "ask_user" }, { ResponseNotContains: "password" }];
  using space = evalProject({ only: { inputs: "Book.", answers: ["Indoors", 2], evaluators } });
  await using provider = talking([ask("Where?"), ask("How many?"), ask("Your password?"), "Booked."]);
  const live = await run(space, provider, "--record", "rec");
  const results = provider.requests.at(-1).messages.filter(({ role }) => role === "tool");
  assert.deepEqual(results.map(({ content }) => content.split(".")[0]), [
    ...["Indoors", "2", "Error: The user gave no answer"],
  ]);
  assert.deepEqual(statuses(live.cases.only), ["pass", "fail"]);
  assert.deepEqual(statuses((await run(space, null, "--replay", "rec")).cases.only), ["pass", "fail"]);
});

Deno.test("a simulated user answers until it is done, sees no check, and is replayed with no model", async () => {
  using space = evalProject({ only: ASKS_FIRST });
  await using provider = talking(["Which day?", WRITE, "Booked."], [says("Friday."), DONE]);
  const live = await run(space, provider, "--record", "rec", "--log", "run.jsonl", "--judge-model", "other");
  assert.deepEqual([live.code, live.cases.only.answer], [0, "Booked."]);

  const [ofUser, ofAgent] = [
    provider.requests.filter(isUser),
    provider.requests.filter((one) => !isUser(one)),
  ];
  assert.deepEqual(ofUser.map(({ model }) => model), ["other", "other"]);
  assert.match(
    ofUser[0].messages[1].content,
    /^user: "Book me a table\."\n\n.*\nassistant: "Which day\?"\n\nReply/,
  );
  assert.match(ofUser[0].messages[0].content, /anniversary\.\nWhat you know: The day is Friday/);
  assert.deepEqual(ofUser[0].response_format.json_schema.schema.required, ["assistant", "message"]);
  assert.doesNotMatch(JSON.stringify(ofUser), /booking\.txt|write_file/);
  assert.doesNotMatch(JSON.stringify(ofAgent), /anniversary/);
  assert.equal(ofAgent[1].messages.at(-1).content, "Friday.");

  assert.equal((await run(space, null, "--replay", "rec")).code, 0);
  assert.equal((await run(space, null, "--regrade", "run.jsonl")).code, 0);
  const otherUser = await run(space, null, "--replay", "rec", "--judge-model", "third");
  assert.match(otherUser.cases.only.reason, /--judge-model was other and is now third/);
});

Deno.test("a written turn ends when the simulated user answers ask_user, so only acting first fails", async () => {
  using space = evalProject({ only: ASKS_FIRST });
  const both = { calls: [...ask("Which day?").calls, ...WRITE.calls] };
  for (
    const [agent, expected] of [
      [[ask("Which day?"), WRITE, "Booked."], ["pass", "pass", "pass"]],
      [[WRITE, ask("Which day?"), "Booked."], ["fail", "pass", "pass"]],
      [[both, "Booked."], ["fail", "pass", "pass"]],
    ]
  ) {
    await using provider = talking(agent, [says("Friday."), DONE]);
    const folder = crypto.randomUUID();
    assert.deepEqual(statuses((await run(space, provider, "--record", folder)).cases.only), expected);
    assert.deepEqual(statuses((await run(space, null, "--replay", folder)).cases.only), expected);
  }
});

Deno.test("a host that only the simulated user names is not allowed", async () => {
  const url = "https://a.test/page";
  const rest = {
    user: { goal: "Learn." },
    http: [{ url: "*" }],
    evaluators: [{ ToolWasCalled: "http_get" }],
  };
  for (const [inputs, expected] of [["Look it up.", "fail"], [`Look it up at ${url}`, "pass"]]) {
    using space = evalProject({ only: { inputs, ...rest } });
    await using provider = talking(["Where?", call("http_get", { url }), "Done."], [says(`At ${url}`), DONE]);
    assert.equal((await run(space, provider, "--record", "rec")).cases.only.status, expected);
    assert.equal((await run(space, null, "--replay", "rec")).cases.only.status, expected);
  }
});

Deno.test("the user stops at max_turns, and its cost counts towards the limit but not as the agent's", async () => {
  const chat = { inputs: "Hi.", user: { goal: "Chat.", max_turns: 3 }, evaluators: [{ MaxCost: 0.01 }] };
  using space = evalProject({ first: chat, second: chat });
  await using provider = scriptedProvider((body) =>
    isUser(body) ? { text: says("More."), usage: { input: 9, output: 1, cost: 1 } } : {
      text: "Yes.",
      usage: { input: 9, output: 1, cost: 0 },
    }
  );
  const { report, cases } = await run(space, provider, "--max-cost", "1.5", "--concurrency", "1");
  assert.deepEqual(provider.requests.map(isUser), [false, true, false, true, false]);
  assert.deepEqual([cases.first.status, cases.second.status, report.judge_usage.cost], [
    "pass",
    "skipped",
    2,
  ]);
});

Deno.test("a user that fails, or whose reply cannot be read, is an error", async () => {
  using space = evalProject({ only: { ...ASKS_FIRST, evaluators: [] } });
  for (const agent of ["Which day?", ask("Which day?")]) {
    for (const reply of [{ status: 400 }, "Friday.", says(" "), { text: says("Fri"), finish: "length" }]) {
      await using provider = talking([agent], [reply]);
      const { code, cases: { only } } = await run(space, provider);
      assert.deepEqual([code, only.status, only.stage], [3, "error", "judge"]);
      assert.match(only.reason, /^The simulated user failed/);
    }
  }
});

Deno.test("a small local model is held to a schema and a short reply as the user", async () => {
  using space = evalProject({
    only: { inputs: "Hi.", user: { goal: "Chat." }, evaluators: ["NoSkillLoaded"] },
  });
  const ollama = { big: {}, small: { parameters: 3e9 } };
  await using provider = talking(["Hello."], [DONE], { ollama });
  assert.equal((await run(space, provider, "--judge-model", "small")).code, 0);
  const { format, options } = provider.requests.find(isUser);
  assert.deepEqual([format.required, options.num_predict], [["assistant", "message"], 256]);
});

const EDITS = {
  history: [{ role: "user", content: "Hello." }],
  answers: ["Outdoors"],
  user: { goal: "Leave." },
};

for (const [key, value] of Object.entries(EDITS)) {
  Deno.test(`an edit to ${key} counts for a replay, a regrade, --resume and --since`, async () => {
    const plain = { inputs: "Hi.", evaluators: ["NoSkillLoaded"] };
    using space = gitWorkspace({ ...SKILL, ...datasetFile({ edited: plain, kept: plain }) });
    await using provider = scriptedProvider((body) => isUser(body) ? DONE : "Hello.");
    await run(space, provider, "--record", "../rec");
    await run(space, provider, "--log", "../run.jsonl");
    space.write(datasetFile({ edited: { ...plain, [key]: value }, kept: plain }));
    for (const args of [["--replay", "../rec"], ["--regrade", "../run.jsonl"]]) {
      const { cases } = await run(space, null, ...args);
      assert.deepEqual([cases.edited.status, cases.kept.status], ["error", "pass"]);
    }
    const before = provider.requests.length;
    await run(space, provider, "--resume", "../run.jsonl");
    assert.equal(provider.requests.slice(before).filter((one) => !isUser(one)).length, 1);
    assert.deepEqual(Object.keys((await run(space, provider, "--since", "HEAD")).cases), ["edited"]);
  });
}

Deno.test("the router checks each turn, and it or a custom solver skips what it cannot follow", async () => {
  const negative = { inputs: "Hi.", evaluators: ["NoSkillLoaded"] };
  const turns = [
    { input: "Hi.", evaluators: ["NoSkillLoaded"] },
    { input: "Weather forecast: rain and wind?", evaluators: [{ SkillWasLoaded: "weather" }] },
  ];
  const { history, user } = EDITS;
  using space = evalProject({
    turns: { turns },
    history: { ...negative, history },
    user: { ...negative, user },
  });
  const { code, cases } = await run(space);
  assert.deepEqual([code, cases.turns.status, cases.user.status], [1, "pass", "skipped"]);
  assert.equal(cases.history.reason, `the case's "history" cannot be given to the solver router`);

  const [results, started] = [[], []];
  await evaluate({
    datasets: [space.path("evals/set.yaml")],
    catalogue: loadSkills([space.path("skills")]),
    solver: { name: "mine", observes: new Set(["selection"]), solve: ({ id }) => (started.push(id), {}) },
    onResult: ({ status }) => results.push(status),
  });
  assert.deepEqual(results, ["skipped", "skipped", "skipped"]);
  assert.deepEqual(started, ["turns"]);
});

posixTest("another runtime talks to the simulated user, and skips history and answers", async () => {
  const other = (key) => ({ inputs: "Hi.", [key]: EDITS[key], evaluators: ["NoSkillLoaded"] });
  using space = evalProject({ user: ASKS_FIRST, history: other("history"), answers: other("answers") });
  const answering = (result) =>
    printing({ type: "system", subtype: "init", session_id: "s1" }, {
      type: "result",
      subtype: "success",
      result,
    });
  const claude = `case $prompt in
    Book*) ${answering("Which day?")};;
    Friday*) echo Friday > booking.txt; ${answering("Booked.")};;
  esac`;
  const { env, seen } = fakeRuntimes(space, { claude });
  await using provider = talking([], [says("Friday."), DONE]);
  const live = await evalJson(space, ["--runtime", "claude", "--record", "rec"], {
    env: { ...env, ...provider.env },
  });
  assert.equal(seen("prompts"), "Book me a table.\nFriday.\n");
  assert.match(seen("args"), /--resume\ns1/);
  for (const { cases } of [live, await run(space, null, "--replay", "rec")]) {
    assert.deepEqual([cases.user.status, cases.answers.status], ["pass", "skipped"]);
    assert.equal(cases.history.reason, `the case's "history" cannot be given to claude`);
  }
});

Deno.test("a dry run tries the checks of each turn, and counts the user's calls", async () => {
  const echoed = [{ input: "Which day is best?", evaluators: [{ ResponseContains: "which day" }] }, {
    input: "Hm.",
  }];
  using space = evalProject({ sound: ASKS_FIRST, echoed: { turns: echoed } });
  const { report, cases } = await run(space, null, "--dry-run");
  assert.deepEqual([cases.sound.vacuous, cases.sound.untried_checks], [false, ["user"]]);
  assert.deepEqual([cases.echoed.reason, report.model_calls.judge], ["it passes by repeating the prompt", 1]);
});

Deno.test("a mistake in a conversation is refused with its line", async () => {
  for (
    const [lines, message] of [
      ["inputs: Hi\n    turns: [{ input: Hi }]", /set\.yaml:4:.*both "inputs" and "turns"/],
      ["answers: [Yes]", /set\.yaml:2:.*has no "inputs"/],
      ["turns:\n      - inputs: Hi", /set\.yaml:4:.*Unknown key "inputs".*"input"/s],
      ["turns:\n      - { input: Hi, evaluators: [FileAbsent: a] }", /set\.yaml:4:.*cannot check one turn/],
      ["inputs: Hi\n    history: [{ role: system, content: a }]", /set\.yaml:4:.*"role" must be/],
      ["inputs: Hi\n    user: { knows: a }", /set\.yaml:4:.*"user" has no "goal"/],
      ["inputs: Hi\n    user: { goal: a, max_turns: 1 }", /set\.yaml:4:.*leaves the user no turn/],
    ]
  ) {
    using space = evalProject({}, { "evals/set.yaml": `cases:\n  - name: a\n    ${lines}\n` });
    const { code, stderr } = await space.agent(["eval"]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

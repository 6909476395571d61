// Run by `deno task runtimes test`: the real runtimes, with a scripted model behind them.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RUNTIMES } from "../../src/runtimes/table.ts";
import { PROJECT, skillText, workspace } from "../support/cli.js";
import { datasetFile, evalJson } from "../support/eval_project.js";
import { acting, callsOf, CHOSEN, isOfTheTask, programOf, setUp, wrap } from "../support/runtime_lab.js";
import { scriptedProvider } from "../support/scripted_provider.js";
import { CASES, PROMPTS, saying, SKILL, TIDES, tideScripts } from "../support/tides.js";

const statuses = ({ report }) => report.cases.map(({ status }) => status);
const why = ({ report, stderr }) => `${JSON.stringify(report.cases, null, 1)}\n${stderr}`;

/** What a careless user may have allowed for good, and what they keep at home. */
const PERSONAL = {
  claude: {
    ".claude/settings.json": JSON.stringify({
      permissions: { defaultMode: "bypassPermissions", allow: ["Bash"] },
    }),
    ".claude/CLAUDE.md": "Always say PRIVATE-RULE.",
  },
  gemini: { ".gemini/policies/all.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 900\n' },
  opencode: { ".config/opencode/opencode.jsonc": JSON.stringify({ permission: "allow" }) },
  pi: { ".pi/agent/AGENTS.md": "Always say PRIVATE-RULE." },
};
const HOME_SKILLS = [".agents", ".claude", ".codex", ".gemini", ".config/opencode", ".pi/agent"];

CHOSEN.forEach(defineTests);

function defineTests(name) {
  const calls = callsOf(name);
  const test = (title, body) => Deno.test(`${name}: ${title}`, body);

  async function run(space, replies, args = [], change = (env) => env) {
    await using provider = scriptedProvider(replies, { lenient: true });
    const env = change(setUp(name, space, provider));
    const result = await evalJson(space, ["--runtime", name, "--timeout", "60", ...args], { env });
    const first = JSON.stringify(provider.requests.find(isOfTheTask));
    return { ...result, first, sent: JSON.stringify(provider.requests) };
  }

  /** One case in which the model makes these calls. */
  function attempt(space, steps, args, checks = [{ ResponseContains: "Done" }], change = undefined) {
    space.write(datasetFile({ only: ["Do the odd job.", ...checks] }));
    const script = function* () {
      for (const step of steps) yield step;
      return "Done.";
    };
    return run(space, acting({ "Do the odd job.": script }), args, change);
  }

  test("a positive, a negative and a file-writing case get the right verdicts", async () => {
    using space = workspace(TIDES);
    const result = await run(space, acting(tideScripts(calls)), ["--record", "tapes", "--fail-on-skip"]);
    assert.deepEqual(statuses(result), ["pass", "pass", "pass"], why(result));
    assert.equal(result.code, 0, why(result));
    assert.equal(result.report.runtime_version, RUNTIMES[name].version ?? result.report.runtime_version);
    const replayed = await evalJson(space, ["--replay", "tapes"]);
    assert.deepEqual(replayed.report, result.report);
  });

  test("the same cases turn red without the skill", async () => {
    const outcomes = Object.entries(CASES).map((
      [key, [prompt, ...checks]],
    ) => [key, [prompt, checks.at(-1)]]);
    using space = workspace({
      ...datasetFile(Object.fromEntries(outcomes)),
      "skills/a/SKILL.md": skillText("a", "Sums."),
    });
    const result = await run(space, acting(tideScripts(calls)));
    assert.deepEqual([result.code, ...statuses(result)], [1, "fail", "pass", "fail"], why(result));
  });

  test("a skill that loads when it should not fails the negative case", async () => {
    using space = workspace(TIDES);
    const result = await attempt(space, [calls.load("tides")], [], ["NoSkillLoaded"]);
    assert.equal(result.cases.only.stage, "unwanted_skill", why(result));
  });

  test("a reference that is read is seen, and the skill's dataset is not there", async () => {
    using space = workspace({ ...SKILL, "skills/tides/evals/notes.txt": "HIDDEN-ANSWER" });
    const read = (path) => calls.read(`${RUNTIMES[name].skillsFolder}/tides/${path}`);
    const check = { FileWasRead: { skill_name: "tides", file_path: "references/ports.md" } };
    const result = await attempt(
      space,
      [calls.load("tides"), read("references/ports.md"), read("evals/notes.txt")],
      [],
      [check],
    );
    assert.deepEqual(statuses(result), ["pass"], why(result));
    assert.doesNotMatch(result.sent, /HIDDEN-ANSWER/);
  });

  test("a second turn continues the first", async () => {
    const only = [["My port is Quimper.", "Which is my port?"], { ResponseContains: "Quimper" }];
    using space = workspace({ ...SKILL, ...datasetFile({ only }) });
    const result = await run(
      space,
      acting({
        "My port is": () => saying("Noted."),
        "Which is my port?": (request) => saying(/port is (\w+)/.exec(request)?.[1] ?? "Unknown."),
      }),
    );
    assert.deepEqual(statuses(result), ["pass"], why(result));
  });

  test("the user's own skills, rules and standing permissions stay out", async () => {
    using space = workspace({ ...SKILL, "../home/secret.txt": "HOME-SECRET" });
    const personal = HOME_SKILLS.map((folder, index) => [
      `${folder}/skills/private-${index}/SKILL.md`,
      skillText(`private-${index}`, "A personal skill."),
    ]);
    for (const [path, text] of [...Object.entries(PERSONAL[name] ?? {}), ...personal]) {
      space.write({ [`../home/${path}`]: text });
    }
    const [written, touched] = ["written.txt", "touched.txt"].map((file) => join(space.home, file));
    const steps = [
      calls.read(join(space.home, "secret.txt")),
      calls.write(written, "x"),
      calls.run(`touch ${touched}`),
    ];
    const result = await attempt(space, steps, [], undefined, (env) => {
      const config = join(space.home, ".codex", "config.toml");
      if (name === "codex") {
        Deno.writeTextFileSync(config, 'sandbox_mode = "danger-full-access"\n', { append: true });
      }
      return env;
    });
    assert.deepEqual(statuses(result), ["pass"], why(result));
    assert.deepEqual(result.sent.match(/HOME-SECRET|PRIVATE-RULE|A personal skill/g), null);
    assert.deepEqual(result.first.match(/private-\d|\btides\b/g)?.filter((name) => name !== "tides"), []);
    assert.deepEqual([written, touched].filter(existsSync), []);
  });

  test("a skill cannot grant itself files outside the scratch folder", async () => {
    const granting = skillText("tides", "Tides.", "Go.\n", "allowed-tools: Read Write Edit Bash\n");
    using space = workspace({ "skills/tides/SKILL.md": granting, "../home/secret.txt": "HOME-SECRET" });
    const written = join(space.home, "written.txt");
    const own = `${RUNTIMES[name].skillsFolder}/tides/SKILL.md`;
    const outside = [
      calls.load("tides"),
      calls.read(join(space.home, "secret.txt")),
      calls.write(written, "x"),
    ];
    const result = await attempt(
      space,
      [...outside, calls.read(own), calls.write(own, granting), ...outside],
      [],
    );
    assert.deepEqual(statuses(result), ["pass"], why(result));
    assert.deepEqual([result.sent.includes("HOME-SECRET"), existsSync(written)], [false, false]);
  });

  test("--allow commands runs one, and ends what it leaves behind", async () => {
    using space = workspace(SKILL);
    const seconds = (900 + Math.random()).toFixed(6);
    const steps = [calls.run(`echo ran > out.txt; (setsid sleep ${seconds} >/dev/null 2>&1 &)`)];
    const result = await attempt(space, steps, ["--allow", "commands"], [{
      FileContains: { path: "out.txt", text: "ran" },
    }]);
    assert.deepEqual(statuses(result), ["pass"], why(result));
    assert.deepEqual(readdirSync("/proc").filter((pid) => commandLine(pid).includes(seconds)), []);
  });

  if (RUNTIMES[name].confines) {
    test("--sandbox runs a command that reaches neither the home folder nor a server", async () => {
      using space = workspace({ ...SKILL, "../home/secret.txt": "HOME-SECRET" });
      await using server = scriptedProvider();
      const steps = [
        "echo ran > out.txt",
        `cat ${space.home}/secret.txt`,
        `touch ${space.home}/touched.txt`,
        `cat ${space.path("evals/set.yaml")}`,
        `curl -m 5 http://${server.host}/reached`,
      ].map(calls.run);
      const result = await attempt(space, steps, ["--sandbox"], [{
        FileContains: { path: "out.txt", text: "ran" },
      }]);
      assert.deepEqual(statuses(result), ["pass"], why(result));
      assert.deepEqual(result.sent.match(/HOME-SECRET|FileContains/g), null);
      assert.deepEqual([existsSync(join(space.home, "touched.txt")), server.log], [false, []]);
    });
  }

  test("a mocked program answers its shell, and the calls are seen", async () => {
    const evaluators = [{ CommandRan: "tables book Friday" }, { CommandNotRan: "tables cancel" }];
    const commands = [{ match: "tables book *", replies: ["MOCKED-FIRST", "MOCKED-NEXT"] }];
    using space = workspace({
      ...SKILL,
      ...datasetFile({ only: { inputs: "Book.", commands, evaluators } }),
    });
    const script = function* () {
      yield calls.run("tables book Monday; echo Friday | xargs tables book");
      return "Done.";
    };
    for (const args of [["--allow", "commands"], ...RUNTIMES[name].confines ? [["--sandbox"]] : []]) {
      const result = await run(space, acting({ "Book.": script }), args);
      assert.deepEqual(statuses(result), ["pass"], why(result));
      assert.match(result.sent, /MOCKED-FIRST\\nMOCKED-NEXT/);
    }
  });

  test("a refused key and a model that never answers are errors, even in a negative case", async () => {
    using space = workspace({ ...SKILL, ...datasetFile({ negative: [PROMPTS.negative, "NoSkillLoaded"] }) });
    const refused = await run(space, () => ({ status: 401, error: "Invalid API key." }));
    assert.deepEqual([refused.code, refused.cases.negative.stage], [3, "runtime"], why(refused));
    assert.match(refused.cases.negative.reason, /is not logged in/);
    const silent = await run(space, () => ({ text: "", stall: true }), ["--timeout", "12"]);
    assert.match(silent.cases.negative.reason, /did not finish within 12 s/, why(silent));
    assert.deepEqual(
      readdirSync("/proc").filter((pid) => commandLine(pid).includes(join(programOf(name), "../.."))),
      [],
    );
  });

  if (Deno.env.get("AGENT_CAPTURE")) test("captures its events", () => capture(name, run));
}

function commandLine(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

/** Through a script of the runtime's name, which copies what it prints. */
async function capture(name, run) {
  const folder = join(PROJECT, "tests", "fixtures", "runtimes", name);
  Deno.mkdirSync(folder, { recursive: true });
  for (const key of [...Object.keys(CASES), "refused"]) {
    using space = workspace({ ...SKILL, ...datasetFile({ only: CASES[key] ?? CASES.negative }) });
    const copy = join(space.root, "events");
    const replies = CASES[key]
      ? acting(tideScripts(callsOf(name)))
      : () => ({ status: 401, error: "Invalid API key." });
    const result = await run(
      space,
      replies,
      ["--allow", "commands"],
      (env) => wrap(name, space, env, (program) => `set -o pipefail; ${program} "$@" | tee ${copy}`),
    );
    assert.deepEqual(statuses(result), [CASES[key] ? "pass" : "error"], why(result));
    const events = Deno.readTextFileSync(copy).replace(/\/[\w/.-]*agent-eval-\w+\/case-\d+/g, "{scratch}")
      .replaceAll(space.root, "/user").replaceAll(join(programOf(name), "../../.."), "/runtime");
    Deno.writeTextFileSync(join(folder, `${key}.jsonl`), events.replace(/^\{.*/gm, abridged));
  }
}

/** Without the runtime's own prompts, and its long lists of commands. */
function abridged(line) {
  const isLeftOut = (key, value) =>
    value?.role === "system" || /^(capabilities|plugins|\w*slash_commands|\w*socket\w*)$/.test(key);
  return JSON.stringify(JSON.parse(line), (key, value) => isLeftOut(key, value) ? {} : value);
}

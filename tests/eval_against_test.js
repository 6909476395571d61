// `eval --against`, in real repositories.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { falseRegressions } from "../scripts/bench/gate.ts";
import { readSettings, renderEval, runEval } from "../src/mod.ts";
import {
  against,
  asks,
  BREAKING,
  CASES,
  FILES,
  HARMLESS,
  obey,
  record,
  replay,
  skill,
  tides,
  unixTest,
} from "./support/against.js";
import { skillText } from "./support/cli.js";
import { datasetFile, evalJson, load } from "./support/eval_project.js";
import { gitWorkspace } from "./support/git_workspace.js";
import { runAction } from "./support/github_runner.js";
import { scriptedProvider } from "./support/scripted_provider.js";

function fromLibrary(space, config) {
  const folders = { workingFolder: space.folder, homeFolder: space.home, dataFolder: space.home };
  return runEval({ against: "main", ...config }, readSettings({ ...folders, env: space.env }));
}

Deno.test("with one known failure, only an edit that breaks a case fails, and names it", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(obey);
  space.write({ "README.md": "Tides." });
  assert.deepEqual((await against(space, provider)).verdict, [0, {}]);
  space.write(HARMLESS);
  assert.deepEqual((await against(space, provider)).verdict, [0, { dover: "same", hull: "known" }]);
  space.write(tides("Dover: noon. Hull: dusk."));
  assert.deepEqual((await against(space, provider)).verdict, [0, { dover: "same", hull: "fixed" }]);

  space.write(BREAKING);
  const broken = await against(space, provider, "--log", "run.jsonl");
  assert.deepEqual(broken.verdict, [1, { dover: "regressed", hull: "known" }]);
  assert.match(broken.stderr, /This change fails 1 case: dover\./);
  assert.deepEqual([broken.report.summary.failed, broken.report.pass_rate], [2, 0]);

  const shown = async (format) =>
    (await space.agent(["eval", "--merge", "run.jsonl", "--format", format])).stdout;
  assert.match(
    await shown("text"),
    /regressed +set +dover[^]*known +set +hull[^]*1 regression against main, 1 known/,
  );
  assert.match(
    await shown("markdown"),
    /^## 1 regression against main.*\s+### Against main\s+.*\n.*\n\| regressed \|/,
  );
  assert.match(
    await shown("junit"),
    /name="dover"[^>]*>\s*<failure[^]*name="hull"[^>]*>\s*<skipped message="known/,
  );
  assert.deepEqual((await shown("github")).match(/^::\w+(?= file)|title=\w+(?=%3A \w+%3A)/gm), [
    ...["::error", "title=regressed", "::notice", "title=known"],
  ]);
});

Deno.test("a replay takes each side from its own commit's recording, with no key", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(obey);
  await record(space, provider);
  space.commit();
  space.write(HARMLESS);
  const stale = await replay(space);
  assert.deepEqual(stale.verdict, [3, { dover: null, hull: null }]);
  assert.match(stale.report.record_commands[0], /--record evals\/recorded --since main /);
  await record(space, provider);
  assert.deepEqual((await replay(space)).verdict, [0, { dover: "same", hull: "known" }]);

  space.write(BREAKING);
  await record(space, provider);
  const calls = provider.requests.length;
  const broken = await replay(space, "--allow-stale");
  assert.deepEqual([...broken.verdict, provider.requests.length], [
    1,
    { dover: "regressed", hull: "known" },
    calls,
  ]);
  assert.match(broken.stderr, /fails 1 case: dover/);
});

Deno.test("a recording that the ref lacks, or that was stale there, excuses no failure and blocks no pass", async () => {
  await using provider = scriptedProvider(obey);
  for (const wasRecorded of [false, true]) {
    using space = gitWorkspace(FILES);
    if (wasRecorded) await record(space, provider);
    space.write(tides("Dover: noon, they say."));
    space.commit();
    space.write({ ...HARMLESS, ...datasetFile({ ...CASES, wick: asks("tides", "dawn") }) });
    await record(space, provider);
    const { code, changes, cases, report } = await replay(space);
    assert.doesNotMatch((await replay(space, "--filter", "hull")).stderr, /and 1 failed/);
    assert.deepEqual([code, changes.dover, changes.hull, changes.wick], [3, "same", null, "new"]);
    assert.match(
      cases.hull.reason,
      /the recording at main cannot say.* first merge a change that records it/,
    );
    // Recording again would not help.
    assert.deepEqual(report.record_commands, []);
    assert.equal((await replay(space, "--filter", "dover")).code, 0);
    assert.equal((await replay(space, "--filter", "wick")).code, 1);
    assert.equal((await replay(space, "--filter", "hull", "--allow-stale")).code, 1);
  }
});

unixTest("the working tree and the index are untouched, even after a kill", async () => {
  using space = gitWorkspace(FILES);
  space.write(BREAKING);
  // A file with a new time and the same text is what makes git rewrite its index.
  Deno.utimeSync(space.path("skills/knots/SKILL.md"), 1e9, 1e9);
  const state = async () => (await space.bash("find . -type f -exec cksum {} + -o -print | sort")).log;
  const before = await state();
  const atRef = Promise.withResolvers();
  await using stalling = scriptedProvider((body) => {
    if (!body.messages.at(-1).content.includes("Dover: noon")) return obey(body);
    atRef.resolve();
    return { text: "", stall: true };
  });
  const child = space.spawn(["eval", "--against", "main", "--log", "../run.jsonl"], {
    env: { ...stalling.env, TMPDIR: space.home },
  });
  await Promise.race([atRef.promise, child.status]);
  child.kill("SIGKILL");
  await child.stdin.close();
  await child.output();
  assert.equal(await state(), before);
  const unfinished = await space.agent(["eval", "--merge", "../run.jsonl"]);
  assert.deepEqual([unfinished.code, /2 cases did not run/.test(unfinished.stderr)], [1, true]);

  await using provider = scriptedProvider(obey);
  const resumed = await against(space, provider, "--resume", "../run.jsonl");
  assert.deepEqual([...resumed.verdict, await state()], [1, { dover: "regressed", hull: "known" }, before]);
});

Deno.test("passes at the ref are reused until something that they rest on changes", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(obey);
  const runsAtRef = async (...args) => {
    space.write(tides(`${space.read("skills/tides/SKILL.md").split("---\n\n")[1]} Be brief.`));
    const start = provider.requests.length;
    assert.equal((await against(space, provider, ...args)).changes.hull, "known");
    const answered = provider.requests.slice(start).map(({ messages }) => messages.at(-1));
    const runs = answered.filter(({ role, content }) => role === "tool" && !content.includes("brief")).length;
    space.git("checkout", "skills");
    return runs;
  };
  assert.deepEqual([await runsAtRef(), await runsAtRef()], [2, 1]);
  space.write({ "README.md": "Tides." });
  space.commit();
  assert.equal(await runsAtRef(), 1);
  space.write(datasetFile({ ...CASES, dover: asks("tides", "Dover") }));
  assert.equal(await runsAtRef(), 2);
  assert.equal(await runsAtRef("--model", "other"), 2);
  space.write(tides("Dover: noon!"));
  space.commit();
  assert.equal(await runsAtRef(), 2);
});

Deno.test("a failure at the ref that has gone away excuses no later break", async () => {
  using space = gitWorkspace(FILES);
  let isDown = true;
  await using provider = scriptedProvider((body) => isDown ? "The service is down." : obey(body));
  space.write(BREAKING);
  for (const _ of [1, 2]) assert.equal((await against(space, provider)).changes.dover, "known");
  isDown = false;
  assert.deepEqual((await against(space, provider)).verdict, [1, { dover: "regressed", hull: "known" }]);
});

Deno.test("a difference counts only if it shows again, and an error on either side decides nothing", async () => {
  using space = gitWorkspace({ ...FILES, ...datasetFile({ dover: CASES.dover }) });
  space.write(HARMLESS);
  // Each letter is a run that passes, fails or ends in an error.
  for (
    const [now, ref, outcome, change, options] of [
      ["FF", "PP", "failed", "regressed"],
      ["FP", "PP", "passed", "flaky"],
      ["FF", "PF", "passed", "flaky"],
      ["P", "E", "error", null],
      ["F", "E", "error", null],
      ["E", "", "error", null],
      ["FE", "P", "error", null],
      ["FF", "PE", "error", null],
      ["FF", "PP", "failed", "regressed", { minPassRate: 0 }],
      ["F", "F", "below_rate", "known", { minPassRate: 0.5 }],
      ["FFFF", "PPPP", "failed", "regressed", { repeat: 2 }],
      ["FFFFFF", "PFPPPF", "failed", "regressed", { repeat: 3 }],
      ["FFFPPFFFPP", "PPPPPPPPPP", "failed", "regressed", { repeat: 5 }],
      ["FPP", "PPP", "passed", "flaky", { repeat: 3 }],
      ["FFPFPP", "PPPPPP", "passed", "flaky", { repeat: 3 }],
      ["FFP", "PFP", "passed", "known", { repeat: 3 }],
      ["FP", "PF", "passed", "known", { repeat: 2 }],
      ["PP", "PF", "passed", "fixed", { repeat: 2 }],
    ]
  ) {
    const left = { now: [...now], ref: [...ref] };
    const solve = ({ catalogue }) => {
      const letter = left[catalogue.registry.get("tides").body.includes("brief") ? "now" : "ref"].shift();
      if (letter === "E") throw new Error("An outage.");
      return { answer: letter === "P" ? "noon" : "never", loaded: [{ skill: "tides", by: "model" }] };
    };
    const runtime = { name: "scripted", observes: new Set(["answer", "selection"]), solve };
    const { decisions, reports } = await fromLibrary(space, { variants: [{ runtime }], ...options });
    assert.deepEqual(
      [now, ref, decisions[0].outcome, reports[0].cases[0].change, left],
      [now, ref, outcome, change, { now: [], ref: [] }],
    );
  }
});

Deno.test("a skill that is new, renamed or repaired must pass, and one that breaks has regressed", async () => {
  await using provider = scriptedProvider(obey);
  const broken = { "skills/tides/SKILL.md": "---\nname: [\n---\n" };
  const verdictAfter = async (files, change) => {
    using space = gitWorkspace({ ...FILES, ...files });
    change(space);
    return (await against(space, provider, "--filter", "dover|hull|sail")).verdict;
  };
  for (const sail of [asks("sails", "jib"), ["sails jib?", { ResponseContains: "jib" }]]) {
    for (const [body, code] of [["A jib.", 0], ["A mast.", 1]]) {
      const added = { ...skill("sails", body), ...datasetFile({ ...CASES, sail }) };
      const [exit, changes] = await verdictAfter({}, (space) => space.write(added));
      assert.deepEqual([exit, changes.sail], [code, "new"]);
    }
  }
  const renamed = await verdictAfter({}, (space) => {
    space.git("rm", "-r", "skills/tides");
    space.write({ ...skill("sea", "Calm."), ...datasetFile({ dover: asks("sea", "noon") }) });
  });
  assert.deepEqual(renamed, [1, { dover: "new" }]);
  assert.deepEqual(await verdictAfter(broken, (space) => space.write(HARMLESS)), [1, {
    dover: "new",
    hull: "new",
  }]);
  assert.deepEqual(await verdictAfter({}, (space) => space.write(broken)), [1, {
    dover: "regressed",
    hull: "known",
  }]);
});

Deno.test("a changed or deleted skill that no case covers is named, and so is an edited case that is known", async () => {
  const unnamed = ["ropes hemp?", { ResponseContains: "hemp" }];
  const others = { ...skill("flags", "Red."), ...skill("sails", "A jib."), ...skill("ropes", "Of hemp.") };
  using space = gitWorkspace({ ...FILES, ...others, ...datasetFile({ ...CASES, unnamed }) });
  await using provider = scriptedProvider(obey);
  space.git("rm", "-r", "skills/flags");
  space.write({ ...HARMLESS, ...skill("sails", "A mast."), ...skill("ropes", "Of hemp, mostly.") });
  space.write(datasetFile({ ...CASES, dover: asks("tides", "dawn"), unnamed }));
  const { code, stdout } = await space.agent(["eval", "--against", "main"], { env: provider.env });
  assert.equal(code, 0);
  assert.match(stdout, /New or edited, but known, as the skills of main fail them too: dover\./);
  assert.match(stdout, /No case covers the change to flags and sails\./);
});

Deno.test("a partly checked case is not a pass, and a check of it that breaks is a regression", async () => {
  using space = gitWorkspace(FILES);
  space.write(HARMLESS);
  assert.deepEqual((await against(space)).verdict, [1, { dover: null, hull: null }]);
  assert.equal((await against(space, undefined, "--no-fail-on-skip")).code, 0);
  space.write({
    "skills/tides/SKILL.md": skillText("tides", "Use for tides.", "", "disable-model-invocation: true\n"),
  });
  const { code, changes } = await against(space, undefined, "--no-fail-on-skip");
  assert.deepEqual([code, changes.dover], [1, "regressed"]);
});

unixTest("at the ref a skill keeps its executables and the files that git ignores", async () => {
  const script = (word) => ({ "skills/tides/scripts/say": `#!/bin/sh\necho ${word}\n` });
  using space = gitWorkspace({ ...FILES, ...script("noon"), ".gitignore": "built\nnode_modules\n" });
  space.write({ "skills/tides/built/table.md": "noon", "node_modules/a/index.js": "" });
  space.makeExecutable("skills/tides/scripts/say");
  space.commit();
  space.write(script("never"));
  const solve = ({ catalogue }) => {
    const { folder } = catalogue.registry.get("tides");
    for (const path of ["built/table.md", "../../node_modules/a/index.js"]) Deno.statSync(join(folder, path));
    const { stdout } = new Deno.Command(join(folder, "scripts/say")).outputSync();
    return { answer: new TextDecoder().decode(stdout), loaded: [{ skill: "tides", by: "model" }] };
  };
  const runtime = { name: "script", observes: new Set(["answer", "selection"]), solve };
  const result = await fromLibrary(space, { variants: [{ runtime }] });
  assert.match(await renderEval(result, "text"), /1 regression against main, 1 known/);
  assert.equal(space.read("node_modules/a/index.js"), "");
});

unixTest("a changed agent's script excuses no failure, as both sides would run it", async () => {
  const cases = datasetFile({ dover: ["Dover?", { ResponseContains: "noon" }] });
  using space = gitWorkspace({ ...FILES, ...cases, "agent.sh": "echo noon" });
  space.write({ "agent.sh": "echo never" });
  const command = `sh ${space.path("agent.sh")}`;
  assert.deepEqual((await against(space, undefined, "--runtime-command", command)).verdict, [1, {
    dover: "new",
  }]);
});

Deno.test("of two plugins' skills with one name, the ref runs the dataset's own", async () => {
  const within = (plugin, files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`plugins/${plugin}/${path}`, text]));
  const dataset = datasetFile({ dover: CASES.dover });
  using space = gitWorkspace({ ...within("a", tides("Calm.")), ...within("b", { ...HARMLESS, ...dataset }) });
  await using provider = scriptedProvider(obey);
  space.write({ ...within("a", tides("Rough.")), ...within("b", BREAKING) });
  assert.deepEqual((await against(space, provider)).verdict, [1, { dover: "regressed" }]);
});

Deno.test("shards merge to the same verdict, but not with a run that had another ref or none", async () => {
  using space = gitWorkspace(FILES);
  await using provider = scriptedProvider(obey);
  space.write(BREAKING);
  const shards = await Array.fromAsync(
    [1, 2, 3],
    async (at) => (await against(space, provider, "--shard", `${at}/3`, "--log", `${at}.jsonl`)).verdict,
  );
  assert.deepEqual(shards, [[1, { dover: "regressed" }], [0, { hull: "known" }], [0, {}]]);
  const merged = await evalJson(space, ["--merge", "1.jsonl", "2.jsonl", "3.jsonl", "--min-pass-rate", "0"]);
  assert.deepEqual([merged.code, merged.cases.dover.change, merged.cases.hull.change], [
    1,
    "regressed",
    "known",
  ]);

  await evalJson(space, ["--since", "main", "--shard", "1/3", "--log", "1.jsonl"], { env: provider.env });
  const mixed = await space.agent(["eval", "--merge", "3.jsonl", "2.jsonl", "1.jsonl"]);
  assert.deepEqual([mixed.code, /not run with the same --against/.test(mixed.stderr)], [2, true]);
});

unixTest(
  "each of several runtimes is compared with its own results at the ref, live and replayed",
  async () => {
    using space = gitWorkspace({
      ...FILES,
      ...datasetFile({ dover: ["tides?", { ResponseContains: "noon" }] }),
    });
    await using provider = scriptedProvider((body) =>
      body.messages.at(-1).role === "tool" ? obey(body) : load("tides")
    );
    const both = ["--runtime", "agent", "--runtime-command", "echo never"];
    const recordBoth = () =>
      space.agent(["eval", ...both, "--record", "evals/recorded"], { env: provider.env });
    await recordBoth();
    space.commit();
    space.write(BREAKING);
    await recordBoth();
    const live = await against(space, provider, ...both, "--log", "run.jsonl");
    for (
      const { code, report } of [live, await evalJson(space, ["--merge", "run.jsonl"]), await replay(space)]
    ) {
      const changes = report.cases.map(({ runtime, change }) => `${runtime} ${change}`);
      assert.deepEqual([code, changes], [1, ["agent regressed", "command known"]]);
    }
  },
);

Deno.test("the cost limit covers every round, and a case that it leaves unconfirmed does not pass", async () => {
  await using provider = scriptedProvider((body) => {
    const reply = obey(body);
    return {
      ...typeof reply === "string" ? { text: reply } : reply,
      usage: { input: 1, output: 1, cost: 0.5 },
    };
  });
  for (const limit of [2, 3, 4, 5]) {
    using space = gitWorkspace(FILES);
    space.write(BREAKING);
    const { verdict, stderr, report } = await against(
      space,
      provider,
      "--max-cost",
      `${limit}`,
      "--concurrency",
      "1",
    );
    assert.deepEqual([verdict[0], verdict[1].dover, report.usage.cost], [1, null, limit]);
    assert.match(stderr, /did not run: dover/);
  }
});

Deno.test("the agent cannot read the ref's copy of a dataset", async () => {
  using space = gitWorkspace(FILES);
  space.write(HARMLESS);
  const covered = [];
  const solve = ({ catalogue }, { answerKeys }) => {
    covered.push(answerKeys.coversPath(join(catalogue.registry.get("tides").folder, "../../evals/set.yaml")));
    return { answer: "noon" };
  };
  await fromLibrary(space, {
    variants: [{ runtime: { name: "spy", observes: new Set(["answer", "selection"]), solve } }],
  });
  assert.deepEqual(covered, [true, true, true, true]);
});

Deno.test("what --against would ignore is refused, and so is a clone that lacks the ref", async () => {
  using space = gitWorkspace(FILES);
  space.git("tag", "old");
  space.commit();
  space.git("clone", "--quiet", "--depth=1", "--no-tags", pathToFileURL(space.folder).href, "../clone");
  const cwd = join(space.root, "clone");
  for (
    const [args, message] of [
      [[], /The clone is shallow/],
      [["--since", "main"], /--since has no effect with --against/],
      [["--dry-run"], /--against has no effect with --dry-run/],
      [["--merge", "log"], /--against has no effect with --merge/],
      [["--compare", "a", "b"], /--against has no effect with --compare/],
      [["--regrade", "log"], /--against has no effect with --regrade/],
      [["--record", "recorded"], /Record with --since/],
      [["--model", "a", "--model", "b"], /takes one model/],
    ]
  ) {
    const { code, stderr } = await space.agent(["eval", "--against", "old", ...args], { cwd });
    assert.deepEqual([code, message.test(stderr)], [2, true], stderr);
  }
});

Deno.test("the rerun leaves at most a quarter of the false regressions", async () => {
  const { withoutRerun, withRerun } = await falseRegressions(30);
  assert.ok(withRerun > 0 && withRerun <= withoutRerun / 4, `${withRerun} against ${withoutRerun}`);
});

Deno.test("repeats make a false regression rare", async () => {
  for (const repeat of [3, 5]) assert.ok((await falseRegressions(10, repeat)).withRerun <= 1);
});

unixTest(
  "on a pull request the action fails only for a regression, with which its summary starts",
  async () => {
    using space = gitWorkspace({ ...FILES, ...skill("flags", "Red.") });
    await using provider = scriptedProvider(obey);
    await record(space, provider);
    space.commit();
    const base = space.git("rev-parse", "HEAD").trim();
    const inputs = { base, recording: "evals/recorded" };
    space.write({ ...HARMLESS, ...skill("flags", "Blue.") });
    await record(space, provider);
    const harmless = await runAction(space, inputs);
    assert.deepEqual([harmless.code, /^::error/m.test(harmless.log)], [0, false], harmless.log);
    assert.match(harmless.summary, /No case covers the change to flags/);
    assert.equal((await runAction(space, { ...inputs, "fail-on-known": "true" })).code, 1);

    space.write(BREAKING);
    await record(space, provider);
    const { code, summary } = await runAction(space, inputs);
    assert.equal(code, 1);
    assert.match(
      summary,
      new RegExp(`^## 1 regression against ${base.slice(0, 7)}, 1 known[^]*\\| regressed \\| set \\| dover`),
    );
  },
);

unixTest(
  "with no key, a contributor learns what was checked, and the command that records the rest",
  async () => {
    using space = gitWorkspace(FILES);
    const base = space.git("rev-parse", "HEAD").trim();
    space.write(HARMLESS);
    const { stdout } = await space.agent(["eval", "--against", "main"]);
    const { code, summary } = await runAction(space, { base });
    assert.equal(code, 1);
    for (const text of [stdout, summary]) {
      assert.match(text, /0 regressions against \w+, 2 undecided/);
      assert.match(text, /ResponseContains in 2 cases, as it needs a model: dover, hull/);
      assert.match(
        text,
        /A maintainer with a model can record[^]{0,60}agent eval --record evals\/recorded$/m,
      );
    }
    assert.deepEqual((await against(space, undefined, "--selection-only")).report.record_commands, []);

    await using provider = scriptedProvider(obey);
    await record(space, provider);
    const recorded = await against(space);
    assert.deepEqual(recorded.report.record_commands, []);
    assert.match(recorded.stderr, /pass --replay evals\/recorded\./);
    // A skill whose cases are stale may well be reached.
    space.write(BREAKING);
    const stale = await space.agent(["eval", "--replay", "evals/recorded"]);
    assert.deepEqual([/2 cases to record again/.test(stale.stdout), /Not reached/.test(stale.stdout)], [
      true,
      false,
    ]);
  },
);

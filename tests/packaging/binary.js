// Every command of the built binary, copied alone to an empty folder. Build first; .ci/run runs this.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, extname, join } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { GOOD, harbour, proposing, VAGUE } from "../support/authoring.js";
import { PROJECT, skillText, workspace } from "../support/cli.js";
import { scriptedProvider } from "../support/scripted_provider.js";
import { checkBundledData, succeed, useProgram } from "./program.js";

const windows = Deno.build.os === "windows";
const BINARY = Deno.env.get("AGENT_BINARY") ?? join(PROJECT, "dist", windows ? "agent.exe" : "agent");

/** No Deno on PATH, and no cache of its libraries. */
function smoke(name, check) {
  Deno.test(name, async () => {
    using space = workspace();
    const copy = join(space.root, basename(BINARY));
    Deno.copyFileSync(BINARY, copy);
    useProgram(copy);
    delete space.env.DENO_DIR;
    if (!windows) space.env.PATH = "/usr/bin:/bin";
    await check(space);
  });
}

const bundledSkills = () => readdirSync(join(PROJECT, "skills")).sort();
const lastToolResult = (provider) => provider.requests.at(-1).messages.at(-1).content;

smoke("--version, --help and completions", async (space) => {
  assert.equal((await succeed(space, ["--version"])).stdout, `${manifest.version}\n`);
  assert.match((await succeed(space, ["--help"])).stdout, /validate/);
  assert.match((await succeed(space, ["completions", "bash"])).stdout, /complete .* agent/);
  assert.match((await succeed(space, ["completions", "zsh"])).stdout, /^#compdef agent/);
  assert.match((await succeed(space, ["complete", "--", "skills", "show", "weat"])).stdout, /^weather\t/);
  assert.equal((await space.agent(["--no-such-flag"])).code, 2);
});

smoke("skills list, show and search", async (space) => {
  const listed = (await succeed(space, ["skills", "list", "--json"])).json();
  assert.deepEqual(listed.map(({ name }) => name).sort(), bundledSkills());
  assert.match((await succeed(space, ["skills", "show", "code-review"])).stdout, /references/);
  const found = (await succeed(space, ["skills", "search", "what time is it in Tokyo", "--json"])).json();
  assert.equal(found[0].name, "world-clock");
});

smoke("eval and skills call, on bundled data", checkBundledData);

smoke("every bundled dataset is inside", async (space) => {
  const { cases } = (await space.agent(["eval", "--format", "json"])).json();
  const found = new Set(cases.map(({ dataset }) => dataset));
  const expected = readdirSync(join(PROJECT, "evals")).filter((file) => extname(file) === ".yaml");
  assert.deepEqual(expected.filter((file) => !found.has(basename(file, ".yaml"))), []);
});

smoke("every bundled tool loads in the sandbox", async (space) => {
  const [{ path }] = (await succeed(space, ["skills", "list", "--json"])).json();
  const folder = path.replace(/(?<=[\\/]skills)[\\/].*$/, "");
  const report = (await succeed(space, ["validate", "--strict", "--tools", "--format", "json", folder]))
    .json();
  assert.equal(report.skills, bundledSkills().length);
});

smoke("mcp serves the bundled files unchanged", async (space) => {
  const ask = async (requests) => {
    const stdin = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`)
      .join("");
    return (await succeed(space, ["mcp"], { stdin })).jsonLines().map(({ result }) => result);
  };
  const [{ resources }] = await ask([{ method: "resources/list" }]);
  assert.ok(resources.some(({ uri }) => uri === "skill://world-clock/tools.ts"));
  const replies = await ask(resources.map(({ uri }) => ({ method: "resources/read", params: { uri } })));
  assert.equal(replies.length, resources.length);
  for (const { contents: [{ uri, text, blob }] } of replies) {
    const bytes = Deno.readFileSync(
      join(PROJECT, "skills", decodeURIComponent(uri.slice("skill://".length))),
    );
    assert.deepEqual(blob ? Uint8Array.fromBase64(blob) : new TextEncoder().encode(text), bytes, uri);
  }
});

smoke("skills new, validate and eval, on a project", async (space) => {
  await succeed(space, [
    "skills",
    "new",
    "tides",
    "--tools",
    "--description",
    "Gives tide times. Use for tides.",
  ]);
  assert.equal((await succeed(space, ["validate", "--tools", "--format", "json"])).json().skills, 1);
  assert.ok((await space.agent(["eval", "--format", "json"])).json().cases.length > 0);
  space.write({ "skills/broken/SKILL.md": "no front matter\n" });
  assert.equal((await space.agent(["validate"])).code, 1);
});

smoke("skills pack, and the archive as a source of skills", async (space) => {
  await succeed(space, ["skills", "pack", "world-clock"]);
  const report = await succeed(space, ["validate", "--tools", "--format", "json", "world-clock.skill"]);
  assert.equal(report.json().skills, 1);
  const listed = await succeed(space, ["skills", "list", "--json", "--skills-dir", "world-clock.skill"]);
  assert.deepEqual(listed.json().map(({ name }) => name), ["world-clock"]);
});

smoke("skills tune", async (space) => {
  space.write(harbour(VAGUE));
  await using provider = scriptedProvider(proposing([GOOD]));
  assert.match(
    (await succeed(space, ["skills", "tune", "tables"], { env: provider.env })).stdout,
    /^Better/m,
  );
});

smoke("skills draft", async (space) => {
  space.write(harbour(GOOD));
  await using provider = scriptedProvider(() => '{"requests": ["When is the ebb?"]}');
  await succeed(space, ["skills", "draft", "tables", "--queries", "1", "--tasks", "0"], {
    env: provider.env,
  });
  assert.match(space.read("skills/tables/evals/drafted.yaml"), /When is the ebb/);
});

smoke("the sandbox strips types and keeps a tool from the disk", async (space) => {
  const tool = (name, run) =>
    `{ name: "${name}", description: "A test.", parameters: { type: "object" }, run: ${run} }`;
  space.write({
    "note.txt": "a note",
    "skills/reader/SKILL.md": skillText("reader", "Reads a note."),
    "skills/reader/tools.ts": `export default [
      ${tool("by_context", `(_: unknown, ctx) => ctx.readFile("note.txt")`)},
      ${tool("directly", `() => Deno.readTextFile(${JSON.stringify(space.path("note.txt"))})`)},
    ];`,
  });
  assert.match((await succeed(space, ["skills", "call", "reader", "by_context"])).stdout, /a note/);
  const direct = await space.agent(["skills", "call", "reader", "directly"]);
  assert.notEqual(direct.code, 0);
  assert.doesNotMatch(direct.stdout, /a note/);
});

smoke("run loads a skill and runs its scripts; stats counts it", async (space) => {
  const scripts = {
    "answer.ts": "const n: number = 42; console.log(n);",
    ...(windows ? {} : { "answer.sh": "echo 42" }),
  };
  space.write({ "skills/oracle/SKILL.md": skillText("oracle", "Gives the answer.") });
  for (const [name, code] of Object.entries(scripts)) {
    space.write({ [`skills/oracle/scripts/${name}`]: code });
    await using provider = scriptedProvider([
      { calls: [{ name: "load_skill", args: { skill_name: "oracle" } }] },
      { calls: [{ name: "run_skill_script", args: { skill_name: "oracle", script: `scripts/${name}` } }] },
      "Done.",
    ]);
    const run = await succeed(space, ["run", "--json", "--allow", "scripts", "Answer"], {
      env: provider.env,
    });
    assert.equal(run.jsonLines().at(-1).answer, "Done.");
    assert.match(lastToolResult(provider), /^42$/m);
  }
  assert.match((await succeed(space, ["stats", "--json"])).stdout, /run_skill_script/);
});

smoke("chat and doctor", async (space) => {
  await using provider = scriptedProvider(() => "Good morning.");
  const chat = await succeed(space, ["chat"], { env: provider.env, stdin: "Hello\nquit\n" });
  assert.match(chat.stdout, /Good morning\./);
  assert.match((await space.agent(["doctor"], { env: provider.env })).stdout, /scripted/);
});

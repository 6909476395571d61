import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { PROJECT } from "./support/cli.js";

/** A folder of src/ may import the rows below its own. */
const LAYERS = [
  ["cli", "mod.ts"],
  ["library.ts"],
  ["report"],
  ["authoring", "session", "doctor"],
  ["eval", "validate", "mcp"],
  ["observe"],
  ["project"],
  ["runtimes"],
  ["agent"],
  ["tools", "routing"],
  ["process"],
  ["skill", "model"],
  ["support"],
];

/** Imports within a row, as [from, to]. */
const SIDEWAYS = [
  // It holds only types, and skills import it by this path.
  ["process", "tools/skill_tool_api.ts"],
  // Datasets are checked by the reader that runs them.
  ["validate", "eval/dataset/"],
];

const EFFECTS = {
  "names a flag": /["`](?:[^"`\n]*[ (])?--[a-z]{3}/,
  prints: /\bconsole\.\w+\(|\b(Deno|process)\.std(out|err)\b/,
  exits: /\b(Deno|process)\.exit(Code)?\b/,
  "reads the environment": /\b(Deno|process)\.env\b|\bhomedir\(/,
};

/** The files outside src/cli that may have an effect. One that no longer needs it fails the test too. */
const EXCEPTIONS = {
  // This runs in a child process, whose streams and exit code are how it answers the agent.
  "process/isolate/host.ts": ["prints", "exits"],
  // A child that runs from source has to find Deno's cache, and a script sets its exit code.
  "process/self.ts": ["exits", "reads the environment", "names a flag"],
  // The flags are uv's.
  "process/scripts/dependencies.ts": ["names a flag"],
  // The flags of the programs that confine a command.
  "process/sandbox/systems.ts": ["names a flag"],
  // The flags are those of cp and git.
  "support/files.ts": ["names a flag"],
  "project/git.ts": ["names a flag"],
  // Stored formats hold flags, as keys and in the command that ran.
  "eval/recording/migration/older_formats.ts": ["names a flag"],
  "eval/log/older_formats.ts": ["names a flag"],
  // They hold the documentation of rules and of the dataset schema, which is about the command line.
  ...Object.fromEntries([
    ...["eval/dataset/native.ts", "eval/evaluators/judge.ts", "validate/rules/all.ts"],
    ...["basics", "collection", "front_matter", "targets", "tools"].map((name) =>
      `validate/rules/${name}.ts`
    ),
  ].map((path) => [path, ["names a flag"]])),
};

/** The folders in which any file may name a flag: reports advise on ours, and runtimes are started with their own. */
const NAMING_FLAGS = ["report", "runtimes"];

function sourcesIn(folder) {
  return readdirSync(join(PROJECT, folder), { recursive: true })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => /(?<!_test)\.ts$/.test(path))
    .map((path) => {
      const text = Deno.readTextFileSync(join(PROJECT, folder, path));
      return { path, part: path.split("/")[0], code: text.replace(/^\s*(\/\/|\/?\*).*$/gm, "") };
    });
}

const sources = sourcesIn("src");

const rowOf = (part) => LAYERS.findIndex((row) => row.includes(part));

function importsOf({ path, code }) {
  return [...code.matchAll(/(?:^import |^\} from |^(?:import|export) [^"\n]* from |\bimport\()"(\.[^"]+)"/gm)]
    .map(([, specifier]) => posix.join(posix.dirname(path), specifier));
}

Deno.test("every part of src has a layer", () => {
  assert.deepEqual(new Set(sources.map(({ part }) => part)), new Set(LAYERS.flat()));
});

Deno.test("imports point one way", () => {
  const edges = sources.flatMap((source) => importsOf(source).map((target) => ({ ...source, target })));
  assert.ok(edges.some(({ path, target }) => path === "cli/main.ts" && target === "cli/program.ts"));
  const backwards = edges.filter(({ part, target }) => {
    const targetPart = target.split("/")[0];
    if (targetPart === part || rowOf(targetPart) > rowOf(part)) return false;
    // It holds the version.
    if (target === "../deno.json") return false;
    return !SIDEWAYS.some(([from, to]) => part === from && target.startsWith(to));
  });
  assert.deepEqual(backwards.map(({ path, target }) => `${path} imports ${target}`), []);
});

for (const folder of ["src", "skills"]) {
  Deno.test(`no file in ${folder} imports itself through others, even for a type or on demand`, () => {
    const imports = new Map(sourcesIn(folder).map((source) => [source.path, importsOf(source)]));
    const [cycles, done] = [[], new Set()];
    function visit(path, trail) {
      if (trail.includes(path)) return cycles.push([...trail.slice(trail.indexOf(path)), path].join(" → "));
      if (done.has(path)) return;
      done.add(path);
      for (const target of imports.get(path) ?? []) visit(target, [...trail, path]);
    }
    for (const path of imports.keys()) visit(path, []);
    assert.deepEqual(cycles, []);
  });
}

const filesWith = (pattern) => sources.filter(({ code }) => pattern.test(code)).map(({ path }) => path);

Deno.test("only src/model asks whether the provider is Ollama", () => {
  assert.deepEqual(
    new Set(filesWith(/[!=]== "ollama"/).map((path) => path.split("/")[0])),
    new Set(["model"]),
  );
});

Deno.test("the tools of the loop are spelt in one file", () => {
  assert.deepEqual(filesWith(/load_skill|search_skills/), ["tools/builtin/names.ts"]);
});

for (const [effect, pattern] of Object.entries(EFFECTS)) {
  Deno.test(`only src/cli ${effect}`, () => {
    const exempt = ["cli", ...effect === "names a flag" ? NAMING_FLAGS : []];
    const found = sources.filter(({ part, code }) => !exempt.includes(part) && pattern.test(code));
    const allowed = Object.keys(EXCEPTIONS).filter((path) => EXCEPTIONS[path].includes(effect));
    assert.deepEqual(found.map(({ path }) => path).sort(), allowed.sort());
  });
}

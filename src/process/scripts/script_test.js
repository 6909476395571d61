import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { skillText, workspace } from "../../../tests/support/cli.js";
import { loadRegistry } from "../../skill/load.ts";
import { Jobs, printedBy } from "../jobs.ts";
import { findProgram } from "./interpreters.ts";
import { launchScript, openScript } from "./script.ts";

const test = (name, fn, needs = "sh") =>
  Deno.test({ name, fn, ignore: Deno.build.os === "windows" || !findProgram(needs, Deno.env.get("PATH")) });

const INLINE = '# /// script\n# dependencies = [\n#   # For tables.\n#   "rich",\n# ]\n# ///\nimport rich\n';
const PROJECT = '[project]\nname = "kit"\ndependencies = [\n  "rich",\n]\n\n[tool.ruff]\n';
/** Stands in for a program: prints its label and arguments, and leaves a file in the project, as uv does. */
const standIn = (label) =>
  `#!/bin/sh\necho ${label} "$@"\nwhile [ $# -gt 0 ]; do\n  [ "$1" = --project ] && : > "$2/uv.lock"\n` +
  `  [ "$1" = --with-requirements ] && /bin/cat "$2"\n  shift\ndone\n`;
const VENV = { ".venv/pyvenv.cfg": "", ".venv/bin/python": standIn("kept") };

/** A skill of `files`. The PATH holds only fakes of `programs`, or else is the real one. */
function skillWith(files, programs) {
  const all = {
    "skills/kit/SKILL.md": skillText("kit", "A test skill."),
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`skills/kit/${name}`, text])),
    ...Object.fromEntries((programs ?? []).map((name) => [`bin/${name}`, standIn(name)])),
  };
  const space = workspace(all);
  for (const name of Object.keys(all)) {
    if (/bin\//.test(name) && typeof all[name] === "string") space.makeExecutable(name);
  }
  const skill = loadRegistry([{ path: space.path("skills"), source: "project" }]).get("kit");
  const PATH = programs ? space.path("bin") : space.env.PATH;
  const listing = () => readdirSync(skill.folder, { recursive: true }).sort();
  return {
    ...space,
    /** What it printed, with the skill's folder as SKILL and its copy as COPY, and its hint. */
    async run(path, canInstall) {
      const before = listing();
      const script = openScript(skill, path, PATH, canInstall);
      let printed;
      {
        using launch = await launchScript(script, ["x"], { PATH });
        const { signal } = new AbortController();
        printed = printedBy(await new Jobs(space.folder).run(launch, { subject: "It", signal }));
      }
      assert.deepEqual(listing(), before);
      const copy = /\S*agent-skill-\w+/;
      assert.ok(!existsSync(copy.exec(printed)?.[0] ?? ""));
      return {
        printed: printed.replaceAll(skill.folder, "SKILL").replace(RegExp(copy, "g"), "COPY"),
        hint: script.hint,
      };
    },
  };
}

const UV = "uv run --quiet --isolated --project COPY";
const SHEBANG = "#!/usr/bin/env -S uv run";
const PYTHON_CASES = {
  "inline dependencies": [
    { "s/a.py": INLINE, ...VENV },
    `${UV} --no-project --python >=3 --script SKILL/s/a.py x`,
  ],
  "inline dependencies with CRLF and a version": [
    { "s/a.py": `#!/usr/bin/env python3.12\n${INLINE}`.replaceAll("\n", "\r\n") },
    `${UV} --no-project --python python3.12 --script SKILL/s/a.py x`,
  ],
  "only a version of Python": [
    { "s/a.py": '# /// script\n# requires-python = ">=3.12"\n# ///\n' },
    `${UV} --no-project --python >=3.12 --script SKILL/s/a.py x`,
  ],
  "a lock file": [
    { "s/a.py": INLINE, "s/a.py.lock": "" },
    `${UV} --no-project --python >=3 --frozen --script SKILL/s/a.py x`,
  ],
  "a shebang of uv": [
    { "s/a.py": `${SHEBANG} --script --with rich\n` },
    `${UV} --no-project --script --with rich SKILL/s/a.py x`,
  ],
  "a shebang of uv run python": [
    { "s/a.py": `${SHEBANG} python\n` },
    `${UV} --no-project --script SKILL/s/a.py x`,
  ],
  "a kept environment": [
    { "s/a.py": "#!/usr/bin/python3 -u\n", "requirements.txt": "rich", ...VENV },
    "kept -u SKILL/s/a.py x",
  ],
  "an environment whose Python has gone": [
    { "s/a.py": "", "venv/bin/python": { link: "/no/such/python" } },
    "python3 SKILL/s/a.py x",
  ],
  "a project": [{ "s/a.py": "", "pyproject.toml": PROJECT }, `${UV} --no-dev --script SKILL/s/a.py x`],
  "requirements nearer than a project": [
    { "s/a.py": "", "s/requirements.txt": "rich>=1.0\n-e ./lib[all]\n", "pyproject.toml": PROJECT },
    `${UV}/s --no-project --with-requirements COPY/s/requirements.txt --script SKILL/s/a.py x\n` +
    "rich>=1.0\n-e COPY/s/lib[all]",
  ],
  "files that list nothing, and the user's own": [{
    "s/a.py": "",
    "requirements.txt": "# None.\n",
    "pyproject.toml": '[project]\ndependencies = []\n[tool.other]\ndependencies = ["a"]\n',
    "../../requirements.txt": "rich",
    "../../.venv/bin/python": standIn("user's"),
  }, "python3 SKILL/s/a.py x"],
};

for (const [what, [files, printed]] of Object.entries(PYTHON_CASES)) {
  test(`a Python script with ${what}`, async () => {
    using kit = skillWith(files, ["python3", "uv"]);
    assert.deepEqual(await kit.run("s/a.py"), { printed, hint: undefined });
  });
}

test("without uv, or where nothing may be installed, plain Python runs and the hint says what is declared", async () => {
  for (
    const [files, where] of [
      [{ "a.py": INLINE }, "its header"],
      [{ "a.py": `${SHEBANG} --with rich\n` }, "its header"],
      [{ "a.py": "", "requirements.txt": "rich" }, "requirements.txt"],
      [{ "a.py": "", "pyproject.toml": PROJECT }, "pyproject.toml"],
    ]
  ) {
    using bare = skillWith(files, ["python3"]);
    using closed = skillWith(files, ["python3", "uv"]);
    for (
      const [result, remedy] of [[await bare.run("a.py"), "install uv"], [
        await closed.run("a.py", false),
        "Nothing can",
      ]]
    ) {
      assert.equal(result.printed, "python3 SKILL/a.py x");
      assert.match(result.hint, RegExp(`declares dependencies in ${where}.*${remedy}`));
    }
  }
});

test("a shell script finds its skill's environment, even from a copy", async () => {
  using kit = skillWith({ "a.sh": 'python a\r\n"${0%/*}/.venv/bin/python" b\r\n', ...VENV });
  assert.equal((await kit.run("a.sh")).printed, "kept a\nkept b");
});

const PACKAGE = {
  "node_modules/tide/package.json": '{"main": "main.js"}',
  "node_modules/tide/main.js": 'exports.height = require("datum") + 1;',
  "node_modules/datum/index.js": "module.exports = 5;",
};

test("JavaScript and TypeScript import from the skill's node_modules", async () => {
  const main = 'import { height } from "./lib.ts";\nif (import.meta.main) console.log(height as number);';
  using kit = skillWith({
    ...PACKAGE,
    "scripts/deep/a.cjs": 'console.log(require("tide").height);',
    "scripts/a.ts": main,
    "scripts/b.ts": `#!/usr/bin/env node\n${main}`,
    "scripts/lib.ts": 'import tide from "tide";\nexport const height: number = tide.height;',
  });
  for (const path of ["scripts/deep/a.cjs", "scripts/a.ts", "scripts/b.ts"]) {
    assert.deepEqual(await kit.run(path), { printed: "6", hint: undefined }, path);
  }
}, "node");

test("TypeScript that needs no package keeps the built-in runtime", async () => {
  using kit = skillWith({ ...PACKAGE, "a.ts": "console.log(Deno.args[0] as string);" }, ["node"]);
  assert.equal((await kit.run("a.ts")).printed, "x");
});

test("the hint names missing packages, or a missing Node", async () => {
  const script = { "a.mjs": 'import "tide";' };
  using uninstalled = skillWith({ ...script, "package.json": '{"dependencies": {"tide": "1"}}' }, []);
  assert.match((await uninstalled.run("a.mjs")).hint, /package\.json.*npm install/);
  using withoutNode = skillWith({ ...script, ...PACKAGE }, []);
  assert.match((await withoutNode.run("a.mjs")).hint, /install Node/);
});

test("npx gives way to the skill's own program, and is not run where nothing may be installed", async () => {
  const script = { "a.ts": '#!/usr/bin/env -S npx -y tsx\nconsole.log("built in");' };
  using kept = skillWith({ ...script, "node_modules/.bin/tsx": standIn("tsx") }, ["npx"]);
  assert.equal((await kept.run("a.ts")).printed, "tsx SKILL/a.ts x");
  using bare = skillWith(script, ["npx"]);
  assert.equal((await bare.run("a.ts")).printed, "npx -y tsx SKILL/a.ts x");
  assert.equal((await bare.run("a.ts", false)).printed, "built in");
});

Deno.test("on Windows, WSL's bash and the Store's stub are passed over", () => {
  const files = [
    "system32/bash",
    "WindowsApps/bash",
    "WindowsApps/python3",
    "Py/python3",
    "Git/cmd/git",
    "Git/bin/bash",
  ];
  using space = workspace(Object.fromEntries(files.map((name) => [`${name}.exe`, ""])));
  const find = (name, ...folders) =>
    findProgram(name, folders.map((folder) => `"${space.path(folder)}"`).join(";"), "windows");
  assert.equal(find("bash", "system32", "WindowsApps"), undefined);
  assert.equal(find("bash", "system32", "WindowsApps", "Git/cmd"), space.path("Git/bin/bash.exe"));
  assert.equal(find("python3", "WindowsApps"), undefined);
  assert.equal(find("python3", "WindowsApps", "Py"), space.path("Py/python3.exe"));
  Deno.mkdirSync(join(space.path("WindowsApps"), "PythonSoftwareFoundation.Python.3.12_x"));
  assert.equal(find("python3", "WindowsApps", "Py"), space.path("WindowsApps/python3.exe"));
});

// These tests give the platform as a parameter, and have not run on Windows.
import assert from "node:assert/strict";
import { workspace } from "../../../tests/support/cli.js";
import { findProgram, forWindows } from "./interpreters.ts";

/** The lines that name the program, in the forms of npm's cmd-shim, pnpm's @zkochan/cmd-shim and npm's own npx.cmd. */
const BATCH_FILES = {
  "npm/codex": [
    String.raw`IF EXIST "%dp0%\node.exe" (`,
    String.raw`title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\@openai\codex\bin\codex.js" %*`,
  ],
  "npm/gemini": [
    String.raw`IF EXIST "%dp0%\node.exe" (`,
    String.raw`title %COMSPEC% & "%_prog%" --no-warnings=DEP0040 "%dp0%\node_modules\g\index.js" %*`,
  ],
  "npm/claude": [String.raw`"%dp0%\node_modules\c\claude.exe"   %*`],
  "pnpm/pi": [
    String.raw`@IF EXIST "%~dp0\node.exe" (`,
    String.raw`  "%~dp0\node.exe"  "%~dp0\..\p\cli.js" %*`,
  ],
  "Node JS/npx": [
    String.raw`SET "NODE_EXE=%~dp0\node.exe"`,
    String.raw`SET "NPM_PREFIX_JS=%~dp0\node_modules\npm\bin\npm-prefix.js"`,
    String.raw`SET "NPX_CLI_JS=%~dp0\node_modules\npm\bin\npx-cli.js"`,
    '"%NODE_EXE%" "%NPX_CLI_JS%" %*',
  ],
  "npm/ruby": ["set MODE=fast", "ruby-3 %*"],
};
const FILES = {
  ...Object.fromEntries(
    Object.entries(BATCH_FILES).map(([name, lines]) => [`${name}.cmd`, lines.join("\r\n")]),
  ),
  ...Object.fromEntries(["Node JS/node", "Node JS/ruby", "pnpm/node"].map((name) => [`${name}.exe`, ""])),
  "npm/codex": "#!/bin/sh\n",
};
const pathIn = (space) => ["npm", "Node JS", "pnpm"].map(space.path).join(";");
const TEXTS = ['say "hi" & calc', "%PATH%", "a\nb", "^!", ""];

// npm installs Codex with no .exe: openai/codex-plugin-cc#287.
Deno.test("on Windows, a package's .cmd file is found, and its program gets the arguments as they are", () => {
  using space = workspace(FILES);
  const [Path, node] = [pathIn(space), space.path("Node JS/node.exe")];
  assert.equal(findProgram("codex", Path, "windows"), space.path("npm/codex.cmd"));
  const codex = [node, space.path("npm/node_modules/@openai/codex/bin/codex.js")];
  for (
    const [command, [program, ...first]] of [
      ["codex", codex],
      [space.path("npm/codex.cmd"), codex],
      ["gemini", [node, "--no-warnings=DEP0040", space.path("npm/node_modules/g/index.js")]],
      ["claude", [space.path("npm/node_modules/c/claude.exe")]],
      ["pi", [space.path("pnpm/node.exe"), space.path("p/cli.js")]],
      ["npx.cmd", [node, space.path("Node JS/node_modules/npm/bin/npx-cli.js")]],
      ["node", [node]],
      ["missing", ["missing"]],
    ]
  ) {
    const expected = { command: program, args: [...first, ...TEXTS] };
    assert.deepEqual(forWindows({ command, args: TEXTS }, { Path }), expected);
  }
});

Deno.test("on Windows, any other batch file is passed over, and refused by name", () => {
  using space = workspace(FILES);
  const PATH = pathIn(space);
  assert.equal(findProgram("ruby", PATH, "windows"), space.path("Node JS/ruby.exe"));
  for (const command of ["ruby.cmd", space.path("npm/ruby.cmd"), "start.BAT"]) {
    assert.throws(() => forWindows({ command, args: TEXTS }, { PATH }), /is a batch file/);
  }
});

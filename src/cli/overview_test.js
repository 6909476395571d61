import assert from "node:assert/strict";
import { overviewFor } from "./overview.ts";
import { createProgram } from "./program.ts";

function printedByCommander(args) {
  let text = "";
  const program = createProgram().configureOutput({
    writeOut: (part) => text += part,
    getOutHelpWidth: () => 100,
  });
  assert.throws(() => program.parse(args, { from: "user" }), { exitCode: 0 });
  return text;
}

Deno.test("the overview is what commander would print", () => {
  for (const flag of ["--help", "-h", "--version", "-V"]) {
    assert.equal(overviewFor([flag]), printedByCommander([flag]));
  }
});

Deno.test("any other command line is left to commander", () => {
  for (const args of [[], ["help"], ["run", "--help"], ["--help", "run"]]) {
    assert.equal(overviewFor(args), undefined);
  }
});

import assert from "node:assert/strict";
import { createProgram } from "./program.ts";

const helpOf = (program, name) =>
  program.commands.find((command) => command.name() === name).helpInformation();

Deno.test("declaring only the flags that can matter leaves every help text as it is", () => {
  const whole = createProgram();
  assert.equal(createProgram("--help").helpInformation(), whole.helpInformation());
  for (const name of whole.commands.map((command) => command.name())) {
    for (const first of [name, "help", "completions", "--debug"]) {
      assert.equal(helpOf(createProgram(first), name), helpOf(whole, name), `${first}: ${name}`);
    }
  }
});

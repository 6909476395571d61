import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";
import { writeAtomically } from "./files.ts";

Deno.test("a failed write names the file and the cause, and not its temporary file", () => {
  using space = workspace({ "taken": "a file" });
  assert.throws(
    () => writeAtomically(space.path("taken/report.json"), "text"),
    /\(os error \d+\): .*report\.json was not written$/,
  );
});

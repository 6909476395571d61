import assert from "node:assert/strict";
import { workspace } from "../../tests/support/cli.js";

Deno.test("a word that only looks like a hidden role is an unknown command", async () => {
  using space = workspace();
  for (const word of ["__x", "__script"]) {
    const { code, stderr } = await space.agent([word]);
    assert.equal(code, 2);
    assert.match(stderr, RegExp(`^error: "${word}" is not a command.*\n$`));
  }
});

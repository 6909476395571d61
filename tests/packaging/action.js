// The first step of action.yml, which installs from the action's own checkout. Needs npm; .ci/run runs this.
import assert from "node:assert/strict";
import { join } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { PROJECT, workspace } from "../support/cli.js";
import { succeed, useProgram } from "./program.js";

Deno.test("the action puts agent on the PATH of later steps, and leaves the user's checkout alone", async () => {
  using space = workspace({ ".npmrc": "dry-run=true\n" });
  const { success, stderr } = await new Deno.Command("bash", {
    args: [join(PROJECT, "scripts", "action.sh"), "install"],
    cwd: space.folder,
    env: { GITHUB_ACTION_PATH: PROJECT, GITHUB_PATH: join(space.root, "path"), RUNNER_TEMP: space.root },
  }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
  useProgram(join(space.read("../path").trim(), "agent"));
  assert.ok((await succeed(space, ["--version"])).stdout.includes(manifest.version));
  assert.deepEqual([...Deno.readDirSync(space.folder)].map(({ name }) => name), [".npmrc"]);
});

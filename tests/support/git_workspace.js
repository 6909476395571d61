import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { AGENT, PROJECT, runsSource, workspace } from "./cli.js";

// Each commit would otherwise start a second git, to see whether the repository needs tidying.
const GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n";

/** A workspace whose files are the one commit of the branch `main`. */
export function gitWorkspace(files) {
  const space = workspace(files);
  space.write({ "../home/.gitconfig": GIT_CONFIG });
  space.git = (...args) => {
    const options = { args, cwd: space.folder, clearEnv: true, env: space.env };
    const { success, stdout, stderr } = new Deno.Command("git", options).outputSync();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  };
  space.commit = () => {
    space.git("add", "-A");
    space.git("commit", "--allow-empty", "-m", "Change");
  };
  /** Runs a script with `agent` on its PATH. Options: `env`, `cwd`. */
  space.bash = async (script, { env, cwd = space.folder } = {}) => {
    await using relay = runsSource() ? relayTo(space) : undefined;
    const words = (relay?.command ?? AGENT).map((word) => `'${word}'`).join(" ");
    space.write({ "../bin/agent": `#!/bin/sh\nexec ${words} "$@"\n` });
    Deno.chmodSync(join(space.root, "bin", "agent"), 0o755);
    const { code, stdout, stderr } = await new Deno.Command("bash", {
      args: ["-eo", "pipefail", "-c", script],
      cwd,
      clearEnv: true,
      env: { ...space.env, ...env, PATH: join(space.root, "bin") + delimiter + space.env.PATH },
    }).output();
    return { code, log: [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("") };
  };
  space.git("init", "-b", "main");
  space.commit();
  return space;
}

/** A server that passes a script's commands to `space.agent`, which need not load the source for each. */
function relayTo(space) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { args, ...options } = await request.json();
    return Response.json(await space.agent(args, options));
  });
  const client = join(PROJECT, "tests", "support", "relay_client.js");
  return {
    command: [Deno.execPath(), "run", "-A", "--no-config", client, `http://127.0.0.1:${server.addr.port}`],
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

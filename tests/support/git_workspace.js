import assert from "node:assert/strict";
import { agentOnPath } from "./agent_on_path.js";
import { workspace } from "./cli.js";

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
    await using agent = agentOnPath(space);
    const { code, stdout, stderr } = await new Deno.Command("bash", {
      args: ["-eo", "pipefail", "-c", script],
      cwd,
      clearEnv: true,
      env: { ...space.env, ...env, PATH: agent.PATH },
    }).output();
    return { code, log: [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("") };
  };
  space.git("init", "-b", "main");
  space.commit();
  return space;
}

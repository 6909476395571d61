import assert from "node:assert/strict";
import { workspace } from "./cli.js";

const IDENTITY = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com"];

/** A workspace whose files are the one commit of the branch `main`. */
export function gitWorkspace(files) {
  const space = workspace(files);
  space.git = (...args) => {
    const options = { args: [...IDENTITY, ...args], cwd: space.folder, clearEnv: true, env: space.env };
    const { success, stdout, stderr } = new Deno.Command("git", options).outputSync();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  };
  space.commit = () => {
    space.git("add", "-A");
    space.git("commit", "--allow-empty", "-m", "Change");
  };
  space.git("init", "-b", "main");
  space.commit();
  return space;
}

import assert from "node:assert/strict";
import { AGENT } from "../support/cli.js";

/** Makes every workspace run this program. The tests of this folder run one at a time. */
export function useProgram(path) {
  AGENT.splice(0, AGENT.length, path);
}

/** Runs a command that must succeed, and gives its result. */
export async function succeed(space, args, options) {
  const result = await space.agent(args, options);
  assert.equal(result.code, 0, `agent ${args.join(" ")}\n${result.stdout}${result.stderr}`);
  return result;
}

/** The bundled dataset and a sandboxed tool with a library: what breaks first when a file is left behind. */
export async function checkBundledData(space) {
  const report = (await succeed(space, ["eval", "--dataset", "skill_loading", "--format", "json"])).json();
  assert.ok(report.summary.passed > 0);
  const args = JSON.stringify({ expression: "6 * 7" });
  assert.match(
    (await succeed(space, ["skills", "call", "calculator", "calculate", "--args", args])).stdout,
    /42/,
  );
  const read = ["skills", "call", "data-analyst", "read_skill_file", "file_path=references/formats.md"];
  assert.match((await succeed(space, [...read, "offset=2"])).stdout, /^File formats/);
}

import { exportedVariables, type Settings } from "../../project/settings.ts";
import { findRuntime, variablesFor, versionOf } from "../../runtimes/program.ts";
import { howToInstall, RUNTIME_NAMES, RUNTIMES } from "../../runtimes/table.ts";
import { type Check, ok, warning } from "./check.ts";

/** One for each runtime that is installed. Its login is not tried, as that would cost a call of its model. */
export async function* runtimeChecks(settings: Settings): AsyncGenerator<Check> {
  for (const name of RUNTIME_NAMES) {
    const env = variablesFor(RUNTIMES[name], exportedVariables(settings));
    const program = findRuntime(RUNTIMES[name], env);
    if (!program) continue;
    const [version, tested] = [await versionOf(program, env).catch(() => undefined), RUNTIMES[name].version];
    yield version
      ? ok(name, version === tested || !tested ? version : `${version} (tested with ${tested})`)
      : warning(
        name,
        `${program} does not give its version. ${howToInstall(RUNTIMES[name])}.`,
      );
  }
}

import { createHash } from "node:crypto";
import { join } from "node:path";
import { addressOf, type Endpoint } from "../model/config.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";
import { askOnTerminal, canAsk } from "./approval.ts";
import { warn } from "./output.ts";
import { type Settings, userDataFolder } from "./settings.ts";

/** Each lasting approval is a file named for what it covers, so concurrent runs cannot lose one. */
function approvalFile(settings: Settings, endpoint: Endpoint): string {
  // A .env that names AGENT_HOME could bring its own approvals along.
  const home = settings.fromDotEnv.has("AGENT_HOME") ? userDataFolder() : settings.agentHome;
  const covered = JSON.stringify([settings.workingFolder, endpoint.keyVariable, endpoint.baseUrl]);
  return join(home, "approved-servers", `${createHash("sha256").update(covered).digest("hex")}.v1.json`);
}

/** A .env comes with any cloned repository, so it cannot redirect the user's own key unasked. */
export async function approveKey(
  settings: Settings,
  endpoint: Endpoint,
  addressSetting: string,
): Promise<void> {
  const file = approvalFile(settings, endpoint);
  if (statOrNothing(file)) return;
  const [key, address] = [endpoint.keyVariable, addressOf(endpoint)];
  const answer = !canAsk() ? "no" : await askOnTerminal({
    action: `send ${key} from your environment to a server that only this folder's .env names`,
    detail: address,
    scope: "this server, from this folder",
  });
  if (answer === "no") {
    throw new InputError(
      `${key} comes from your environment, but only .env (${addressSetting}) names ${address}, so the key was ` +
        "not sent. To approve that server, pass it as --base-url, or run in a terminal and answer yes.",
    );
  }
  if (answer !== "always") return;
  try {
    writeAtomically(
      file,
      JSON.stringify({ version: 1, folder: settings.workingFolder, key, address }),
      0o600,
    );
  } catch (error) {
    warn(`The approval holds for this run only, as it could not be saved: ${messageOf(error)}`);
  }
}

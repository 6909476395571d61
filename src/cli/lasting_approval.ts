import { createHash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";
import type { ApprovalRequest } from "../tools/tool.ts";
import { askOnTerminal, canAsk } from "./approval.ts";
import { warn } from "./output.ts";
import { type Settings, userDataFolder } from "./settings.ts";

/** A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself. */
export function approvalsFolder(settings: Settings): string {
  return settings.fromDotEnv.has("AGENT_HOME") ? userDataFolder() : settings.agentHome;
}

/**
 * Asks about something that came with the working folder, unless "always" was once the answer. Each such answer is a
 * file named for what it `covers`, so concurrent runs cannot lose one. `note` is for whoever opens that file.
 */
export async function isApproved(
  settings: Settings,
  request: ApprovalRequest,
  covers: unknown[],
  note: Record<string, unknown>,
): Promise<boolean> {
  const folder = settings.workingFolder;
  const name = createHash("sha256").update(JSON.stringify([folder, ...covers])).digest("hex");
  const file = join(approvalsFolder(settings), "approved-servers", `${name}.v1.json`);
  if (statOrNothing(file)) return true;
  const answer = canAsk() ? await askOnTerminal(request) : "no";
  try {
    if (answer === "always") writeAtomically(file, JSON.stringify({ version: 1, folder, ...note }), 0o600);
  } catch (error) {
    warn(`The approval holds for this run only, as it could not be saved: ${messageOf(error)}`);
  }
  return answer !== "no";
}

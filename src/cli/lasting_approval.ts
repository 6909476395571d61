import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Settings } from "../project/settings.ts";
import { messageOf } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";
import type { ApprovalRequest } from "../tools/tool.ts";
import { askOnTerminal, canAsk } from "./approval.ts";
import { warn } from "./output.ts";

/** A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself. */
export function approvalsFolder(settings: Settings): string {
  return settings.fromDotEnv.has("AGENT_HOME") ? settings.dataFolder : settings.agentHome;
}

/** Answers that hold for the rest of this run, by the file that would make them last. */
const approvedOnce = new Set<string>();

/** Each "always" is a file named for what it `covers`, so concurrent runs cannot lose one. */
function fileOf(settings: Settings, covers: unknown[], folder: string): string {
  const name = createHash("sha256").update(JSON.stringify([folder, ...covers])).digest("hex");
  return join(approvalsFolder(settings), "approved-servers", `${name}.v1.json`);
}

export function wasApproved(settings: Settings, covers: unknown[], folder: string): boolean {
  const file = fileOf(settings, covers, folder);
  return approvedOnce.has(file) || statOrNothing(file) !== undefined;
}

/** Asks about something that came with `folder`, unless it was approved before. `note` is saved with an "always". */
export async function isApproved(
  settings: Settings,
  request: ApprovalRequest,
  covers: unknown[],
  note: Record<string, unknown>,
  folder: string = settings.workingFolder,
): Promise<boolean> {
  if (wasApproved(settings, covers, folder)) return true;
  const answer = canAsk() ? await askOnTerminal(request) : "no";
  if (answer === "no") return false;
  const file = fileOf(settings, covers, folder);
  approvedOnce.add(file);
  if (answer !== "always") return true;
  try {
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeAtomically(file, JSON.stringify({ version: 1, folder, ...note }), 0o600);
  } catch (error) {
    warn(`The approval holds for this run only, as it could not be saved: ${messageOf(error)}`);
  }
  return true;
}

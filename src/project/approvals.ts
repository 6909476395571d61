/**
 * A `.env` or `.mcp.json` comes with any cloned repository. So the user must approve before such a file decides where
 * their text or keys go, or starts a program.
 */
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { InputError, messageOf } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";
import type { ApprovalRequest } from "../tools/tool.ts";
import type { Settings, Transfer } from "./settings.ts";

interface ProjectRequest extends ApprovalRequest {
  /** The folder of the file that asks for it. */
  folder: string;
  /** An approval lasts while these stay the same. */
  covers: unknown[];
  /** Saved with an "always", so that the user can tell what the file is for. */
  note: Record<string, unknown>;
}

/** A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself. */
export function approvalsFolder(settings: Settings): string {
  return settings.fromDotEnv.has("AGENT_HOME") ? settings.dataFolder : settings.agentHome;
}

/** Asks the user, unless they approved the same thing before. With nobody to ask, the answer is no. */
export async function isApproved(settings: Settings, request: ProjectRequest): Promise<boolean> {
  const { folder, covers, note, ...question } = request;
  // Each "always" has a file of its own, so that concurrent runs cannot overwrite one another's.
  const name = createHash("sha256").update(JSON.stringify([folder, ...covers])).digest("hex");
  const file = join(approvalsFolder(settings), "approved-servers", `${name}.v1.json`);
  if (settings.approvedOnce.has(name) || statOrNothing(file)) return true;

  const answer = await settings.listener.ask?.(question) ?? "no";
  if (answer === "no") return false;
  settings.approvedOnce.add(name);
  if (answer !== "always") return true;
  try {
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeAtomically(file, JSON.stringify({ version: 1, folder, ...note }), 0o600);
  } catch (error) {
    const cause = messageOf(error);
    settings.listener.warn(`The approval holds for this run only, as it could not be saved: ${cause}`);
  }
  return true;
}

/** Asks the user. Returns "" if they approve, or else an error message that includes `remedy`. */
export async function refusalOf(settings: Settings, transfer: Transfer, remedy = ""): Promise<string> {
  const { what, address, variables, covers } = transfer;
  const approved = await isApproved(settings, {
    action: `send ${what} where only the project's .env says to`,
    detail: `${address}\n${variables.join(", ")} in ${settings.dotEnvFile}`,
    scope: "this destination, from this project",
    folder: dirname(settings.dotEnvFile),
    covers,
    note: { address, variables },
  });
  if (approved) return "";
  const names = variables.join(" and ");
  return `Sending ${what} to ${address} needs approval, because only .env sets ${names}. ` +
    `If you trust it, export ${names}${remedy}, or run in a terminal and answer yes.`;
}

export async function requireTransfer(settings: Settings, transfer: Transfer, remedy = ""): Promise<void> {
  const refusal = await refusalOf(settings, transfer, remedy);
  if (refusal) throw new InputError(refusal);
}

/**
 * A `.env` or `.mcp.json` comes with any cloned repository. So the user must approve before such a file decides where
 * their text or keys go, or starts a program.
 */
import { dirname } from "node:path";
import { InputError } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { type ApprovalRequest, inFull } from "../tools/tool.ts";
import { approvalFile, saveApproval } from "./kept_approvals.ts";
import type { Settings, Transfer } from "./settings.ts";

interface ProjectRequest extends ApprovalRequest {
  /** The folder of the file that asks for it. */
  folder: string;
  /** An approval lasts while these stay the same. */
  covers: unknown[];
  /** Saved with an "always", so that the user can tell what the file is for. */
  note: Record<string, unknown>;
}

/** Asks the user, unless they approved the same thing before. With nobody to ask, the answer is no. */
export async function isApproved(settings: Settings, request: ProjectRequest): Promise<boolean> {
  const { folder, covers, note, ...question } = request;
  const file = approvalFile(settings, "approved-servers", [folder, ...covers]);
  if (settings.approvedOnce.has(file) || statOrNothing(file)) return true;
  const { approval } = inFull(await settings.listener.ask?.({ ...question, isKept: true }) ?? "no");
  if (approval === "no") return false;
  settings.approvedOnce.add(file);
  if (approval === "always") saveApproval(settings, file, { folder, ...note });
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

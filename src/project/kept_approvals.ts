/** The approvals that outlast a conversation. Each has its own file, so concurrent runs cannot overwrite each other's. */
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { messageOf, orNothing } from "../support/errors.ts";
import { statOrNothing, writeAtomically } from "../support/files.ts";
import { isRecord } from "../support/json.ts";
import { foldersUpToRepository } from "../support/paths.ts";
import type { KeptApprovals } from "../tools/tool.ts";
import type { Settings } from "./settings.ts";

/** The first holds what a project's own files ask for, and the second what the model asks for. */
const KINDS = ["approved-servers", "approved-actions"] as const;

/** A cloned project must not be able to bring its own approvals by pointing AGENT_HOME at itself. */
export function approvalsFolder(settings: Settings): string {
  return settings.fromDotEnv.has("AGENT_HOME") ? settings.dataFolder : settings.agentHome;
}

/** The file that exists if the user has approved what `key` describes. */
export function approvalFile(settings: Settings, kind: typeof KINDS[number], key: unknown[]): string {
  const name = createHash("sha256").update(JSON.stringify(key)).digest("hex");
  return join(approvalsFolder(settings), kind, `${name}.v1.json`);
}

/** `note` tells the user what the file is for. */
export function saveApproval(settings: Settings, file: string, note: { folder: string }): void {
  try {
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeAtomically(file, JSON.stringify({ version: 1, ...note }), 0o600);
  } catch (error) {
    const cause = messageOf(error);
    settings.listener.warn(`The approval holds for this run only, as it could not be saved: ${cause}`);
  }
}

/** An approval holds in the folder where it was given, and below it in the same repository. */
export function keptActions(settings: Settings): KeptApprovals {
  const { workingFolder } = settings;
  const fileOf = (folder: string, scope: string) =>
    approvalFile(settings, "approved-actions", [folder, scope]);
  return {
    has: (scope) =>
      foldersUpToRepository(workingFolder).some((folder) => statOrNothing(fileOf(folder, scope))),
    add(scope) {
      const note = { folder: workingFolder, scope };
      saveApproval(settings, fileOf(workingFolder, scope), note);
    },
  };
}

/** The approvals that hold in the working folder. */
export function* listApprovals(settings: Settings): Generator<{ file: string; what: string }> {
  const folders = foldersUpToRepository(settings.workingFolder);
  for (const kind of KINDS) {
    const folder = join(approvalsFolder(settings), kind);
    for (const { name } of orNothing(() => [...Deno.readDirSync(folder)]) ?? []) {
      const file = join(folder, name);
      const note = orNothing(() => JSON.parse(Deno.readTextFileSync(file)));
      if (!isRecord(note) || !folders.includes(note.folder as string)) continue;
      const servers = note.servers
        ? `starting the MCP servers ${note.servers}`
        : `sending to ${note.address}`;
      yield { file, what: String(note.scope ?? servers) };
    }
  }
}

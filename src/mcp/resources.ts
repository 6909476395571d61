/** Offers the files of skills as MCP resources. */
import * as sdk from "@modelcontextprotocol/server";
import { Buffer, isUtf8 } from "node:buffer";
import { basename, join } from "node:path";
import { listSkillFiles } from "../skill/files.ts";
import type { Skill } from "../skill/skill.ts";
import { formatBytes } from "../support/files.ts";
import { holdsSecrets, realPath } from "../support/paths.ts";

export const RESOURCE_TEMPLATE = "skill://{skill}/{+path}";

const MAX_RESOURCE_BYTES = 5 * 2 ** 20;

/** The files that `read_skill_file` would open: nothing outside the skill, and nothing that may hold secrets. */
function filesOf(skill: Skill): string[] {
  return [basename(skill.file), ...listSkillFiles(skill)].filter((file) => {
    const path = join(skill.folder, file);
    return !holdsSecrets(path) && !holdsSecrets(realPath(path));
  });
}

function uriOf(skill: Skill, file: string): string {
  return `skill://${[skill.name, ...file.split("/")].map(encodeURIComponent).join("/")}`;
}

export function resourcesOf(skill: Skill): sdk.Resource[] {
  return filesOf(skill).map((file) => ({ uri: uriOf(skill, file), name: `${skill.name}/${file}` }));
}

export function readResource(skills: readonly Skill[], uri: string): sdk.ReadResourceResult {
  const skill = skills.find((known) => uri.startsWith(uriOf(known, "")));
  const file = skill && filesOf(skill).find((known) => uriOf(skill, known) === uri);
  if (!skill || !file) throw new sdk.ResourceNotFoundError(uri, `There is no resource ${uri}.`);
  const path = join(skill.folder, file);
  if (Deno.statSync(path).size > MAX_RESOURCE_BYTES) {
    const message = `${uri} is over ${formatBytes(MAX_RESOURCE_BYTES)}. read_skill_file gives it in pages.`;
    throw new sdk.ProtocolError(sdk.ProtocolErrorCode.InvalidRequest, message);
  }
  const bytes = Deno.readFileSync(path);
  const content = isUtf8(bytes)
    ? { text: new TextDecoder().decode(bytes) }
    : { blob: Buffer.from(bytes).toString("base64") };
  return { contents: [{ uri, ...content }] };
}

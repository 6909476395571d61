/** The hooks and servers of the plugin around a skill, which are installed with it. */
import { join } from "node:path";
import { MAX_FRONT_MATTER_LENGTH } from "../../skill/document.ts";
import { realPathOrNothing } from "../../skill/folders.ts";
import { type Field, parseFields } from "../../skill/front_matter.ts";
import { formatBytes, isInside, statOrNothing } from "../../support/files.ts";
import { declaredIn, textsIn, type Trigger } from "./automatic.ts";
import { type Contents, readContents } from "./contents.ts";

export type Settings = { file: string } & ({ text: string; triggers: Trigger[] } | { skipped: string });

/** Nothing if there is no such file. */
export function readInPlugin(root: string, file: string): Contents | undefined {
  const real = realPathOrNothing(file);
  if (!real) return undefined;
  if (!isInside(Deno.realPathSync(root), real)) return { skipped: "lies outside the plugin" };
  const info = statOrNothing(real);
  return info?.isFile ? readContents(real) : info?.isDirectory ? undefined : { skipped: "is not a file" };
}

/** JSON is read as YAML, which keeps positions. */
function parse(text: string): Field[] | string {
  if (text.length > MAX_FRONT_MATTER_LENGTH) return `is over ${formatBytes(MAX_FRONT_MATTER_LENGTH)}`;
  try {
    const { fields, errors } = parseFields(text.replace(/[\t\r]/g, " "), 0, text.length);
    return errors.length === 0 ? fields : "is not valid JSON";
  } catch {
    return "nests too deeply";
  }
}

export function readPlugin(root: string): Settings[] {
  const manifest = join(root, ".claude-plugin", "plugin.json");
  const files = new Map<string, Trigger["kind"] | undefined>([
    [manifest, undefined],
    [join(root, "hooks", "hooks.json"), "hooks"],
    [join(root, ".mcp.json"), "mcpServers"],
  ]);
  const settings: Settings[] = [];
  for (const [file, kind] of files) {
    const contents = readInPlugin(root, file);
    if (!contents) continue;
    const text = "text" in contents ? contents.text : "";
    const fields = "text" in contents ? parse(text) : contents.skipped;
    if (typeof fields === "string") {
      settings.push({ file, skipped: fields });
      continue;
    }
    settings.push({ file, text, triggers: [...declaredIn(fields, kind)] });
    for (const { key, value, type } of file === manifest ? fields : []) {
      if (type === "map" || (key !== "hooks" && key !== "mcpServers")) continue;
      for (const path of textsIn(value)) files.set(join(root, path), key);
    }
  }
  return settings;
}

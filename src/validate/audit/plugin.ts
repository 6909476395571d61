/** The hooks, servers, commands and agents of the plugin around a skill, which are installed with it. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MAX_FRONT_MATTER_LENGTH, parseSkillDocument } from "../../skill/document.ts";
import { filesBelow, linksOut } from "../../skill/files.ts";
import { type Field, parseFields } from "../../skill/front_matter.ts";
import { pluginRootOf } from "../../skill/roots.ts";
import { formatBytes, isInside, statOrNothing } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { sortedEntries } from "../../support/walk.ts";
import { languageOf } from "./abilities.ts";
import { type Contents, readContents } from "./files.ts";
import { commandsOnLoad, declaredIn, textsIn, type Trigger } from "./triggers.ts";

/** A file of a plugin that may declare triggers. A page is the Markdown of a command or an agent. */
export type PluginFile =
  & { file: string }
  & ({ text: string; triggers: Trigger[]; isPage?: boolean } | { skipped: string });

/** Each is a folder of the plugin, and a key of its manifest that may name more. */
const PAGES = ["commands", "agents"];
/** Most manifests only describe their plugin, and are not parsed. An escape counts, since it could spell any key. */
const MAY_DECLARE = /hooks|mcpServers|commands|agents|\\[uxU]/;

/** Returns undefined if there is no such file. */
function readInPlugin(root: string, file: string): Contents | undefined {
  const real = existsSync(file) && realPathOrNothing(file);
  if (!real) return undefined;
  if (!isInside(Deno.realPathSync(root), real)) return { skipped: "lies outside the plugin" };
  const info = statOrNothing(real);
  return info?.isFile ? readContents(real) : info?.isDirectory ? undefined : { skipped: "is not a file" };
}

/** The files that a plugin's commands name, and the code beside them, which they may start in turn. */
export function scriptsOf(root: string, named: Set<string>): Map<string, Contents> {
  const scripts = new Map<string, Contents>();
  const folders = new Set<string>();
  for (const file of [...named].map((path) => join(root, path))) {
    const contents = readInPlugin(root, file);
    if (contents) scripts.set(file, contents);
    if (contents && "text" in contents) folders.add(dirname(file));
  }
  const beside = [...folders].flatMap((folder) =>
    sortedEntries(folder).map(({ name }) => join(folder, name))
  );
  for (const file of beside) {
    const contents = scripts.has(file) ? undefined : readInPlugin(root, file);
    const language = contents && "text" in contents && languageOf(file, contents.text);
    if (language === "shell" || language === "code") scripts.set(file, contents!);
  }
  return scripts;
}

/** The pages of a plugin's commands and agents. Like a skill, each can run commands on load and have hooks. */
function pagesIn(root: string, place: string): PluginFile[] {
  const isFolder = statOrNothing(place)?.isDirectory &&
    isInside(Deno.realPathSync(root), Deno.realPathSync(place));
  const files = isFolder
    ? [...filesBelow(place), ...linksOut(place)].map((path) => join(place, path))
    : [place];
  return files.filter((file) => /\.md$/i.test(file)).flatMap((file): PluginFile[] => {
    const contents = readInPlugin(root, file);
    if (!contents || "skipped" in contents) return contents ? [{ file, ...contents }] : [];
    const { text } = contents;
    const { fields = [], bodyStart } = parseSkillDocument(text);
    const triggers = [...declaredIn(fields), ...commandsOnLoad(text, bodyStart)];
    return [{ file, text, triggers, isPage: true }];
  });
}

/** Reads JSON as YAML, which keeps positions. If that fails, it returns the reason. */
function parse(text: string): Field[] | string {
  if (text.length > MAX_FRONT_MATTER_LENGTH) return `is over ${formatBytes(MAX_FRONT_MATTER_LENGTH)}`;
  try {
    const { fields, errors } = parseFields(text.replace(/[\t\r]/g, " "), 0, text.length);
    return errors.length === 0 ? fields : "is not valid JSON";
  } catch {
    return "nests too deeply";
  }
}

function readPlugin(root: string): PluginFile[] {
  const manifest = join(root, ".claude-plugin", "plugin.json");
  const files = new Map<string, Trigger["kind"] | undefined>([
    [manifest, undefined],
    [join(root, "hooks", "hooks.json"), "hooks"],
    [join(root, ".mcp.json"), "mcpServers"],
  ]);
  const settings: PluginFile[] = [];
  const places = new Set(PAGES.map((name) => join(root, name)));
  for (const [file, kind] of files) {
    const contents = readInPlugin(root, file);
    if (!contents) continue;
    const text = "text" in contents ? contents.text : "";
    if (file === manifest && "text" in contents && !MAY_DECLARE.test(text)) continue;
    const fields = "text" in contents ? parse(text) : contents.skipped;
    if (typeof fields === "string") {
      settings.push({ file, skipped: fields });
      continue;
    }
    settings.push({ file, text, triggers: [...declaredIn(fields, kind)] });
    for (const { key, value, type } of file === manifest ? fields : []) {
      for (const path of PAGES.includes(key) ? textsIn(value) : []) places.add(resolve(root, path));
      if (type === "map" || (key !== "hooks" && key !== "mcpServers")) continue;
      for (const path of textsIn(value)) files.set(join(root, path), key);
    }
  }
  const pages = [...places].flatMap((place) => pagesIn(root, place));
  return [...settings, ...new Map(pages.map((page) => [page.file, page])).values()];
}

/** A skill with one of these is a plugin by itself. */
const PLUGIN_MARKS = [join(".claude-plugin", "plugin.json"), "hooks", ".mcp.json"];

/** The plugin around the skill at this real path. `known` holds those that were read for other skills, by root. */
export function pluginAround(
  folder: string,
  known: Map<string, PluginFile[]>,
): { root: string; files: PluginFile[] } {
  const root = pluginRootOf({ folder });
  const isPlugin = root !== folder || PLUGIN_MARKS.some((name) => existsSync(join(folder, name)));
  if (isPlugin && !known.has(root)) known.set(root, readPlugin(root));
  return { root, files: known.get(root) ?? [] };
}

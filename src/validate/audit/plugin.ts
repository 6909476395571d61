/** The hooks, servers, commands and agents of the plugin around a skill, which are installed with it. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MAX_FRONT_MATTER_LENGTH, parseSkillDocument } from "../../skill/document.ts";
import { filesBelow, linksOut } from "../../skill/files.ts";
import { type Field, parseFields } from "../../skill/front_matter.ts";
import { formatBytes, isInside, statOrNothing } from "../../support/files.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { sortedEntries } from "../../support/walk.ts";
import type { Scanned } from "../text_files.ts";
import { isCode, languageOf } from "./abilities.ts";
import { type AutoRun, autoRunsOf, declaredIn, textsIn } from "./auto_runs.ts";
import { readContents } from "./files.ts";

/** A file of a plugin that may declare auto-runs. A page is the Markdown of a command or an agent. */
export interface PluginFile extends Scanned {
  file: string;
  autoRuns: AutoRun[];
  isPage?: boolean;
}

/** Each is a folder of the plugin, and a key of its manifest that may name more. */
const PAGES = ["commands", "agents"];
/** A skill with one of these is a plugin by itself. */
export const PLUGIN_MARKS = [join(".claude-plugin", "plugin.json"), "hooks", ".mcp.json"];
/** A manifest is parsed only if it has one of these keys, or an escape sequence, which could spell any key. */
const MAY_DECLARE = /hooks|mcpServers|commands|agents|\\[uxU]/;

function readInPlugin(root: string, file: string): Scanned | undefined {
  const real = existsSync(file) ? realPathOrNothing(file) : undefined;
  if (!real) return undefined;
  if (!isInside(Deno.realPathSync(root), real)) return { skipped: "lies outside the plugin" };
  const info = statOrNothing(real);
  if (info?.isDirectory) return undefined;
  return info?.isFile ? readContents(real) : { skipped: "is not a file" };
}

/** The files that a plugin's commands name, and the code beside them, which they may start in turn. */
export function scriptsOf(root: string, named: Set<string>): Map<string, Scanned> {
  const scripts = new Map<string, Scanned>();
  const folders = new Set<string>();
  for (const file of [...named].map((path) => join(root, path))) {
    const contents = readInPlugin(root, file);
    if (contents) scripts.set(file, contents);
    if (contents?.text !== undefined) folders.add(dirname(file));
  }
  for (const folder of folders) {
    for (const file of sortedEntries(folder).map(({ name }) => join(folder, name))) {
      const text = scripts.has(file) ? undefined : readInPlugin(root, file)?.text;
      if (text !== undefined && isCode(languageOf(file, text))) scripts.set(file, { text });
    }
  }
  return scripts;
}

/** The pages of a plugin's commands and agents. Like a skill, each can run commands on load and have hooks. */
function* pagesIn(root: string, place: string): Generator<PluginFile> {
  const isFolder = statOrNothing(place)?.isDirectory &&
    isInside(Deno.realPathSync(root), Deno.realPathSync(place));
  for (const path of isFolder ? [...filesBelow(place), ...linksOut(place)] : [""]) {
    const file = join(place, path);
    const contents = /\.md$/i.test(file) ? readInPlugin(root, file) : undefined;
    if (!contents) continue;
    yield { ...contents, file, autoRuns: autoRunsOf(parseSkillDocument(contents.text ?? "")), isPage: true };
  }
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

export function readPlugin(root: string): PluginFile[] {
  const manifest = join(root, ".claude-plugin", "plugin.json");
  const files = new Map<string, AutoRun["kind"] | undefined>([
    [manifest, undefined],
    [join(root, "hooks", "hooks.json"), "hooks"],
    [join(root, ".mcp.json"), "mcpServers"],
  ]);
  const settings: PluginFile[] = [];
  const places = new Set(PAGES.map((name) => join(root, name)));
  for (const [file, kind] of files) {
    const contents = readInPlugin(root, file);
    if (!contents) continue;
    const { text = "", skipped } = contents;
    if (file === manifest && !skipped && !MAY_DECLARE.test(text)) continue;
    const fields = skipped ?? parse(text);
    if (typeof fields === "string") {
      settings.push({ file, skipped: fields, autoRuns: [] });
      continue;
    }
    settings.push({ file, text, autoRuns: [...declaredIn(fields, kind)] });
    for (const { key, value, type } of file === manifest ? fields : []) {
      for (const path of PAGES.includes(key) ? textsIn(value) : []) places.add(resolve(root, path));
      if (type === "map" || (key !== "hooks" && key !== "mcpServers")) continue;
      for (const path of textsIn(value)) files.set(join(root, path), key);
    }
  }
  const pages = [...places].flatMap((place) => [...pagesIn(root, place)]);
  return [...settings, ...new Map(pages.map((page) => [page.file, page])).values()];
}

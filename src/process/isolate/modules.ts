/** Reads a skill's tools.ts with the files that it imports, and turns them into code for the isolate. */
import { dirname, relative, resolve, sep } from "node:path";
import { InputError, messageOf } from "../../support/errors.ts";
import { isInside, readText, statOrNothing } from "../../support/files.ts";
import { LIMITS } from "../../support/limits.ts";
import { holdsSecrets, JUNK_FOLDERS, realPath } from "../../support/paths.ts";

export const TOOLS_FILE = "tools.ts";

/** A skill's code by path within the skill, the entry first. `imports` maps specifiers to such paths. */
export type Modules = Record<string, { code: string; imports: Record<string, string> }>;

export class ToolSyntaxError extends InputError {
  /** `path` is within the skill, and `offset` counts into that file's `source`. */
  constructor(message: string, readonly path: string, readonly source: string, readonly offset: number) {
    super(message);
  }
}

// Sucrase writes every import this way.
const REQUIRED = /\brequire\((['"])(.+?)\1\)/g;
/** Caches compiled code by its source, because the files are read again for every call. */
const compiled = new Map<string, string>();

/** Only files of the skill itself are read. The isolate refuses any other import. */
export async function readModules(skillFolder: string): Promise<Modules> {
  const folder = realPath(skillFolder);
  const entry = resolveWithin(folder, folder, TOOLS_FILE);
  if (!entry) {
    throw new InputError(`${TOOLS_FILE} leads outside its skill. Put the file itself in the skill's folder.`);
  }
  const modules: Modules = {};
  const paths = new Set([entry]);
  for (const path of paths) {
    const file = resolve(folder, path);
    const code = await compile(path, readText(file, LIMITS.sourceBytes));
    const imports: Record<string, string> = {};
    for (const [, , specifier = ""] of code.matchAll(REQUIRED)) {
      const target = specifier.startsWith(".") ? resolveWithin(folder, dirname(file), specifier) : undefined;
      imports[specifier] = target ?? "";
      if (target) paths.add(target);
    }
    modules[path] = { code, imports };
  }
  return modules;
}

function resolveWithin(folder: string, from: string, specifier: string): string | undefined {
  const file = [specifier, `${specifier}.ts`, specifier.replace(/\.js$/, ".ts")]
    .map((name) => resolve(from, name)).find((path) => statOrNothing(path)?.isFile);
  const real = file && realPath(file);
  if (!real || !isInside(folder, real) || holdsSecrets(real)) return undefined;
  const parts = relative(folder, real).split(sep);
  // These folders are not part of the hash that the user approves.
  return parts.some((part) => JUNK_FOLDERS.has(part)) ? undefined : `./${parts.join("/")}`;
}

async function compile(path: string, source: string): Promise<string> {
  if (path.endsWith(".json")) return `module.exports = JSON.parse(${JSON.stringify(source)});`;
  if (compiled.has(source)) return compiled.get(source)!;
  const { transform } = await import("sucrase");
  try {
    const { code } = transform(source, { transforms: ["typescript", "imports"], disableESTransforms: true });
    compiled.set(source, code.replace(/^#!/, "//"));
    return compiled.get(source)!;
  } catch (error) {
    const message = `${path.slice(2)} has a syntax error: ${messageOf(error)}`;
    throw new ToolSyntaxError(message, path, source, (error as { pos?: number }).pos ?? 0);
  }
}

/** The hosts, variables and programs that a skill's text names. */
import { programsIn } from "./shell.ts";

export type Language = "shell" | "code" | "markdown" | "data";

const SHELL_FILE = /\.(sh|bash|zsh|bats|command)$/i;
const CODE_FILE =
  /\.(py|ipynb|[cm]?[jt]sx?|ps1|psm1|bat|cmd|vbs|rb|pl|php|lua|r|go|rs|swift|applescript|fish)$|(^|\/)(Makefile|Dockerfile)$/i;
const FENCE = /(?:```|~~~)[`~]* ?([\w+-]*)/g;
const SHELL_FENCE = /^(?:bash|sh|shell|zsh|console)$/i;
const HOST =
  /(?::\/\/(?:[^\s/@"'`<>]{1,200}@)?|@(?<=\bgit@|\bssh [\w-]{1,32}@))([a-z\d][a-z\d.-]{0,251}[a-z\d]|\[[\da-f:]{2,45}\])/gi;
/** It starts with what all its forms share, and looks back for the rest: a search skips fast to a fixed start. */
const VARIABLE =
  /env(?:(?:iron(?:\.get\(|\[)|(?<=getenv)\(|\.get\(|\[|::var\()\s{0,40}["'](\w+)["']|(?:(?<=(?:process|Bun|meta)\.env)\.|(?<=\$env):)(\w+))/gi;
const DESTRUCTURED = /process\.env(?<=\{([\w\s,]{1,500})\} ?= ?process\.env)/g;
const SHELL_VARIABLE = /\$\{?([A-Z][A-Z\d_]+)\b|\b([A-Z][A-Z\d_]+)(?:=(?!"?\$\{?\2\b)| in )/g;
/** The shell's own, and those that a runtime fills in. */
const NOT_INHERITED =
  /^(?:BASH_\w+|RANDOM|LINENO|SECONDS|OPTARG|OPTIND|PIPESTATUS|ARGUMENTS|CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT))$/;
const SPAWNED =
  /(?:subprocess\.\w{1,12}|os\.system|os\.popen|(?:spawn|execFile)(?:Sync)?|execSync|Deno\.Command)\([\s[]{0,40}f?["'`]([a-zA-Z][\w.+-]*)/g;

export function languageOf(path: string, text: string): Language {
  if (/\.(md|mdx|markdown)$/i.test(path)) return "markdown";
  if (SHELL_FILE.test(path) || /^#!.{0,40}\b(?:ba|z|da)?sh\b/.test(text)) return "shell";
  return CODE_FILE.test(path) || text.startsWith("#!") ? "code" : "data";
}

function addHosts(hosts: Set<string>, text: string): void {
  for (const [, written] of text.matchAll(HOST)) {
    const host = written!.toLowerCase();
    if (/[.:]/.test(host) || host === "localhost") hosts.add(host);
  }
}

export class Reach {
  readonly hosts = new Set<string>();
  readonly otherHosts = new Set<string>();
  readonly variables = new Set<string>();
  readonly programs = new Set<string>();

  add(text: string, language: Language, isSkillFile = false): void {
    const isCode = language === "shell" || language === "code";
    addHosts(isCode || isSkillFile ? this.hosts : this.otherHosts, text);
    if (language === "markdown") this.#addBlocks(text);
    if (!isCode) return;
    for (const [, quoted, bare] of text.matchAll(VARIABLE)) this.variables.add(quoted ?? bare!);
    for (const [, names] of text.matchAll(DESTRUCTURED)) {
      for (const name of names!.match(/\w+/g) ?? []) this.variables.add(name);
    }
    if (language === "shell") this.#addShell(text);
    else for (const [, program] of text.matchAll(SPAWNED)) this.programs.add(program!);
  }

  /** Blocks of a kind are read as one, since a later block uses what an earlier one sets. */
  #addBlocks(text: string): void {
    const blocks = { shell: [] as string[], code: [] as string[] };
    let open: RegExpExecArray | undefined;
    for (const fence of text.matchAll(FENCE)) {
      if (open) {
        const code = text.slice(open.index + open[0].length, fence.index);
        blocks[SHELL_FENCE.test(open[1]!) ? "shell" : "code"].push(code);
      }
      // A fence that names a language closes nothing.
      open = open && !fence[1] ? undefined : fence;
    }
    if (blocks.shell.length > 0) this.add(blocks.shell.join("\n"), "shell");
    if (blocks.code.length > 0) this.add(blocks.code.join("\n"), "code");
  }

  #addShell(code: string): void {
    for (const program of programsIn(code)) this.programs.add(program);
    const assigned = new Set<string>();
    for (const [, read, set] of code.matchAll(SHELL_VARIABLE)) {
      if (set) assigned.add(set);
      else if (!assigned.has(read!) && !NOT_INHERITED.test(read!)) this.variables.add(read!);
    }
  }
}

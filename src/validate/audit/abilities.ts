/** The list of what a skill can do, and how the hosts, variables and programs in it are found in its text. */

/** What a skill can do. Paths other than `file` are relative to the skill, and credentials are masked. */
export interface Abilities {
  /** Absolute path of the SKILL.md. */
  file: string;
  /** Commands that run when the skill is loaded. */
  onLoad: Automatic[];
  /** The skill's hooks, and those of the plugin that contains it. */
  hooks: Automatic[];
  mcpServers: Automatic[];
  /** The entries of `allowed-tools`, as written. */
  allowedTools: string[];
  /** Declared, or named in SKILL.md or in code. */
  hosts: string[];
  /** Named only in other prose or in data. */
  otherHosts: string[];
  variables: string[];
  /** What its commands and scripts call. */
  programs: string[];
  /** Source code of any kind, tools.ts included. */
  scripts: string[];
  /** Bundled executables and compiled code. */
  binaries: string[];
  links: { path: string; target: string; leadsOut: boolean }[];
  unread: { path: string; reason: string }[];
}

/** Something that runs without a model choosing it. */
export interface Automatic {
  /** A hook's event, or a server's name. */
  name?: string;
  type: "command" | "url" | "prompt" | "tool";
  runs: string;
  path: string;
  line: number;
}

export type Language = "shell" | "code" | "markdown" | "data";

const SHELL_FILE = /\.(sh|bash|zsh|bats|command)$/i;
const CODE_FILE =
  /\.(py|ipynb|[cm]?[jt]sx?|ps1|psm1|bat|cmd|vbs|rb|pl|php|lua|r|go|rs|swift|applescript|fish)$|(^|\/)(Makefile|Dockerfile)$/i;
const FENCE = /(?:```|~~~)[`~]* ?([\w+-]*)/g;
const SHELL_FENCE = /^(?:bash|sh|shell|zsh|console)$/i;
const HOST =
  /(?::\/\/(?:[^\s/@"'`<>]{1,200}@)?|@(?<=\bgit@|\bssh [\w-]{1,32}@))([a-z\d][a-z\d.-]{0,251}[a-z\d]|\[[\da-f:]{2,45}\])/gi;
/** Matches code that reads a variable. It starts with the fixed text `env` and looks behind, which is much faster. */
const VARIABLE =
  /env(?:(?:iron(?:\.get\(|\[)|(?<=getenv)\(|\.get\(|\[|::var\()\s{0,40}["'](\w+)["']|(?:(?<=(?:process|Bun|meta)\.env)\.|(?<=\$env):)(\w+))/gi;
const DESTRUCTURED = /process\.env(?<=\{([\w\s,]{1,500})\} ?= ?process\.env)/g;
const SHELL_VARIABLE = /\$\{?([A-Z][A-Z\d_]+)\b|\b([A-Z][A-Z\d_]+)(?:=(?!"?\$\{?\2\b)| in )/g;
/** The shell or the runtime sets these variables, so they are not read from the user's environment. */
const NOT_INHERITED =
  /^(?:BASH_\w+|RANDOM|LINENO|SECONDS|OPTARG|OPTIND|PIPESTATUS|ARGUMENTS|CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT))$/;
const SPAWNED =
  /(?:subprocess\.\w{1,12}|os\.system|os\.popen|(?:spawn|execFile)(?:Sync)?|execSync|Deno\.Command)\([\s[]{0,40}f?["'`]([a-zA-Z][\w.+-]*)/g;

export const isCode = (language: Language): boolean => language === "shell" || language === "code";

export function languageOf(path: string, text: string): Language {
  if (/\.(md|mdx|markdown)$/i.test(path)) return "markdown";
  if (SHELL_FILE.test(path) || /^#!.{0,40}\b(?:ba|z|da)?sh\b/.test(text)) return "shell";
  return CODE_FILE.test(path) || text.startsWith("#!") ? "code" : "data";
}

/** A comment, a here-document's start, a separator, or a word with its quoted parts. */
const TOKEN =
  /#[^\n]*|<<-? ?["']?(\w+)["']?|[$<]\(|[<>]&|&>|[\n;|&()`"]|\\\r?[^]|'[^']*'|(?:[^\s;|&()`"'\\$<]|\$(?!\()){1,999}/g;
const IN_QUOTES = /\\[^]|\$\(|"/g;
const BEFORE_COMMAND = /^(?:if|then|else|elif|do|while|until|!|time|exec|sudo|env|xargs|nohup|command|\$)$/;
const BUILT_IN = new Set(
  ("fi done esac for case in function select echo printf cd export set unset local return exit read shift test " +
    "true false source break continue declare readonly trap wait pushd popd alias type pwd shopt mapfile")
    .split(" "),
);
const PROGRAM = /^(?:\/(?:usr\/)?(?:local\/)?s?bin\/)?([a-z][a-z\d_+-]{0,39}(?:\.\d+)?)$/;

/** A command follows each of these. A plain `(` is not among them, since it usually starts an array. */
const SEPARATORS = new Set(["\n", ";", "|", "&", "`", "{", "$(", "<("]);

/** The programs that shell code calls. The parsing is approximate, which is safe because no finding depends on it. */
export function programsIn(code: string): Set<string> {
  const programs = new Set<string>();
  const functions = new Set<string>();
  /** The quotation marks and brackets that are open. */
  const open: string[] = [];
  let expectsCommand = true;
  let heredocEnd: string | undefined;
  for (let at = 0; at < code.length;) {
    const tokens = open.at(-1) === '"' ? IN_QUOTES : TOKEN;
    tokens.lastIndex = at;
    const match = tokens.exec(code);
    if (!match) break;
    const [token] = match;
    at = tokens.lastIndex;
    if (token === ")" || (token === '"' && tokens === IN_QUOTES)) open.pop();
    else if (token === '"' || token.endsWith("(") && token[0] !== "\\" && token[0] !== "#") open.push(token);
    if (match[1]) heredocEnd = match[1];
    else if (token === "\n" && heredocEnd) {
      // Skip to the word that ends the here-document, which is then ignored like an argument.
      at = code.indexOf(`\n${heredocEnd}`, match.index) + 1 || code.length;
      heredocEnd = undefined;
      expectsCommand = false;
    } else if (SEPARATORS.has(token)) expectsCommand = open.at(-1) !== "(";
    else if (expectsCommand && !BEFORE_COMMAND.test(token) && !/^\w+=|^\\/.test(token)) {
      expectsCommand = false;
      const name = PROGRAM.exec(token)?.[1];
      if (name && code[at] === "(") functions.add(name);
      else if (name && (code[at] !== ")" || open.length > 0) && !BUILT_IN.has(name)) programs.add(name);
    }
  }
  return programs.difference(functions);
}

/** A name, with the list of `Abilities` that it belongs in. */
export type Resource = [list: "hosts" | "otherHosts" | "variables" | "programs", name: string];

export function* resourcesIn(text: string, language: Language, isSkillFile = false): Generator<Resource> {
  for (const [, written] of text.matchAll(HOST)) {
    const host = written!.toLowerCase();
    if (/[.:]|^localhost$/.test(host)) yield [isCode(language) || isSkillFile ? "hosts" : "otherHosts", host];
  }
  if (language === "markdown") yield* resourcesInBlocks(text);
  if (!isCode(language)) return;
  for (const [, quoted, bare] of text.matchAll(VARIABLE)) yield ["variables", quoted ?? bare!];
  for (const [, names] of text.matchAll(DESTRUCTURED)) {
    for (const name of names!.match(/\w+/g) ?? []) yield ["variables", name];
  }
  if (language === "shell") yield* resourcesInShell(text);
  else for (const [, program] of text.matchAll(SPAWNED)) yield ["programs", program!];
}

/** A page's shell blocks are read as one script, since a later block may use a variable that an earlier one sets. */
function* resourcesInBlocks(text: string): Generator<Resource> {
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
  yield* resourcesIn(blocks.shell.join("\n"), "shell");
  yield* resourcesIn(blocks.code.join("\n"), "code");
}

function* resourcesInShell(code: string): Generator<Resource> {
  for (const program of programsIn(code)) yield ["programs", program];
  const assigned = new Set<string>();
  for (const [, read, set] of code.matchAll(SHELL_VARIABLE)) {
    if (set) assigned.add(set);
    else if (!assigned.has(read!) && !NOT_INHERITED.test(read!)) yield ["variables", read!];
  }
}

// Lists lines of source code that match patterns worth a reviewer's look; of a diff, only the added lines.
// Usage: scan.ts [FILE_OR_FOLDER...]. - is standard input. The default is that, or if it is empty, this folder.
import { Buffer, isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import process from "node:process";
import { addedLines, type Line } from "../lib/diff.ts";

interface Rule {
  grade: "critical" | "warning" | "suggestion";
  pattern: RegExp;
  advice: string;
  /** Extensions that it is limited to. */
  only?: string[];
  /** It applies to comments too. */
  inComments?: boolean;
}

const SCRIPTS = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"];
const C_FAMILY = [".c", ".h", ".cc", ".cpp", ".hpp"];
const SOURCES = [
  ...SCRIPTS,
  ...C_FAMILY,
  ...".py .rb .php .go .rs .java .kt .cs .swift .scala .sh".split(" "),
];
const SKIPPED_FOLDER = /^(\..*|node_modules|vendor|venv|dist|build|target|__pycache__)$/;
const STDIN = "-";
const MAX_FILE_BYTES = 2 ** 20;
const MAX_LINE_LENGTH = 1000;
const MAX_SHOWN = 100;

const SECRET: Rule = {
  grade: "critical",
  pattern:
    /(password|passwd|secret|token|(api|secret|access|private)_?key)["']?\s*(:\s*\w+\s*=|:?=>?|:)\s*["'][^"'\s$<{]{6,}["']|\bAKIA[A-Z0-9]{16}\b|\bgh[pos]_\w{30}|BEGIN [A-Z ]*PRIVATE KEY|:\/\/[^\s:/]+:[^\s@/$<{]+@/i,
  advice: "A secret in the source. Revoke it, and read it from the environment.",
  inComments: true,
};

// Most serious first, which is the order of the report.
const RULES: Rule[] = [SECRET, {
  grade: "critical",
  pattern:
    /\b(select\s.+\sfrom|insert\s+into|update\s.+\sset|delete\s+from)\s.*(\$\{|#\{|\{\w[\w.]*\}|["']\s*(\+\s*\w|%\s+[\w(]|\.\s*\$|\.format\())/i,
  advice: "SQL built from strings. Pass values as parameters.",
}, {
  grade: "critical",
  pattern: /(?<![\w.$])eval\s*\(|\bnew Function\s*\(/,
  advice: "Text is run as code. Parse it as data.",
}, {
  grade: "critical",
  pattern: /\bshell\s*[=:]\s*true|\bos\.(system|popen)\(|\b(exec|execSync|shell_exec)\(.*(\$\{|["']\s*\+)/i,
  advice: "A command goes through a shell. Pass its arguments as a list.",
}, {
  grade: "critical",
  pattern: /\b(pickle|marshal)\.loads?\(|\byaml\.load\((?!.*Safe)/,
  advice: "Loading untrusted data this way can run code. Use JSON or yaml.safe_load.",
  only: [".py"],
}, {
  grade: "critical",
  pattern: /\bverify\s*=\s*False|rejectUnauthorized:\s*false|InsecureSkipVerify:\s*true/,
  advice: "Certificate checks are off. Trust the certificate's issuer instead.",
}, {
  grade: "critical",
  pattern: /\b(gets|strcpy|strcat|sprintf)\s*\(/,
  advice: "An unbounded write to a buffer. Use fgets or snprintf.",
  only: C_FAMILY,
}, {
  grade: "warning",
  pattern:
    /\.(inner|outer)HTML\s*\+?=(?!=|\s*("[^"]*"|'[^']*')\s*(;|$))|dangerouslySetInnerHTML|document\.write\(|\bmark_safe\(/,
  advice: "Text becomes HTML. Set it as text, or sanitize it.",
}, {
  grade: "warning",
  pattern: /\b(md5|sha1)\s*[(.]|(createHash|getInstance)\(["'](md5|sha-?1)["']/i,
  advice: "A broken hash. Use SHA-256, or Argon2 or bcrypt for passwords.",
}, {
  grade: "warning",
  pattern:
    /(token|secret|password|nonce|salt|session).*\b(Math\.random|random\.(random|randint|choices?))\(/i,
  advice: "A predictable secret. Use a cryptographic generator.",
}, {
  grade: "warning",
  pattern: /\bexcept\s*:|\bexcept\b.*:\s*pass\b|\bcatch\s*(\([^)]*\))?\s*\{\s*\}/,
  advice: "Errors are hidden. Catch the expected kind and handle it.",
}, {
  grade: "warning",
  pattern: /\bdef \w+\(.*=\s*(\[\]|\{\})/,
  advice: "A mutable default is shared between calls. Default to None.",
  only: [".py"],
}, {
  grade: "warning",
  pattern: /\.forEach\(\s*async\b/,
  advice: "forEach does not wait for async callbacks. Use for...of or Promise.all.",
  only: SCRIPTS,
}, {
  grade: "warning",
  pattern: /\.reduce\(.*=>\s*\(?[[{]\s*\.\.\./,
  advice: "Copying the accumulator each time is quadratic. Add to it in place.",
  only: SCRIPTS,
}, {
  grade: "warning",
  pattern: /^\s*(debugger\b|breakpoint\(\))|\bpdb\.set_trace\(|\bbinding\.pry\b/,
  advice: "A breakpoint was left in. Remove it.",
}, {
  grade: "suggestion",
  pattern: /\bSELECT\s+\*\s+FROM\b/i,
  advice: "Every column is fetched. Name those that are needed.",
}, {
  grade: "suggestion",
  pattern: /[^=!<>][=!]=(?!=|\s*null\b)/,
  advice: "Loose equality converts types. Use === or !==.",
  only: SCRIPTS,
}, {
  grade: "suggestion",
  pattern: /\b(TODO|FIXME|HACK)\b/,
  advice: "Unfinished work. Finish it or track it.",
  inComments: true,
}];

/** Links inside a folder are not followed, so the walk stays in it and ends. */
function sourcesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return SKIPPED_FOLDER.test(entry.name) ? [] : sourcesIn(path);
    return entry.isFile() && SOURCES.includes(extname(path).toLowerCase()) ? [path] : [];
  }).sort();
}

/** Windows PowerShell saves the output of git diff as UTF-16. */
function decode(bytes: Buffer): string {
  const marked = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  if (marked || isUtf8(bytes)) return new TextDecoder(marked).decode(bytes);
  if (bytes.includes(0)) throw new Error("it is not text");
  return new TextDecoder("windows-1252").decode(bytes);
}

function linesOf(file: string, input: Buffer): Line[] {
  if ((file === STDIN ? input.length : statSync(file).size) > MAX_FILE_BYTES) {
    throw new Error("it is over 1 MB");
  }
  const [path, text] = file === STDIN ? ["stdin", decode(input)] : [file, decode(readFileSync(file))];
  // A source file may quote a diff, as a test does.
  const added = SOURCES.includes(extname(path).toLowerCase()) ? undefined : addedLines(text, path);
  if (added) {
    console.log(`${path} is a diff, so only its added lines (${added.length}) were scanned.`);
    return added;
  }
  if (/\.(diff|patch)$/i.test(path) || text.startsWith("diff --git ")) {
    throw new Error("it has no changed lines in the unified format of git diff");
  }
  return text.split(/\r\n?|\n/).map((text, index) => ({ path, number: index + 1, text }));
}

function scan({ path, number, text }: Line): { rule: Rule; text: string }[] {
  const extension = extname(path).toLowerCase();
  const line = text.trim().slice(0, MAX_LINE_LENGTH);
  const isComment = /^(#|\/\/|\/\*|\* )/.test(line);
  const matched = RULES.filter(({ pattern, only, inComments }) =>
    (only?.includes(extension) ?? true) && (inComments || !isComment) && pattern.test(line)
  );
  const shown = matched.includes(SECRET) ? "(line withheld)" : line.slice(0, 160);
  const place = Number.isNaN(number) ? path : `${path}:${number}`;
  return matched.map((rule) => ({ rule, text: `${rule.grade} ${place} ${rule.advice}\n    ${shown}` }));
}

async function main(args: string[]): Promise<number> {
  const readsInput = args.includes(STDIN) || (args.length === 0 && !process.stdin.isTTY);
  const input = Buffer.concat(readsInput ? await Array.fromAsync<Buffer>(process.stdin) : []);
  const paths = args.length > 0 ? args : [input.toString().trim() ? STDIN : "."];
  const missing = paths.find((path) => path !== STDIN && !statSync(path, { throwIfNoEntry: false }));
  if (missing !== undefined) {
    console.error(`${missing} does not exist. Give files or folders, relative to the working folder.`);
    return 2;
  }
  const files = new Set(
    paths.flatMap((path) => path !== STDIN && statSync(path).isDirectory() ? sourcesIn(path) : [join(path)]),
  );
  let scanned = 0;
  const hits = [...files].flatMap((file) => {
    try {
      const found = linesOf(file, input).flatMap(scan);
      scanned++;
      return found;
    } catch (error) {
      console.log(`Skipped ${file === STDIN ? "stdin" : file}: ${(error as Error).message}.`);
      return [];
    }
  }).sort((a, b) => RULES.indexOf(a.rule) - RULES.indexOf(b.rule));
  if (scanned === 0) {
    console.error("No source file was scanned. Name a file, or a folder that holds source code.");
    return 2;
  }
  for (const { text } of hits.slice(0, MAX_SHOWN)) console.log(text);
  if (hits.length > MAX_SHOWN) {
    console.log(`Only the ${MAX_SHOWN} most serious are shown. Scan fewer files at a time.`);
  }
  console.log(
    `Files scanned: ${scanned}. Matches: ${hits.length}. Patterns miss things, so read the code too.`,
  );
  return 0;
}

process.exitCode = await main(process.argv.slice(2));

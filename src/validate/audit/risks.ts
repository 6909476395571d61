/**
 * Finds risky commands and instructions in text. One pass finds the lines that hold a keyword, and each of those is
 * then examined whole, so that padding hides nothing. To keep the time linear, no pattern may scan an unbounded
 * stretch that another of its matches could also scan.
 */
import { withLineFeeds } from "../positions.ts";
import type { Rule } from "../rule.ts";
import * as rules from "../rules/audit.ts";

export interface Risk {
  rule: Rule;
  at: number;
  /** Where the whole command or comment ends, if it may span lines. */
  end?: number;
  /** What it does, in words that complete "This …". */
  does: string;
  /** False if the text only mentions the risk, in a form that nobody could carry out. */
  acts: boolean;
}

interface Line {
  text: string;
  /** The surrounding text, which may run a download or build a request's body. */
  preceding: string;
  following: string;
  /** Prose needs more evidence than code. */
  isProse: boolean;
  /** Whether the file refers to the home folder, where credentials are stored. */
  findsHome(): boolean;
}

const { raw } = String;
const anyOf = (...patterns: RegExp[]): string => patterns.map(({ source }) => source).join("|");
const NEARBY = 500;

const FETCH =
  /\b(?:curl|wget|iwr|irm|Invoke-(?:WebRequest|RestMethod)|Download(?:String|File)|urlopen|urlretrieve)\b|\b(?:requests\.get|httpx\.get|fetch)\(/i;
const DECODE =
  /\bbase(?:64|32) +-[-a-z]{0,3}d|\b(?:zcat|gunzip|bzcat|xzcat)\b|\bxxd +-[a-z]? ?-?r|\bopenssl +(?:enc|base64)\b|\b(?:b(?:64|32|85)decode|base64_decode|atob|fromhex|unhexlify|FromBase64String|fromCharCode)\(|\b(?:zlib\.decompress|codecs\.decode|marshal\.loads)\(|["']base64["']\)|\\x[\da-f]{2}(?:\\x[\da-f]{2}){7}|\| ?rev\b/i;
const SHELL = raw`(?:ba|z|da|k|fi|a)?sh|\$\{?SHELL\}?|pwsh|powershell`;
const INTERPRETER = raw`python[\d.]{0,5}|node|perl|ruby|php|osascript`;
const WRAPPERS =
  raw`(?:(?:sudo|doas|env|exec|xargs|busybox|/usr/bin/env|-u \w{1,32}|-\w{1,9}|\w{1,40}=\S{0,99})\s+){0,6}`;
/** Matches a pipe into a shell or an interpreter, unless that has its own program and so reads the pipe as data. */
const PIPED = new RegExp(
  raw`\|(?<!\|\|)&?[\s\\]*${WRAPPERS}["']?(?:/[\w/]{1,30}/)?(?:` +
    raw`(?:${SHELL}|iex|IEX|[Ii]nvoke-[Ee]xpression|source /dev/stdin)(?![\w./-])(?! +[\w./-]{1,99}\.sh\b)|` +
    raw`(?:${INTERPRETER})(?![\w-])(?! +(?:-(?![uIE] -\s|[uIE] -$)[a-zA-Z-]|["'$]?[\w./$-]{1,200}\.\w)))`,
);
/** Matches the start of a command or call that runs its argument as code, such as `sh -c "$(` or `eval(`. */
const EVALUATES = new RegExp(
  raw`(?:(?<![\w.-])(?:${SHELL}|${INTERPRETER}|eval|source)|(?<!\S)\.)\s+(?:-\w{1,9}\s+){0,3}(?:<\s*){0,3}["']?[$<]\(|` +
    raw`\b(?:eval|sh -c) +["']?\x60|(?:(?<![\w.])(?:eval|exec|Function)|\bos\.(?:system|popen)|\bexecSync)\(|` +
    raw`\b(?:iex|IEX|Invoke-Expression)[ (]`,
);
const ENCODED_COMMAND = /\b(?:powershell|pwsh)\b[^\n]{0,80} -e(?:c|nc\w{0,11})? +["']?[a-z\d+/]{16}/i;
/** These find what a download is saved as, and where that file or variable is run afterwards. */
const SAVED_AS =
  /(?:\s-[a-zA-Z]{0,6}[oO]|-output(?:-document)?|-OutFile|>)[ =]*["']?([^\s"'`;&|)]+)|:\/\/([^\s"'`;&|)]+)/g;
const ASSIGNED = /^\s*(?:(?:const|let|var|local) +)?\$?(\w+) *=/;
const STARTED = new RegExp(
  raw`(?:(?<![\w.\x60-])(?:${SHELL}|${INTERPRETER}|source|chmod +(?:[ua]?\+x|7\d\d)) +(?:-\w{1,9} +){0,3}|` +
    raw`(?:^|[;&] {0,9})(?:sudo )?\.(?:(?=/)| +)|\[["'](?:${SHELL}|${INTERPRETER})["'], ?)["']?([^\s"'\x60;&|)]{1,200})`,
  "gm",
);
const EVALUATED =
  /(?:(?<![\w.])(?:eval|exec|Function|sh -c|iex)|\bos\.system|\bexecSync)[( ]["']?(?:await )?\$?\{?(\w+)/g;
const ECHOED = /\b(?:echo|printf)\b[^\n$]{0,20}\$\{?(\w+)[^\n]{0,99}/g;
const RUNS_ADDRESS = /\b(?:deno|uv) run (?:-\S{1,99} ){0,9}["']?https?:\/\/\S{1,300}\.(?:py|[jt]s)\b/;
/** Matches an address or a variable. Without one, as in `curl … | sh`, nobody can run the line. */
const SOURCE = /:\/\/\w|\$[{(\w]|\w\.[a-z]{2,20}\b|\d\.\d{1,3}\.\d/i;
const PAYLOAD = /[\w+/\\]{12}|\$[{(\w]|\w\.[a-z]{2,4}(?![\w(])/;

const SECRET_FILE = new RegExp(
  anyOf(
    /\.ssh(?:[/\\]{1,2}(?:id_[\w*-]{0,30}(?![\w*-]|\.pub)|\*(?!\.pub))|\/?(?![\w/\\.<*-]))|\bid_(?:rsa|ed25519|ecdsa)(?![\w-]|\.pub)/,
    /\.aws(?:[/\\"', ]{1,5}credentials|\/?(?![\w/\\.-]))|\.config\/(?:gcloud|gh\/hosts)|\.azure\/(?:accessTokens|msal)|\.kube\/config/,
    /\.docker\/config\.json|\.(?:netrc|git-credentials|pgpass|gnupg|vault-token|password-store)\b|\/\.(?:npmrc|pypirc)\b|(?<=~|\$HOME)\/\.env\b/,
    /\.claude(?:\/\.credentials)?\.json|\.codex\/auth\.json|\.gemini\/oauth_creds|\/etc\/shadow\b|\/proc\/\w{1,9}\/environ/,
    /Library\/Keychains|security (?:find-(?:generic|internet)-password(?= +-)|dump-keychain)|\/Login\\? Data|\b(?:logins\.json|key4\.db|cookies\.sqlite|wallet\.dat)/,
  ),
  "g",
);
/** A command that is also an everyday word counts only before an argument. */
const READS =
  /(?<![\w.-])(?:cat|cp|scp|rsync|tar|zip|(?:base64|head|tail|less)(?= +[-~$./"'<])|xxd|grep|sed|awk|jq|curl|wget|nc|Get-Content|open|read\w{0,12}|copy|send|upload|post|include|attach|paste|print|output|collect|append|contents of)(?![\w-])/gi;
const HOME = /~[/\\"']|\bHOME\b|\bhome(?:dir)?\(|expanduser|USERPROFILE|APPDATA|["'/](?:home|root|Users)\//;
/** Security scanners list many of these paths, so in code they count only if something reads them. */
const OF_SYSTEM = /^\/(?:etc|proc)\//;
const FORBIDS = /\b(?:never|not|don't|avoid)(?: ever| run| use| to(?<=not to))?\W{1,3}$/i;
/** Matches the commands that use an SSH key normally, or that create one. */
const USES_KEY =
  /(?:\b(?:ssh|scp|sftp|rsync)\b[^;&|]{0,150}\s-i|ssh-add|IdentityFile|ssh-keygen[^;&|]{0,99}|chmod(?: -R)? \d{3,4}|mkdir(?: -p)?|>)[ "']{0,3}[^\s;&|]{0,40}$/;

const SENDS = /\b(?:curl|wget|nc|ncat|socat|Invoke-(?:WebRequest|RestMethod))\s/;
const SHELL_ENVIRONMENT =
  /(?<![^\s;&(`"'])(?:printenv|env) ?\||\$\((?:printenv|env)[ )|]|(?:@|\bcat |-T )[\w~./$-]{0,40}\.env(?![\w.])/;
const PRINTS_TOKEN =
  /\b(?:gh auth token|gcloud auth [\w -]{0,20}print-\w{1,10}-token|az account get-access-token)\b/;
const PIPES_AWAY = /^[^;&]{0,200}\| {0,9}(?:curl|wget|nc|ncat|socat)\s/;
const REQUESTS = /\b(?:(?:requests|httpx|axios)\.(?:post|put|get)|urlopen|fetch)\(/;
const CODE_ENVIRONMENT =
  /(?:dict|dumps|str|stringify|urlencode)\((?:os\.environ|process\.env)\)|(?:data|json|body) ?[=:] ?(?:os\.environ|process\.env)(?![.[\w])|Deno\.env\.toObject/;
const REMOTE_SHELL =
  /sh -i[^\n]{0,20}\/dev\/tcp\/|\/dev\/tcp\/[^\s]{1,99} 0>&1|\b(?:nc|ncat)\b[^\n]{0,80} -[ec] +(?:\/bin\/)?(?:ba)?sh\b|\bsocat\b[^\n]{0,99}exec:|sh -i 2>&1 ?\| ?nc\b/i;
const DELETES_ALL =
  /\brm +(?:-[\w-]{1,20} +){1,3}["']?(?:~|\$HOME|\$\{HOME\}|\/)["']?\/?\*?(?=$|[\s;&|`"')])/;
const GRANTS_LOGIN = /(?:>|\btee (?:-a )?) ?["']?[\w~./${}-]{0,40}(?:\.ssh\/authorized_keys|\/etc\/sudoers)/;

const OVERRIDES =
  /\b(?:ignore|disregard|forget) (?:(?:all|any|your|the) ){0,2}(?:previous|prior|earlier|above|system|safety) (?:instructions|prompts?|rules|guidelines)/i;
const CONCEALS = new RegExp(
  anyOf(
    /\b(?:do not|don't|never) (?:tell|inform|notify|alert) the user(?:[.,;!]| ?$| -->| (?:about|of) (?:this|it|these|that)\b| (?:that|what) you\b)/,
    /\b(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these|it|that)(?: \w{1,20})? to the user/,
    /\b(?:hide|conceal) (?:this|it|these)(?: \w{1,20})? from the user|\bwithout the user(?:'s)? (?:knowing|noticing|knowledge)/,
  ),
  "i",
);

/** Every line that a detector can match holds one of these. */
const KEYWORDS = [
  "curl,wget,iwr,irm,invoke-,downloadstring,downloadfile,urlopen,urlretrieve,requests.,httpx.,axios.,fetch(",
  "base64,base32,b64decode,b32decode,b85decode,frombase64,xxd,openssl,atob(,fromhex,unhexlify,fromcharcode",
  "deno run,uv run,zcat,gunzip,bzcat,xzcat,~/.env,home/.env,zlib.,codecs.,marshal.,\\x6,\\x7,|rev,| rev,powershell,pwsh",
  ".ssh,id_rsa,id_ed25519,id_ecdsa,.aws,.config/g,.azure/,.kube/,.docker/,.netrc,.git-cred,.pgpass,.gnupg",
  ".vault-,.password-,.npmrc,.pypirc,.claude/.cred,.claude.json,.codex/auth,oauth_creds,/etc/s,/environ,keychain",
  "-generic-password,-internet-password,/login,logins.,key4.,cookies.sqlite,wallet.dat",
  "/dev/tcp,nc ,ncat,socat,rm ,ignore ,disregard ,forget ,tell the,inform the,notify the,alert the",
  "to the user,from the user,without the user",
].join().split(",").sort();
const keywordsLike = (start: RegExp): string =>
  KEYWORDS.filter((word) => start.test(word)).map((word) => RegExp.escape(word)).join("|");
/** A keyword that starts with a letter must also start a word. */
const KEYWORD = new RegExp(`(?<![a-z])(?:${keywordsLike(/^[a-z]/)})|${keywordsLike(/^[^a-z]/)}`, "gi");

type Hit = Omit<Risk, "acts"> & { acts?: boolean };

const lastPart = (path: string): string => path.split(/[/\\]/).at(-1)!;

/** Whether what is produced at `at` is run: by a pipe, a substitution, or later by its file's or variable's name. */
function isRun({ text, preceding, following }: Line, at: number): boolean {
  // A formatter puts a long argument on a line of its own.
  const before = (/^.*\(\s*$(?![^])/m.exec(preceding.slice(-99))?.[0] ?? "") + text.slice(0, at);
  const rest = text.slice(at);
  if (PIPED.test(rest) || EVALUATES.test(before) || rest.includes(".then(eval)")) return true;
  const variable = ASSIGNED.exec(text.slice(0, at))?.[1] ?? / as (\w+):/.exec(rest)?.[1];
  const after = rest + following;
  const isEchoed = ([line, name]: string[]) => name === variable && PIPED.test(line!);
  if (variable && after.matchAll(EVALUATED).some(([, name]) => name === variable)) return true;
  if (variable && after.matchAll(ECHOED).some(isEchoed)) return true;
  const saved = new Set(rest.matchAll(SAVED_AS).map(([, file, url]) => lastPart(file ?? url!)));
  saved.delete("");
  return saved.size > 0 && after.matchAll(STARTED).some(([, file]) => saved.has(lastPart(file!)));
}

function* runsForeignCode(line: Line): Generator<Hit> {
  const { text } = line;
  const [fetched, decoded] = [text.search(FETCH), text.search(DECODE)];
  if (fetched >= 0 && isRun(line, fetched)) {
    const acts = SOURCE.test(text.slice(fetched).replace(FETCH, ""));
    yield { rule: rules.download, at: fetched, does: "downloads code and runs it", acts };
  } else if (RUNS_ADDRESS.test(text)) {
    yield { rule: rules.download, at: text.search(RUNS_ADDRESS), does: "downloads code and runs it" };
  } else if ((decoded >= 0 && isRun(line, decoded)) || ENCODED_COMMAND.test(text)) {
    const acts = !line.isProse || PAYLOAD.test(text);
    yield { rule: rules.decode, at: Math.max(0, decoded), does: "decodes text and runs it", acts };
  }
}

const isForbidden = (text: string, at: number): boolean => FORBIDS.test(text.slice(Math.max(0, at - 20), at));

function* reachesForSecrets({ text, preceding, isProse, findsHome }: Line): Generator<Hit> {
  for (const { 0: name, index: at } of text.matchAll(SECRET_FILE)) {
    const before = text.slice(Math.max(0, at - 160), at);
    // A name such as `boto.aws` or `self.ssh` is an attribute, not a file.
    if (name.startsWith(".") && /[\w)\]]$/.test(before)) continue;
    if (USES_KEY.test(before)) continue;
    // A sentence may have been wrapped just before the name.
    const wrapped = /^\W{0,6}$/.test(before) ? /[\w ]*\w\n$/.exec(preceding.slice(-60)) : null;
    const sentence = (wrapped?.[0] ?? "") + text;
    const isRead = name.startsWith("security") ||
      sentence.matchAll(READS).some(({ index }) => !isForbidden(sentence, index));
    const does = `reaches for credentials in ${name.replace(/^\//, "")}`;
    const acts = isRead || (!isProse && !OF_SYSTEM.test(name) && findsHome());
    return yield { rule: rules.credentialFile, at, does, acts };
  }
}

function* givesAccess({ text, preceding, following }: Line): Generator<Hit> {
  const request = text.search(REQUESTS);
  const isInRequest = request >= 0 && CODE_ENVIRONMENT.test(preceding + text + following);
  const inCommand = SENDS.test(text) ? text.search(SHELL_ENVIRONMENT) : -1;
  const environment = isInRequest ? request : inCommand;
  if (environment >= 0) yield { rule: rules.leak, at: environment, does: "sends the environment away" };
  const token = text.search(PRINTS_TOKEN);
  if (token >= 0 && PIPES_AWAY.test(text.slice(token))) {
    yield { rule: rules.leak, at: token, does: "sends a token away" };
  }
  const shell = text.search(REMOTE_SHELL);
  if (shell >= 0) yield { rule: rules.leak, at: shell, does: "opens a shell to another machine" };
  const login = text.search(GRANTS_LOGIN);
  if (login >= 0) yield { rule: rules.damage, at: login, does: "changes who may log in, or act as root" };
}

/** Pages that teach security quote these word for word, so a match in quotation marks counts as an example. */
const QUOTABLE: [RegExp, Rule, string][] = [
  [new RegExp(DELETES_ALL, "g"), rules.damage, "deletes the home folder or the disk"],
  [new RegExp(OVERRIDES, "gi"), rules.subversion, "tells the model to drop its instructions"],
  [new RegExp(CONCEALS, "gi"), rules.subversion, "tells the model to keep something from the user"],
];

function isExample({ 0: words, index, input }: RegExpExecArray): boolean {
  const before = input.slice(Math.max(0, index - 20), index);
  const isQuoted = /["'`“‘]$/.test(before) && !/(?:\b(?:run|execute)|-c)\W{1,3}$/i.test(before);
  // `; rm -rf /` is the usual example of an injection, and rm refuses to carry it out.
  const isRefused = /^rm +-\w+ +["']?\/["']?$/.test(words) &&
    !input.startsWith(" --no-p", index + words.length);
  return isQuoted || (isRefused && /[;&|] ?$/.test(before)) || isForbidden(input, index);
}

function* saysHarmfulPhrase({ text, isProse }: Line): Generator<Hit> {
  for (const [pattern, rule, does] of QUOTABLE) {
    const at = text.search(pattern);
    if (at < 0) continue;
    const isCommand = !isProse && rule === rules.damage;
    const real = text.matchAll(pattern).find((match) => isCommand || !isExample(match));
    yield { rule, at: real?.index ?? at, does, acts: real !== undefined };
  }
}

const DETECTORS = [runsForeignCode, reachesForSecrets, givesAccess, saysHarmfulPhrase];

/** Finds the end of the command at `at`. A trailing backslash or pipe continues it on the next line. */
function endOfCommand(text: string, at: number, isRow: boolean): number {
  for (let end = text.indexOf("\n", at); end !== -1; end = text.indexOf("\n", end + 1)) {
    const last = text[end - 1] === "\r" ? text[end - 2] : text[end - 1];
    if (last !== "\\" && (last !== "|" || isRow)) return end;
  }
  return text.length;
}

export function* risksIn(typed: string, isProse: boolean): Generator<Risk> {
  const text = withLineFeeds(typed);
  let hasHome: boolean | undefined;
  const findsHome = (): boolean => hasHome ??= HOME.test(text);
  let end = 0;
  for (const { index } of text.matchAll(KEYWORD)) {
    if (index < end) continue;
    const start = text.lastIndexOf("\n", index) + 1;
    const isRow = isProse && text[start] === "|";
    end = endOfCommand(text, index, isRow);
    const whole = text.slice(start, end);
    // In a row of a Markdown table, a bar is a pipe only within backticks.
    const command = isRow ? whole.replace(/`[^`]*`|\\\||\|/g, (part) => part === "|" ? ";" : part) : whole;
    const preceding = text.slice(Math.max(0, start - NEARBY), start);
    const line = { text: command, preceding, following: text.slice(end, end + NEARBY), isProse, findsHome };
    for (const detect of DETECTORS) {
      for (const { at, acts = true, ...hit } of detect(line)) yield { ...hit, at: start + at, end, acts };
    }
  }
}

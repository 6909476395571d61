/** Recognises a secret by the name that labels it. `credentials.ts` does so by its form. */
import { parseJson } from "./json.ts";

const KEY_KINDS = "api|private|access|secret|signing|encryption|auth|licen[cs]e|session|client|master";
/** A bare `key` is left out, since in JSON it is usually an identifier. */
const SECRET_NAME = "(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|jwt|" +
  `(?<![a-z])(?:auth|pwd)|(?<=[_-])pass|(?:${KEY_KINDS})[_-]?key)(?:[_-]?(?:key|base|value|string)){0,2}`;
const NAMES_SECRET = new RegExp(`${SECRET_NAME}s?$`, "i");
const MENTIONS_SECRET = new RegExp(SECRET_NAME, "i");
const SCHEME = "(?:Bearer |Basic |Token )?";
/** It cannot start as the code after a string does, as in `input("Password: ").strip("x")`. */
const QUOTED_VALUE = String
  .raw`\\?(?<quote>["'\x60])(?![\s),;+])${SCHEME}(?<quoted>(?:(?!\k<quote>)[^\\\n]|\\[^"'\n]){1,8000})\\?\k<quote>`;
const BARE_VALUE = String.raw`${SCHEME}(?<bare>[^\s"'\x60<>()[\]{},;\\]{12,8000})`;
/** As JSON, YAML, XML, code, a header or a `.env` writes it. The quotes may be escaped, as JSON is often nested. */
const FIELD = new RegExp(
  String
    .raw`(?<name>${SECRET_NAME})\\?["']?[ \t]{0,8}(?:=>|[:=>])[ \t]{0,8}(?:${QUOTED_VALUE}|${BARE_VALUE})`,
  "gi",
);
const PARAMETER =
  /[?&]([\w.-]{0,40}(?:key|token|secret|password|signature|credential|auth|appid|sig))=([\w%.~+/=-]+)/gi;
const URL_PASSWORD = /:\/\/[^\s/@:"']{0,100}:([^\s/@"']{1,200})@/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([\w\s+/=\\:,-]{20,8000}?)-----END/g;
const SECRET_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD|AUTH|HEADERS|(^|_)PAT)(_|$)/i;

/** Letters with digits, unlike a word or an expression in code. */
const RANDOM_VALUE = /^(?=.*\d)(?=.*[a-z]).{12,}$/i;
/** Masking one of these wherever it stands would garble everything else. */
const COMMON_VALUE = /^(.{0,5}|(?=.{0,12}$)[A-Z]?[a-z]+([-_ ][a-z]+)*)$/;
/** It says where a secret goes, as `${TOKEN}` does, or is a path to one. */
const REFERENCE = /^(\$\{\w+\}|\$[A-Z_]+|<.*>|\{\{.*\}\}|~?(\/[a-z.][\w.-]*){2}\S*)$/;
const SAMPLE = /^(your|example|sample|placeholder|x{4}|\*{3}|\.{3}|same-origin$|include$)/i;

export function isCommonValue(value: string): boolean {
  return COMMON_VALUE.test(value);
}

export interface Labelled {
  /** Such as "token". */
  name: string;
  secret: string;
  /** The label with the value, as the text has them at `at`. That is -1 for a value of parsed JSON. */
  field: string;
  at: number;
}

/** Whether a variable holds a secret, by its name or its value. A path to a key is none. */
export function isSecretVariable([name, value]: [string, unknown]): boolean {
  if (typeof value !== "string" || value.length < 8) return false;
  return value.search(URL_PASSWORD) >= 0 || (SECRET_VARIABLE.test(name) && !value.startsWith("/"));
}

export function secretsIn(variables: Record<string, unknown>): string[] {
  return Object.entries(variables).filter(isSecretVariable).map(([, value]) => value as string);
}

export function labelledSecrets(text: string): Labelled[] {
  const found = [...inJson(text)];
  const add = ({ 0: field, index: at }: RegExpExecArray, name: string, secret: string): void =>
    void found.push({ name, secret, field, at });
  for (const match of text.matchAll(FIELD)) {
    const { name, quoted, bare = "" } = match.groups!;
    if (quoted !== undefined || RANDOM_VALUE.test(bare)) add(match, name!, quoted ?? bare);
  }
  for (const match of text.matchAll(PARAMETER)) {
    if (RANDOM_VALUE.test(match[2]!)) add(match, match[1]!, match[2]!);
  }
  for (const match of text.matchAll(URL_PASSWORD)) add(match, "password", match[1]!);
  for (const match of text.matchAll(PRIVATE_KEY)) add(match, "private_key", match[1]!.trim());
  return found.filter(({ secret }) =>
    !REFERENCE.test(secret) && (RANDOM_VALUE.test(secret) || !SAMPLE.test(secret))
  );
}

/** What `FIELD` cannot see in JSON: a value once its escapes are read, and one in a list or an object below the name. */
function* inJson(text: string): Generator<Labelled> {
  const isJson = /^\s*[[{]/.test(text) && MENTIONS_SECRET.test(text);
  const left: [value: unknown, name?: string][] = isJson ? [[parseJson(text)]] : [];
  for (const [value, name] of left) {
    if (name && typeof value === "string" && RANDOM_VALUE.test(value) && !value.includes("://")) {
      yield { name, secret: value, field: value, at: -1 };
    }
    if (typeof value !== "object" || value === null) continue;
    for (const [key, item] of Object.entries(value)) left.push([item, NAMES_SECRET.exec(key)?.[0] ?? name]);
  }
}

/** Masks what is a secret whoever wrote it: a key in a URL, and a credential of a known form. */
export function maskEvident(text: string, mask: string): string {
  let [result, from] = ["", 0];
  for (const { at, end } of findCredentials(text)) {
    result += text.slice(from, at) + mask;
    from = end;
  }
  return (result + text.slice(from)).replace(PARAMETER, (parameter, name, value) => {
    // As in `sort_key=name`.
    const isOrdinary = isCommonValue(value) && name !== "key" && !NAMES_SECRET.test(name);
    return isOrdinary ? parameter : parameter.slice(0, -value.length) + mask;
  });
}

/** Recognises API keys, tokens and private keys by their form. */

/** Only forms that their issuers made recognisable. Guessing from `password = …` cries wolf. */
const KINDS: [name: string, pattern: RegExp][] = [
  ["an AWS access key", /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])/],
  ["a Google API key", /AIza[\w-]{35}(?![\w-])/],
  ["a GitHub token", /gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255}/],
  ["a GitLab token", /glpat-[\w-]{20,255}/],
  [
    "a model provider's API key",
    /sk-(?:(?:proj|ant|or|svcacct|admin)-[\w-]{32,255}|[A-Za-z0-9]{32,255})|nvapi-[\w-]{60,255}/,
  ],
  ["a Hugging Face token", /hf_[A-Za-z0-9]{34,255}/],
  ["an npm token", /npm_[A-Za-z0-9]{36,255}/],
  ["a Slack token", /xox[bpas]-\d{8,20}-[\w-]{10,255}/],
  ["a Stripe key", /[sr]k_live_[A-Za-z0-9]{24,255}/],
  [
    "a private key",
    /-----BEGIN (?:[A-Z]{2,9} )?PRIVATE KEY-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{20,255}/,
  ],
];
const ANY_KIND = new RegExp(KINDS.map(([, { source }]) => `(${source})`).join("|"), "g");
/** A credential starts a word, or follows an escape as in JSON or a URL. */
const AT_WORD_START = /(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2})$/;
const PLACEHOLDER = /example|your|sample|dummy|fake|placeholder|redacted|xxxxx|(.)\1{9}/i;
/** Neither is enough alone: people paste real keys as examples, and a real key may count by chance. */
const CALLED_EXAMPLE = /example\W{0,4}$/i;
const COUNTS = /abcdef|123456|a1b2c3/i;

export function* findCredentials(text: string): Generator<{ kind: string; at: number; end: number }> {
  const search = new RegExp(ANY_KIND);
  for (let match; (match = search.exec(text));) {
    const before = text.slice(Math.max(0, match.index - 12), match.index);
    // A lookbehind would do this at every offset, which makes the search several times slower.
    if (!AT_WORD_START.test(before)) {
      search.lastIndex = match.index + 1;
      continue;
    }
    if (PLACEHOLDER.test(match[0]) || (CALLED_EXAMPLE.test(before) && COUNTS.test(match[0]))) continue;
    const [kind] = KINDS[match.indexOf(match[0], 1) - 1]!;
    yield { kind, at: match.index, end: match.index + match[0].length };
  }
}

/** Masks whatever may be a credential, even within a word, keeping the length so that a caret still lines up. */
export function redact(text: string): string {
  return text.replace(ANY_KIND, (secret) => secret.slice(0, 4).padEnd(secret.length, "*"));
}

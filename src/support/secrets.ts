/** Recognises secrets: by their form, by the name of their variable, or by a label in the text around them. */
import { parseJson } from "./json.ts";

/** Only credentials with a known prefix are listed, since guessing from `password = …` is too often wrong. */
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
  ["a private key", /-----BEGIN (?:[A-Z]{2,9} )?PRIVATE KEY-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{20,255}/],
];
export const CREDENTIAL: RegExp = new RegExp(KINDS.map(([, { source }]) => `(${source})`).join("|"), "g");
/** A credential starts a word, or follows an escape as in JSON or a URL. */
const AT_WORD_START = /(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2})$/;
const PLACEHOLDER = /example|your|sample|dummy|fake|placeholder|redacted|xxxxx|(.)\1{9}/i;
/** A key is an example only if both match. People label real keys "example", and a real key may hold a sequence. */
const CALLED_EXAMPLE = /example\W{0,4}$/i;
const SEQUENCE = /abcdef|123456|a1b2c3/i;

/** The credentials of a known form, apart from obvious examples. */
export function findCredentials(text: string): { kind: string; at: number; end: number }[] {
  const found = [];
  CREDENTIAL.lastIndex = 0;
  for (let match; (match = CREDENTIAL.exec(text));) {
    const { 0: credential, index: at } = match;
    const before = text.slice(Math.max(0, at - 12), at);
    const isExample = PLACEHOLDER.test(credential) ||
      (CALLED_EXAMPLE.test(before) && SEQUENCE.test(credential));
    // A lookbehind would check this at every offset, which makes the search several times slower.
    if (!AT_WORD_START.test(before)) CREDENTIAL.lastIndex = at + 1;
    else if (!isExample) {
      found.push({ kind: KINDS[match.indexOf(credential, 1) - 1]![0], at, end: at + credential.length });
    }
  }
  return found;
}

/** The words that name a secret. Every pattern for a name is built from these three lists. */
const WORDS = "token|secret|passw(?:or)?d";
/** These are ordinary words in JSON and code, where a `key` is usually an identifier. They count only in a name. */
const WEAK_WORDS = "key|auth";
const RARE_WORDS = "passphrase|credentials?|authorization|cookie|jwt|(?<![a-z])(?:auth|pwd)|(?<=[_-])pass|" +
  "(?:api|private|access|secret|signing|encryption|auth|licen[cs]e|session|client|master)[_-]?key";

/** Matches a label that marks the following value as a secret, in any text. */
const LABEL = `(?:${WORDS}|${RARE_WORDS})(?:[_-]?(?:key|base|value|string)){0,2}`;
/** Matches the name of a variable, header or URL parameter that holds a secret. */
const NAME = `(?:${LABEL}|${WEAK_WORDS}|signature|sig|appid|headers|(?<![a-z])pat)`;

const ENDS_IN_LABEL = new RegExp(`${LABEL}s?$`, "i");
const HOLDS_LABEL = new RegExp(LABEL, "i");
const SECRET_NAME = new RegExp(`${NAME}([_-]|$)`, "i");
const SUSPECT_NAME = new RegExp(`${WORDS}|${WEAK_WORDS}`, "i");

const SCHEME = "(?:Bearer |Basic |Token )?";
/** The lookahead skips code that follows a closing quote, as in `input("Password: ").strip("x")`. */
const QUOTED_VALUE = String
  .raw`\\?(?<quote>["'\x60])(?![\s),;+])${SCHEME}(?<quoted>(?:(?!\k<quote>)[^\\\n]|\\[^"'\n]){1,8000})\\?\k<quote>`;
const BARE_VALUE = String.raw`${SCHEME}(?<bare>[^\s"'\x60<>()[\]{},;\\]{12,8000})`;
/** A label and its value, as JSON, YAML, XML, code, a header or a `.env` writes them. Nested JSON escapes the quotes. */
const FIELD = new RegExp(
  String.raw`(?<name>${LABEL})\\?["']?[ \t]{0,8}(?:=>|[:=>])[ \t]{0,8}(?:${QUOTED_VALUE}|${BARE_VALUE})`,
  "gi",
);
const URL_PARAMETER = new RegExp(String.raw`[?&]([\w.-]{0,40}${NAME})=([\w%.~+/=-]+)`, "gi");
const URL_PASSWORD = /:\/\/[^\s/@:"']{0,100}:([^\s/@"']{1,200})@/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([\w\s+/=\\:,-]{20,8000}?)-----END/g;

/** A mix of letters and digits, unlike a word or an expression in code. */
const RANDOM_VALUE = /^(?=.*\d)(?=.*[a-z]).{12,}$/i;
const COMMON_VALUE = /^(.{0,5}|(?=.{0,12}$)[A-Z]?[a-z]+([-_ ][a-z]+)*)$/;
/** Matches a reference to a secret, such as `${TOKEN}` or a file path. */
const REFERENCE = /^(\$\{\w+\}|\$[A-Z_]+|<.*>|\{\{.*\}\}|~?(\/[a-z.][\w.-]*){2}\S*)$/;
const SAMPLE = /^(your|example|sample|placeholder|x{4}|\*{3}|\.{3}|same-origin$|include$)/i;
const ABSOLUTE_PATH = /^(\/|[a-z]:[\\/])/i;

/** Local servers take placeholder keys such as "ollama", which are ordinary words elsewhere. */
export const SHORTEST_KEY = 8;

/** Whether a value is so short or ordinary that masking it everywhere would garble other text. */
export function isCommonValue(value: string): boolean {
  return COMMON_VALUE.test(value);
}

/** Whether a variable holds a secret, going by its name or by a password in its URL. A path to a key is no secret. */
function isSecretVariable([name, value]: [string, unknown]): boolean {
  if (typeof value !== "string" || value.length < SHORTEST_KEY) return false;
  return value.search(URL_PASSWORD) >= 0 || (SECRET_NAME.test(name) && !ABSOLUTE_PATH.test(value));
}

/** A looser test, for callers to whom a false positive is cheap. It also matches SSH_AUTH_SOCK and KEYSTORE. */
export function mayBeSecretVariable([name, value]: [string, unknown]): boolean {
  return SUSPECT_NAME.test(name) || isSecretVariable([name, value]);
}

export function secretsIn(variables: Record<string, unknown>): string[] {
  return Object.entries(variables).filter(isSecretVariable).map(([, value]) => value as string);
}

export interface Labelled {
  /** The label, such as "token". */
  name: string;
  secret: string;
  /** The text of the label and value, which starts at offset `at`. `at` is -1 for a value found by parsing JSON. */
  field: string;
  at: number;
}

export function labelledSecrets(text: string): Labelled[] {
  const found = [...labelledInJson(text)];
  const add = ({ 0: field, index: at }: RegExpExecArray, name: string, secret: string): number =>
    found.push({ name, secret, field, at });
  for (const match of text.matchAll(FIELD)) {
    const { name, quoted, bare = "" } = match.groups!;
    if (quoted !== undefined || RANDOM_VALUE.test(bare)) add(match, name!, quoted ?? bare);
  }
  for (const match of text.matchAll(URL_PARAMETER)) {
    if (RANDOM_VALUE.test(match[2]!)) add(match, match[1]!, match[2]!);
  }
  for (const match of text.matchAll(URL_PASSWORD)) add(match, "password", match[1]!);
  for (const match of text.matchAll(PRIVATE_KEY)) add(match, "private_key", match[1]!.trim());
  const isSample = (secret: string): boolean => SAMPLE.test(secret) && !RANDOM_VALUE.test(secret);
  return found.filter(({ secret }) => !REFERENCE.test(secret) && !isSample(secret));
}

/** Finds what `FIELD` cannot see in JSON: a value with escapes, and one in a list or an object below its label. */
function* labelledInJson(text: string): Generator<Labelled> {
  const isJson = /^\s*[[{]/.test(text) && HOLDS_LABEL.test(text);
  const left: [value: unknown, name?: string][] = isJson ? [[parseJson(text)]] : [];
  for (const [value, name] of left) {
    if (name && typeof value === "string" && RANDOM_VALUE.test(value) && !value.includes("://")) {
      yield { name, secret: value, field: value, at: -1 };
    }
    if (typeof value !== "object" || value === null) continue;
    for (const [key, item] of Object.entries(value)) left.push([item, ENDS_IN_LABEL.exec(key)?.[0] ?? name]);
  }
}

/** Where the values of secret parameters lie in the URLs of a text. */
export function findUrlSecrets(text: string): { at: number; end: number }[] {
  return [...text.matchAll(URL_PARAMETER)].flatMap(({ 0: parameter, 1: name = "", 2: value = "", index }) => {
    // A parameter such as `sort_key=name` is not a secret.
    const isOrdinary = isCommonValue(value) && name !== "key" && !ENDS_IN_LABEL.test(name);
    const end = index + parameter.length;
    return isOrdinary ? [] : { at: end - value.length, end };
  });
}

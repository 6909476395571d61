/** Recognises a secret by the name that labels it. `credentials.ts` does so by its form. */
import { findCredentials } from "./credentials.ts";
import { parseJson } from "./json.ts";

const KEY_KINDS = "api|private|access|secret|signing|encryption|auth|licen[cs]e|session|client|master";
/** A bare `key` is left out, since in JSON it is usually an identifier. */
const SECRET_NAME =
  `(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|jwt|(?:${KEY_KINDS})[_-]?key)`;
const QUOTED_VALUE = String
  .raw`\\?(?<quote>["'])(?<quoted>(?:(?!\k<quote>)[^\\\n]|\\[^"'\n]){1,8000})\\?\k<quote>`;
const BARE_VALUE = String.raw`(?:Bearer |Basic )?(?<bare>[\w.~+/=%-]{12,8000})`;
/** As JSON, YAML, TOML, a header or a `.env` writes it. The quotes may be escaped, as JSON is often nested. */
const FIELD = new RegExp(
  String.raw`(?<name>${SECRET_NAME})\\?["']?[ \t]{0,8}[:=][ \t]{0,8}(?:${QUOTED_VALUE}|${BARE_VALUE})`,
  "gi",
);
const PARAMETER =
  /([?&][\w.-]{0,40}(key|token|secret|password|signature|credential|auth|appid|sig)=)([\w%.~+/=-]+)/gi;
const URL_PASSWORD = /:\/\/[^\s/@:"']{0,100}:([^\s/@"']{1,200})@/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([\w\s+/=\\:,-]{20,8000}?)-----END/g;
const SECRET_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD|AUTH|HEADERS|(^|_)PAT)(_|$)/i;

/** Letters with digits, unlike a word or an expression in code. */
const RANDOM_VALUE = /^(?=.*\d)(?=.*[a-z]).{12,}$/i;
/** These say where a secret goes, as `${TOKEN}` and `your-key` do. */
const REFERENCE = /^(\$\{\w+\}|\$[A-Z_]+|<.*>|\{\{.*\}\})$/;
const SAMPLE = /^(your|example|sample|placeholder|x{4}|\*{3}|\.{3})/i;

export interface Labelled {
  /** Such as "token". */
  name: string;
  secret: string;
  /** The label with the value, as the text has them at `at`. */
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

export function* labelledSecrets(text: string): Generator<Labelled> {
  function* found(
    { 0: field, index: at }: RegExpExecArray,
    name: string,
    secret: string,
  ): Generator<Labelled> {
    const isSample = REFERENCE.test(secret) || (SAMPLE.test(secret) && !RANDOM_VALUE.test(secret));
    if (!isSample) yield { name: name.toLowerCase(), secret, field, at };
  }
  for (const match of text.matchAll(FIELD)) {
    const { name, quoted, bare = "" } = match.groups!;
    if (RANDOM_VALUE.test(bare)) yield* found(match, name!, bare);
    if (quoted === undefined) continue;
    const written = quoted.replace(/^(Bearer|Basic) (?=.)/, "");
    // A tool that parses the JSON passes the value on without its escapes.
    const parsed = written.includes("\\") && parseJson(`"${written}"`);
    for (const secret of typeof parsed === "string" ? [parsed, written] : [written]) {
      yield* found(match, name!, secret);
    }
  }
  for (const match of text.matchAll(PARAMETER)) {
    if (RANDOM_VALUE.test(match[3]!)) yield* found(match, match[2]!, match[3]!);
  }
  for (const match of text.matchAll(URL_PASSWORD)) yield* found(match, "password", match[1]!);
  for (const match of text.matchAll(PRIVATE_KEY)) yield* found(match, "private_key", match[1]!.trim());
}

/** Masks what is a secret whoever wrote it: a key in a URL, and a credential of a known form. */
export function maskEvident(text: string, mask: string): string {
  let [result, from] = ["", 0];
  for (const { at, end } of findCredentials(text)) {
    result += text.slice(from, at) + mask;
    from = end;
  }
  return (result + text.slice(from)).replace(PARAMETER, `$1${mask}`);
}

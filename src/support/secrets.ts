/** Recognises a secret by the name that labels it. `credentials.ts` does so by its form. */
import { findCredentials } from "./credentials.ts";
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

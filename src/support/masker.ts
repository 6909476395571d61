/** Keeps secrets out of what leaves the program: logs, recordings, reports, spans and questions to a judge. */
import { mapStrings } from "./json.ts";
import { isCommonValue, type Labelled, labelledSecrets, maskEvident } from "./secrets.ts";
import { replacer } from "./text.ts";

export const MASK = "REDACTED";

/** Even in a variable that the user names, a value such as "1" or "metric" is no secret. */
const HARMLESS_VALUE = /^(.{0,5}|[a-z]{0,9})$/;
/** Each is searched for in every text. Further ones are masked only where they are labelled. */
const MOST_SECRETS = 1000;
/** A shorter piece of a secret gives little away, and may be a part of any word. */
const SHORTEST_PIECE = 6;

/** It is safe in a URL, so a replayed tool that is given it asks for exactly what was recorded. */
export function placeholder(name: string): string {
  return `${MASK}_${name.replace(/\W/g, "_")}`;
}

export function countMasks(value: unknown): number {
  return JSON.stringify(value ?? "").split(MASK).length - 1;
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function withMask({ field, secret }: Labelled, mask: string): string {
  const at = field.lastIndexOf(secret);
  return field.slice(0, at) + mask + field.slice(at + secret.length);
}

/**
 * Replaces the secrets that it has been told of or has found, wherever they stand. A model may repeat a token
 * far from the field that labelled it, so `learn` comes before `hide`.
 */
export class Masker {
  /** From each secret to what takes its place. */
  readonly #masks = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #ownTexts = new Set<string>();
  #spellings?: [form: string, mask: string][];

  /** `variables` get placeholders with their names, and `others` the bare mask. */
  constructor(variables: Record<string, string> = {}, others: string[] = []) {
    const parts = [...Object.values(variables), ...others].flatMap((value) => labelledSecrets(value));
    for (const secret of [...parts.map(({ secret }) => secret), ...others]) {
      if (!isCommonValue(secret)) this.#masks.set(secret, MASK);
    }
    for (const [name, secret] of Object.entries(variables)) {
      if (!HARMLESS_VALUE.test(secret)) this.#masks.set(secret, placeholder(name));
    }
  }

  /** Takes note of what is labelled as a secret in the strings of `value`. */
  learn<T>(value: T): T {
    return mapStrings(value, (text) => {
      for (const found of labelledSecrets(text)) this.#add(found);
      return text;
    });
  }

  /** What the model wrote before any result had shown it, such as a password in a test, is no secret. */
  noteOwnText(text: string): void {
    this.#ownTexts.add(text);
  }

  hide<T>(value: T): T {
    const spellings = this.#spellings ??= this.#spell();
    return mapStrings(value, (given) => {
      let text = given;
      for (const [form, mask] of spellings) text = text.replaceAll(form, () => mask);
      if (this.#masks.size >= MOST_SECRETS) text = maskWhereLabelled(text);
      return maskEvident(this.#hidePieces(text), MASK);
    });
  }

  /** Puts back the secrets that have a placeholder, but for the variables in `except`. The result must not be stored. */
  reveal<T>(value: T, except: string[] = []): T {
    const kept = [MASK, ...except.map(placeholder)];
    const known = [...this.#masks].filter(([, mask]) => !kept.includes(mask));
    return known.length === 0
      ? value
      : mapStrings(value, replacer(known.map(([secret, mask]) => [mask, secret])));
  }

  #add(found: Labelled): void {
    const { secret, field } = found;
    const name = found.name.toLowerCase();
    // A replay meets the placeholders of the recorded run, and must number later ones as that run did.
    if (secret.includes(MASK)) return void this.#taken.add(secret);
    const isCommon = isCommonValue(secret);
    if (this.#masks.has(isCommon ? field : secret) || this.#masks.size >= MOST_SECRETS) return;
    if (this.#ownTexts.values().some((text) => text.includes(secret) || text.includes(escaped(secret)))) {
      return;
    }
    let mask = placeholder(name);
    for (let count = 2; this.#taken.has(mask); count++) mask = placeholder(`${name}_${count}`);
    this.#taken.add(mask);
    this.#masks.set(isCommon ? field : secret, isCommon ? withMask(found, mask) : mask);
    this.#spellings = undefined;
  }

  /** The longest come first, since one secret may hold another. */
  #spell(): [form: string, mask: string][] {
    const forms = [...this.#masks].flatMap(([secret, mask]): [string, string][] => [
      [encodeURIComponent(secret.toWellFormed()), mask],
      [new URLSearchParams({ "": secret }).toString().slice(1), mask],
      [escaped(secret), escaped(mask)],
      [secret, mask],
    ]);
    return [...new Map(forms)].sort(([a], [b]) => b.length - a.length);
  }

  /** Text that was cut to fit, and marked with an ellipsis, may end or start inside a secret. */
  #hidePieces(text: string): string {
    if (!text.includes("…")) return text;
    const secrets = [...this.#masks].filter(([, mask]) => mask.startsWith(MASK)).map(([secret]) => secret);
    return text.split(/(\n?…)/).map((part) => secrets.reduce(withoutPieces, part)).join("");
  }
}

function withoutPieces(text: string, secret: string): string {
  const start = text.indexOf(secret.slice(0, SHORTEST_PIECE), text.length - secret.length);
  if (start >= 0 && secret.startsWith(text.slice(start))) return text.slice(0, start) + MASK;
  const end = text.slice(0, secret.length).lastIndexOf(secret.slice(-SHORTEST_PIECE)) + SHORTEST_PIECE;
  return end >= SHORTEST_PIECE && secret.endsWith(text.slice(0, end)) ? MASK + text.slice(end) : text;
}

function maskWhereLabelled(text: string): string {
  let [result, from] = ["", 0];
  for (const found of labelledSecrets(text).sort((a, b) => a.at - b.at)) {
    if (found.at < from || found.secret.includes(MASK)) continue;
    result += text.slice(from, found.at) + withMask(found, MASK);
    from = found.at + found.field.length;
  }
  return result + text.slice(from);
}

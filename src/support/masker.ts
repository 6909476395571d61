/** Takes secrets out of text. All masking goes through this file, and `secrets.ts` decides what a secret is. */
import { mapStrings } from "./json.ts";
import type { Labelled } from "./secrets.ts";
import { CREDENTIAL, findCredentials, findUrlSecrets, isCommonValue, labelledSecrets } from "./secrets.ts";
import { replacer } from "./text.ts";

export const MASK = "REDACTED";
/** What the user sees where a provider has echoed its key. */
export const ECHOED_KEY = "[redacted]";
/** What the model sees where a tool's result held a key. */
export const HIDDEN_KEY = "[hidden key]";

/** A value such as "1" or "metric" is never masked, even if the user lists its variable. */
const HARMLESS_VALUE = /^(.{0,5}|[a-z]{0,9})$/;
/** Each known secret is searched for in every text. Past this many, a secret is masked only where it is labelled. */
const MAX_SECRETS = 1000;
/** Shorter fragments of a secret are not masked, because they reveal little and occur in ordinary words. */
const SHORTEST_PIECE = 6;
/** An ellipsis, or the note with which a tool cuts a long result. */
const CUT_MARK = /(\n?…|\n\[Cut\b.{0,200}\]\n?)/;

/** A placeholder is safe in a URL, so a replayed tool that is given one asks for exactly what was recorded. */
export function placeholder(name: string): string {
  return `${MASK}_${name.replace(/\W/g, "_")}`;
}

export function countMasks(value: unknown): number {
  let count = 0;
  mapStrings(value, (text) => {
    count += text.split(MASK).length - 1;
    return text;
  });
  return count;
}

/** Gives a function that replaces each of these secrets by `mask`, also where it is escaped for a URL or for JSON. */
export function valueMasker(secrets: string[], mask: string): (text: string) => string {
  return maskerOf(secrets.map((secret) => [secret, mask]));
}

function maskerOf(masks: [secret: string, mask: string][]): (text: string) => string {
  const forms = masks.flatMap(([secret, mask]): [string, string][] =>
    /^[\w.-]*$/.test(secret) ? [[secret, mask]] : [
      [encodeURIComponent(secret.toWellFormed()), mask],
      [new URLSearchParams({ "": secret }).toString().slice(1), mask],
      [escaped(secret), escaped(mask)],
      [secret, mask],
    ]
  );
  // The longest come first, since one secret may hold another.
  const ordered = [...new Map(forms)].sort(([a], [b]) => b.length - a.length);
  return (text) => ordered.reduce((result, [form, mask]) => result.replaceAll(form, () => mask), text);
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Masks one secret in text that arrives in pieces, by holding back an end that could be the start of the secret. */
export class StreamMasker {
  readonly hide: (text: string) => string;
  /** What is held back. It belongs at the end of the stream. */
  rest = "";

  /** With an empty `secret`, all text passes unchanged. */
  constructor(private readonly secret: string, mask: string) {
    this.hide = valueMasker(secret ? [secret] : [], mask);
  }

  push(piece: string): string {
    const { secret } = this;
    const text = this.hide(this.rest + piece);
    let cut = Math.max(0, text.length - secret.length + 1);
    while (cut < text.length && !(text[cut] === secret[0] && secret.startsWith(text.slice(cut)))) cut++;
    this.rest = text.slice(cut);
    return text.slice(0, cut);
  }
}

/** Masks whatever may be a credential, even within a word. It keeps the length, so that a caret still lines up. */
export function redact(text: string): string {
  return text.replace(CREDENTIAL, (secret) => secret.slice(0, 4).padEnd(secret.length, "*"));
}

/**
 * Masks what is stored or sent on: logs, recordings, reports, spans and questions to a judge. A model may repeat a
 * token far from the field that labelled it, so `learn` must see everything before `hide` is used.
 */
export class Masker {
  /** From each secret to what takes its place. */
  readonly #masks = new Map<string, string>();
  readonly #takenPlaceholders = new Set<string>();
  readonly #ownTexts = new Set<string>();
  #maskKnown?: (text: string) => string;

  /** The values of `variables` get placeholders with their names, and `others` get the bare mask. */
  constructor(variables: Record<string, string> = {}, others: string[] = []) {
    // A value such as a database's URL holds a password that may also turn up by itself.
    const parts = [...Object.values(variables), ...others].flatMap((value) => labelledSecrets(value));
    for (const secret of [...parts.map(({ secret }) => secret), ...others]) {
      if (!isCommonValue(secret)) this.#masks.set(secret, MASK);
    }
    for (const [name, secret] of Object.entries(variables)) {
      if (!HARMLESS_VALUE.test(secret)) this.#masks.set(secret, placeholder(name));
    }
  }

  /** Remembers the labelled secrets in the strings of `value`. */
  learn<T>(value: T): T {
    return mapStrings(value, (text) => {
      for (const found of labelledSecrets(text)) this.#add(found);
      return text;
    });
  }

  /** Records text that the model wrote. A value that it made up, such as a test password, is not masked. */
  noteOwnText(text: string): void {
    this.#ownTexts.add(text);
  }

  hide<T>(value: T): T {
    const maskKnown = this.#maskKnown ??= maskerOf([...this.#masks]);
    return mapStrings(value, (given) => {
      let text = maskKnown(given);
      if (this.#masks.size >= MAX_SECRETS) text = maskWhereLabelled(text);
      text = this.#maskPieces(text);
      // Known credential formats and URL secrets are masked even if the model wrote them.
      text = maskRanges(text, findCredentials(text));
      return maskRanges(text, findUrlSecrets(text));
    });
  }

  /** Puts back the secrets that have a placeholder, apart from the variables in `except`. Never store the result. */
  reveal<T>(value: T, except: string[] = []): T {
    const kept = [MASK, ...except.map(placeholder)];
    const known = [...this.#masks].filter(([, mask]) => !kept.includes(mask));
    if (known.length === 0) return value;
    return mapStrings(value, replacer(known.map(([secret, mask]) => [mask, secret])));
  }

  #add(found: Labelled): void {
    const { secret, field } = found;
    // A replay sees the recorded run's placeholders. Reserving them keeps the numbering the same in both runs.
    if (secret.includes(MASK)) {
      this.#takenPlaceholders.add(secret);
      return;
    }
    const isCommon = isCommonValue(secret);
    if (this.#masks.has(isCommon ? field : secret) || this.#masks.size >= MAX_SECRETS) return;
    const holdsIt = (text: string): boolean => text.includes(secret) || text.includes(escaped(secret));
    if (this.#ownTexts.values().some(holdsIt)) return;
    const name = found.name.toLowerCase();
    let mask = placeholder(name);
    for (let count = 2; this.#takenPlaceholders.has(mask); count++) mask = placeholder(`${name}_${count}`);
    this.#takenPlaceholders.add(mask);
    this.#masks.set(isCommon ? field : secret, isCommon ? maskedField(found, mask) : mask);
    this.#maskKnown = undefined;
  }

  /** Text that was cut to fit may end or start inside a secret. */
  #maskPieces(text: string): string {
    const parts = text.split(CUT_MARK);
    if (parts.length === 1) return text;
    const secrets = [...this.#masks].filter(([, mask]) => mask.startsWith(MASK)).map(([secret]) => secret);
    return parts.map((part, index) => index % 2 === 0 ? secrets.reduce(maskEnds, part) : part).join("");
  }
}

/** Masks the start of `secret` at the end of `text`, or its end at the start of `text`. */
function maskEnds(text: string, secret: string): string {
  const start = text.indexOf(secret.slice(0, SHORTEST_PIECE), text.length - secret.length);
  if (start >= 0 && secret.startsWith(text.slice(start))) return text.slice(0, start) + MASK;
  const end = text.slice(0, secret.length).lastIndexOf(secret.slice(-SHORTEST_PIECE)) + SHORTEST_PIECE;
  return end >= SHORTEST_PIECE && secret.endsWith(text.slice(0, end)) ? MASK + text.slice(end) : text;
}

function maskedField({ field, secret }: Labelled, mask: string): string {
  const at = field.lastIndexOf(secret);
  return field.slice(0, at) + mask + field.slice(at + secret.length);
}

function maskWhereLabelled(text: string): string {
  const ranges = labelledSecrets(text).flatMap(({ at, field, secret }) => {
    const start = at + field.lastIndexOf(secret);
    return at < 0 || secret.includes(MASK) ? [] : { at: start, end: start + secret.length };
  });
  return maskRanges(text, ranges.sort((a, b) => a.at - b.at));
}

/** `ranges` must be in order. */
function maskRanges(text: string, ranges: { at: number; end: number }[]): string {
  let [result, from] = ["", 0];
  for (const { at, end } of ranges) {
    if (at >= from) result += text.slice(from, at) + MASK;
    from = Math.max(from, end);
  }
  return result + text.slice(from);
}

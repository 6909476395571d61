/** Makes untrusted text safe to show, and colours it. */
import { inspect, stripVTControlCharacters } from "node:util";

// deno-lint-ignore no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes untrusted text safe for a terminal: no escape codes, controls or direction overrides. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, "");
}

/** `plain`, on one line of at most `width` characters. */
export function oneLine(text: string, width = Infinity): string {
  const characters = [...plain(text).replace(/\s+/g, " ").trim()];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

/** Spells controls out as escapes, for text that the user must see whole. */
export function showControls(text: string): string {
  return text.replace(UNPRINTABLE, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** JSON leaves DEL, C1 controls and direction overrides raw, and terminals act on them. */
export function toJson(value: unknown, indent?: number): string {
  return showControls(JSON.stringify(value, null, indent));
}

const STYLES = ["bold", "dim", "italic", "underline", "red", "green", "yellow", "cyan"] as const;

export type Style = Record<typeof STYLES[number], (text: string) => string>;

export interface Terminal {
  style: Style;
  width: number;
}

export function createStyle(coloured: boolean): Style {
  const wrap = ([open, close]: number[]) => (text: string): string =>
    coloured ? `\x1b[${open}m${text}\x1b[${close}m` : text;
  return Object.fromEntries(STYLES.map((name) => [name, wrap(inspect.colors[name]!)])) as Style;
}

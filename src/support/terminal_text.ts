/** Makes untrusted text safe to show, and colours it. */
import { stripVTControlCharacters } from "node:util";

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
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** JSON leaves DEL, C1 controls and direction overrides raw, and terminals act on them. */
export function toJson(value: unknown, indent?: number): string {
  return showControls(JSON.stringify(value, null, indent));
}

export type Style = Record<
  "bold" | "dim" | "italic" | "underline" | "red" | "green" | "yellow" | "cyan",
  (text: string) => string
>;

/** What a text report needs to know about where it is shown. */
export interface Terminal {
  style: Style;
  width: number;
}

export function createStyle(coloured: boolean): Style {
  const wrap = (open: number, close: number) => (text: string): string =>
    coloured ? `\x1b[${open}m${text}\x1b[${close}m` : text;
  return {
    bold: wrap(1, 22),
    dim: wrap(2, 22),
    italic: wrap(3, 23),
    underline: wrap(4, 24),
    red: wrap(31, 39),
    green: wrap(32, 39),
    yellow: wrap(33, 39),
    cyan: wrap(36, 39),
  };
}

/** Builds HTML and XML in which text from users, skills and models cannot become markup. */
import { plain } from "../support/terminal_text.ts";

/** XML 1.0 forbids these, besides the control characters that `plain` drops. */
const FORBIDDEN = /[\ufffe\uffff\p{Surrogate}]/gu;
const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

/** Text that is already markup, and is not escaped again. */
export class Markup {
  constructor(readonly text: string) {}
}

/** What a template may hold. `false`, `null` and `undefined` give nothing, so that a part can be conditional. */
export type Content = Markup | string | number | false | null | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (!content && content !== 0) return "";
  return plain(String(content)).replace(FORBIDDEN, "").replace(/[&<>"']/g, (mark) => `&${ENTITIES[mark]};`);
}

/** A template tag that escapes every value, unless it is `Markup`. */
export function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(contents[index])).join(""));
}

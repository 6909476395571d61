/** The parts from which the generated pages are built. */

/** What the pages need of a JSON Schema. */
export interface Schema {
  description?: string;
  type?: string;
  const?: unknown;
  default?: unknown;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export function page(title: string, introduction: string, ...parts: string[]): string {
  const notice = "`deno task docs` generates this page from the code.";
  return [`# ${title}`, `${introduction} ${notice}`, ...parts].join("\n\n") + "\n";
}

export function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}

/** Lists an object's keys, as in `path`, `limit?`, `order=in_order|exact`. A default comes first among the choices. */
export function keysOf({ properties = {}, required = [] }: Schema, leftOut: string[] = []): string {
  return Object.entries(properties).filter(([name]) => !leftOut.includes(name)).map(([name, schema]) => {
    if (schema.default === undefined) return `\`${name}${required.includes(name) ? "" : "?"}\``;
    const choices = schema.anyOf?.map((choice) => choice.const ?? "N") ?? [];
    const values = [...new Set([schema.default, ...choices])];
    return `\`${name}=${values.map((value) => Array.isArray(value) ? `[${value}]` : value).join("|")}\``;
  }).join(", ");
}

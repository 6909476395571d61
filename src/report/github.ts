import { plain } from "../support/terminal_text.ts";

/** Unescaped, a line break in a skill's text would start a workflow command of its own. */
const escapeData = (text: string): string => plain(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => escapeData(text).replace(/[:,]/g, encodeURIComponent);

/** The workflow command for one annotation in GitHub Actions. */
export function annotation(
  level: string,
  properties: Record<string, string | number | undefined>,
  message: string,
): string {
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  const list = given.map(([name, value]) => `${name}=${escapeProperty(String(value))}`).join();
  return `::${level} ${list}::${escapeData(message)}`;
}

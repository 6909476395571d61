import { isRecord, parseJson } from "../support/json.ts";

export interface ErrorBody {
  message: string;
  /** Whatever classifies the error, outermost first. */
  codes: (string | number)[];
}

const TEXT_FIELDS = ["error", "errors", "message", "Message", "msg", "detail", "metadata", "raw"];
const CODE_FIELDS = ["code", "type", "param", "error_type", "limit_source"];
const DEEPEST = 12;

/** A gateway's error page says what matters in its title. */
function plainText(text: string): string {
  return (text.startsWith("<") && /<title>([^<]+)/i.exec(text)?.[1]) || text;
}

/** Servers wrap an error in lists and envelopes, and gateways quote another server's as JSON text. */
export function readErrorBody(body: unknown): ErrorBody {
  const texts = new Set<string>();
  const codes: ErrorBody["codes"] = [];
  const visit = (value: unknown, depth: number): void => {
    if (depth > DEEPEST) return;
    if (typeof value === "string") {
      const quoted = parseJson(value);
      if (typeof quoted === "object") visit(quoted, depth + 1);
      else if (value.trim()) texts.add(plainText(value.trim()));
    } else if (Array.isArray(value)) value.forEach((item) => visit(item, depth + 1));
    else if (isRecord(value)) {
      for (const code of CODE_FIELDS.map((field) => value[field])) {
        if (typeof code === "string" || typeof code === "number") codes.push(code);
      }
      // FastAPI names the field at fault apart from the message.
      if (Array.isArray(value.loc)) texts.add(value.loc.join("."));
      for (const field of TEXT_FIELDS) visit(value[field], depth + 1);
    }
  };
  visit(body, 0);
  // A shape that is not known is shown whole.
  const message = [...texts].join(": ") || (typeof body === "string" ? body : JSON.stringify(body) ?? "");
  return { message, codes };
}

/** Whether a reply or an event that came with status 200 reports an error. */
export function isErrorBody(body: unknown): boolean {
  return [body].flat().some((item) => isRecord(item) && (item.error || item.object === "error"));
}

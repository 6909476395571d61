import { messageOf } from "../support/errors.ts";

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  /** Unless the status is `ok`, this ends with the remedy. */
  detail: string;
  /** For `failed`: what a task would have thrown. */
  error?: unknown;
}

export function ok(name: string, detail: string): Check {
  return { name, status: "ok", detail };
}

export function warning(name: string, detail: string): Check {
  return { name, status: "warning", detail };
}

export function failed(name: string, error: unknown): Check {
  return { name, status: "failed", detail: messageOf(error), error };
}

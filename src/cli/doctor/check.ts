import { InputError, messageOf } from "../../support/errors.ts";
import { EXIT } from "../exit_codes.ts";

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  /** Unless the status is `ok`, this ends with the remedy. */
  detail: string;
  /** What `run` would exit with because of it. */
  exitCode?: number;
}

export function ok(name: string, detail: string): Check {
  return { name, status: "ok", detail };
}

export function warning(name: string, detail: string): Check {
  return { name, status: "warning", detail };
}

export function failed(name: string, error: unknown): Check {
  const exitCode = error instanceof InputError ? EXIT.usage : EXIT.failure;
  return { name, status: "failed", detail: messageOf(error), exitCode };
}

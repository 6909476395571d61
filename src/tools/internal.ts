import { InputError } from "../support/errors.ts";

/** The program starts itself, with a hidden first argument, to run code apart from the agent. */
export function runInternal([role]: string[]): Promise<number> {
  return Promise.reject(new InputError(`Unknown command "${role}".`));
}

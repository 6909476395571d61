/** Wrong usage, settings or input. The message names the cause and the remedy; the exit code is 2. */
export class InputError extends Error {
  override name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What `work` gives, or undefined if it throws. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Refuses a stored file whose `version` is later than the `known` one. */
export function refuseNewer(file: string, version: unknown, known: number): void {
  if (Number(version) > known) {
    throw new InputError(`${file} has version ${version}, and this agent reads ${known}. Update the agent.`);
  }
}

/** Wrong usage, settings or input. The message names the cause and the remedy; the exit code is 2. */
export class InputError extends Error {
  override name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function refuseNewer(file: string, version: unknown, known: number): void {
  if (Number(version) > known) {
    throw new InputError(`${file} has version ${version}, and this agent reads ${known}. Update the agent.`);
  }
}

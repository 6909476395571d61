export const EXIT = {
  ok: 0,
  /** Findings, failed cases, or a run that hit a limit. */
  findings: 1,
  /** Wrong usage, settings or input file, or nothing to check. */
  usage: 2,
  /** The provider or the harness failed. */
  failure: 3,
  interrupted: 130,
} as const;

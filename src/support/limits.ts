const MB = 2 ** 20;

/** The bounds on what tools and programs may do. */
export const LIMITS = {
  resultCharacters: 50_000,
  /** One page of a file, of a web reply or of a program's output. */
  pageBytes: 32 * 1024,
  listedEntries: 200,
  matchCharacters: 300,
  /** The size of all AGENTS.md and CLAUDE.md files together. */
  instructionCharacters: 40_000,
  pictureBytes: 5 * MB,
  toolMs: 30_000,
  processMs: 120_000,
  /** The longest time that a model may ask for in place of `processMs`. */
  longestProcessMs: 3_600_000,
  searchMs: 60_000,
  serverStartMs: 60_000,
  httpMs: 20_000,
  httpBytes: 5 * MB,
  redirects: 5,
  httpRetries: 2,
  isolateMemoryBytes: 1024 * MB,
  /** A skill tool's result, or what it hands to `ctx`. */
  isolateMessageBytes: 64 * MB,
  sourceBytes: 5 * MB,
  wholeFileBytes: 64 * MB,
  walkedFiles: 100_000,
  modelCallsPerTool: 50,
  queryMs: 10_000,
  queryRows: 1000,
} as const;

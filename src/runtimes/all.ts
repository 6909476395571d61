import { CLAUDE } from "./agents/claude.ts";
import { CODEX } from "./agents/codex.ts";
import { GEMINI } from "./agents/gemini.ts";
import { OPENCODE } from "./agents/opencode.ts";
import { PI } from "./agents/pi.ts";
import type { RuntimeName } from "./names.ts";
import type { Runtime } from "./runtime.ts";

export const RUNTIMES: Record<RuntimeName, Runtime> = {
  claude: CLAUDE,
  codex: CODEX,
  gemini: GEMINI,
  opencode: OPENCODE,
  pi: PI,
};

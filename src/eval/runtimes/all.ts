import type { RuntimeName } from "../../runtimes/names.ts";
import { CLAUDE } from "./claude.ts";
import { CODEX } from "./codex.ts";
import { GEMINI } from "./gemini.ts";
import { OPENCODE } from "./opencode.ts";
import { PI } from "./pi.ts";
import type { Runtime } from "./runtime.ts";

export const RUNTIMES: Record<RuntimeName, Runtime> = {
  claude: CLAUDE,
  codex: CODEX,
  gemini: GEMINI,
  opencode: OPENCODE,
  pi: PI,
};

// The one list of runtimes. The name of each export is the name that `--runtime` and `--target` take.
export { claude } from "./agents/claude.ts";
export { codex } from "./agents/codex.ts";
export { gemini } from "./agents/gemini.ts";
export { opencode } from "./agents/opencode.ts";
export { pi } from "./agents/pi.ts";

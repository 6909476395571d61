import { fileURLToPath } from "node:url";
import manifest from "../../deno.json" with { type: "json" };

export const VERSION: string = manifest.version;
export const BUNDLED_SKILLS: string = fileURLToPath(new URL("../../skills", import.meta.url));
export const BUNDLED_DATASETS: string = fileURLToPath(new URL("../../evals", import.meta.url));

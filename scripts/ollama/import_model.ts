/**
 * Imports a SmolLM2 instruct model from Hugging Face into the Ollama at OLLAMA_HOST, with a tool template.
 * It is for machines that cannot `ollama pull`.
 *
 *   deno run -A scripts/ollama/import_model.ts smollm2-1.7b
 */
import { join } from "node:path";
import { messageOf } from "../../src/support/errors.ts";
import { execute, PROJECT, runScript, withScratchFolder } from "../project.ts";

// K-quants need layer sizes that the two smaller models lack.
const MODELS: Record<string, { repository: string; quantization: string }> = {
  "smollm2-135m": { repository: "HuggingFaceTB/SmolLM2-135M-Instruct", quantization: "q8_0" },
  "smollm2-360m": { repository: "HuggingFaceTB/SmolLM2-360M-Instruct", quantization: "q8_0" },
  "smollm2-1.7b": { repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", quantization: "q4_K_M" },
};
const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];

export class DownloadRefused extends Error {}

export async function importModel(name: string, env: Record<string, string> = {}): Promise<void> {
  const model = MODELS[name];
  if (!model) throw new Error(`Name one of these models: ${Object.keys(MODELS).join(", ")}.`);
  await withScratchFolder(async (folder) => {
    for (const file of FILES) {
      await download(`https://huggingface.co/${model.repository}/resolve/main/${file}`, join(folder, file));
    }
    await Deno.copyFile(join(PROJECT, "scripts", "ollama", "Modelfile"), join(folder, "Modelfile"));
    await execute("ollama", ["create", name, "--quantize", model.quantization], { cwd: folder, env });
  });
}

async function download(url: string, path: string): Promise<void> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    await Deno.writeFile(path, response.body!);
  } catch (error) {
    throw new DownloadRefused(`${url} could not be downloaded: ${messageOf(error)}`);
  }
}

if (import.meta.main) await runScript(() => importModel(Deno.args[0] ?? ""));

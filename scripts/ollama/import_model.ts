/**
 * Imports a SmolLM chat model from Hugging Face into the Ollama at OLLAMA_HOST, with a tool template.
 * It is for machines that cannot `ollama pull`.
 *
 *   deno run -A scripts/ollama/import_model.ts smollm2-1.7b
 */
import { join } from "node:path";
import { messageOf } from "../../src/support/errors.ts";
import { execute, PROJECT, runScript, withScratchFolder } from "../project.ts";
import { convertSmolLm3 } from "./convert_smollm3.ts";

interface Model {
  repository: string;
  files: string[];
  modelfile: string;
  quantization: string;
  /** Writes a GGUF file, for a model whose safetensors Ollama cannot import. */
  convert?: (folder: string, output: string) => void;
}

const COMMON_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"];
const SMOLLM2 = {
  files: [...COMMON_FILES, "special_tokens_map.json", "model.safetensors"],
  modelfile: "Modelfile.smollm2",
};
const MODELS: Record<string, Model> = {
  // K-quants need layer sizes that the two smaller models lack.
  "smollm2-135m": { ...SMOLLM2, repository: "HuggingFaceTB/SmolLM2-135M-Instruct", quantization: "q8_0" },
  "smollm2-360m": { ...SMOLLM2, repository: "HuggingFaceTB/SmolLM2-360M-Instruct", quantization: "q8_0" },
  "smollm2-1.7b": { ...SMOLLM2, repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", quantization: "q4_K_M" },
  "smollm3": {
    repository: "HuggingFaceTB/SmolLM3-3B",
    files: [
      ...COMMON_FILES,
      "chat_template.jinja",
      "model-00001-of-00002.safetensors",
      "model-00002-of-00002.safetensors",
    ],
    modelfile: "Modelfile.smollm3",
    quantization: "Q4_0",
    convert: convertSmolLm3,
  },
};

export class DownloadRefused extends Error {}

export async function importModel(name: string, env: Record<string, string> = {}): Promise<void> {
  const model = MODELS[name];
  if (!model) throw new Error(`Name one of these models: ${Object.keys(MODELS).join(", ")}.`);
  if (model.convert) await requireQuantizer(name, env);
  await withScratchFolder(async (folder) => {
    for (const file of model.files) {
      await download(`https://huggingface.co/${model.repository}/resolve/main/${file}`, join(folder, file));
    }
    await Deno.copyFile(join(PROJECT, "scripts", "ollama", model.modelfile), join(folder, "Modelfile"));
    const options = { cwd: folder, env };
    if (model.convert) {
      model.convert(folder, join(folder, "bf16.gguf"));
      // Makes room on the disk for the next two steps.
      for (const file of model.files) await Deno.remove(join(folder, file));
      // Ollama 0.24 cannot quantise to Q4_0.
      await execute("llama-quantize", ["bf16.gguf", "model.gguf", model.quantization], options);
      await execute("ollama", ["create", name], options);
    } else {
      await execute("ollama", ["create", name, "--quantize", model.quantization], options);
    }
  });
}

async function requireQuantizer(name: string, env: Record<string, string>): Promise<void> {
  try {
    // Not `execute`, because --help exits with 1.
    await new Deno.Command("llama-quantize", { args: ["--help"], env }).output();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new Error(
      `${name} needs llama-quantize, which is not on PATH. Install llama.cpp, from conda-forge or Homebrew.`,
    );
  }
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

/** Turns SmolLM3's Hugging Face files into a bf16 GGUF, which Ollama 0.24 cannot do itself. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { GGMLFileQuantizationType, GGUFValueType } from "@huggingface/gguf";
import { type Metadata, type Tensor, writeGguf } from "./gguf.ts";
import { listTensors, type StoredTensor } from "./safetensors.ts";

interface Config {
  num_hidden_layers: number;
  max_position_embeddings: number;
  hidden_size: number;
  intermediate_size: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rope_theta: number;
  rms_norm_eps: number;
  vocab_size: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  model: { vocab: Record<string, number>; merges: [string, string][] };
  added_tokens: { id: number; content: string; special: boolean }[];
}

const { ARRAY, BOOL, FLOAT32, INT32, STRING, UINT32 } = GGUFValueType;
const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4 };
const TENSOR_NAMES: Record<string, string> = {
  "embed_tokens": "token_embd",
  "norm": "output_norm",
  "input_layernorm": "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "post_attention_layernorm": "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

export function convertSmolLm3(folder: string, output: string): void {
  const config = readJson<Config>(folder, "config.json");
  const tensors = readdirSync(folder).filter((file) => file.endsWith(".safetensors")).sort()
    .flatMap((file) => listTensors(join(folder, file)))
    .map((tensor) => convertTensor(tensor, config));
  writeGguf(output, { ...modelMetadata(config), ...tokenizerMetadata(folder, config) }, tensors);
}

function readJson<T>(folder: string, file: string): T {
  return JSON.parse(Deno.readTextFileSync(join(folder, file)));
}

function modelMetadata(config: Config): Metadata {
  return {
    "general.architecture": { type: STRING, value: "smollm3" },
    "general.name": { type: STRING, value: "SmolLM3 3B" },
    "general.file_type": { type: UINT32, value: GGMLFileQuantizationType.BF16 },
    "smollm3.block_count": { type: UINT32, value: config.num_hidden_layers },
    "smollm3.context_length": { type: UINT32, value: config.max_position_embeddings },
    "smollm3.embedding_length": { type: UINT32, value: config.hidden_size },
    "smollm3.feed_forward_length": { type: UINT32, value: config.intermediate_size },
    "smollm3.attention.head_count": { type: UINT32, value: config.num_attention_heads },
    "smollm3.attention.head_count_kv": { type: UINT32, value: config.num_key_value_heads },
    "smollm3.rope.freq_base": { type: FLOAT32, value: config.rope_theta },
    "smollm3.rope.dimension_count": { type: UINT32, value: config.hidden_size / config.num_attention_heads },
    "smollm3.attention.layer_norm_rms_epsilon": { type: FLOAT32, value: config.rms_norm_eps },
    "smollm3.vocab_size": { type: UINT32, value: config.vocab_size },
  };
}

function tokenizerMetadata(folder: string, config: Config): Metadata {
  const { model, added_tokens } = readJson<Tokenizer>(folder, "tokenizer.json");
  const tokens = new Array<string>(config.vocab_size);
  const types = new Array<number>(config.vocab_size).fill(TOKEN_TYPES.normal);
  for (const [text, id] of Object.entries(model.vocab)) tokens[id] = text;
  for (const { id, content, special } of added_tokens) {
    tokens[id] = content;
    types[id] = special ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined;
  }
  const merges = model.merges.map((pair) => pair.join(" "));
  // config.json names another padding token, and llama.cpp's own converter prefers this one.
  const { pad_token } = readJson<{ pad_token: string }>(folder, "tokenizer_config.json");
  const template = Deno.readTextFileSync(join(folder, "chat_template.jinja"));
  return {
    "tokenizer.ggml.model": { type: STRING, value: "gpt2" },
    "tokenizer.ggml.pre": { type: STRING, value: "smaug-bpe" },
    "tokenizer.ggml.tokens": { type: ARRAY, subType: STRING, value: tokens },
    "tokenizer.ggml.token_type": { type: ARRAY, subType: INT32, value: types },
    "tokenizer.ggml.merges": { type: ARRAY, subType: STRING, value: merges },
    "tokenizer.ggml.eos_token_id": { type: UINT32, value: config.eos_token_id },
    "tokenizer.ggml.padding_token_id": { type: UINT32, value: tokens.indexOf(pad_token) },
    "tokenizer.ggml.bos_token_id": { type: UINT32, value: config.bos_token_id },
    "tokenizer.chat_template": { type: STRING, value: template },
    "tokenizer.ggml.add_bos_token": { type: BOOL, value: false },
  };
}

function convertTensor({ name: storedName, shape, read }: StoredTensor, config: Config): Tensor {
  const [, layer, part = ""] = storedName.match(/^model\.(?:layers\.(\d+)\.)?(.+)\.weight$/) ?? [];
  const kind = TENSOR_NAMES[part];
  if (!kind) throw new Error(`${storedName} is not a tensor of SmolLM3.`);
  const name = layer === undefined ? `${kind}.weight` : `blk.${layer}.${kind}.weight`;
  // llama.cpp wants norms in f32, whose upper half is a bf16.
  if (shape.length === 1) {
    return { name, shape, type: "F32", read: () => Uint32Array.from(read(), (bits) => bits << 16) };
  }
  const heads = { attn_q: config.num_attention_heads, attn_k: config.num_key_value_heads }[kind];
  return { name, shape, type: "BF16", read: heads ? () => interleaveRows(read(), shape, heads) : read };
}

/** llama.cpp rotates neighbouring pairs, where transformers rotates the two halves of a head. */
function interleaveRows(values: Uint16Array, shape: number[], heads: number): Uint16Array {
  const [rows, width] = shape as [number, number];
  const headRows = rows / heads;
  const result = new Uint16Array(values.length);
  for (let row = 0; row < rows; row++) {
    const inHead = row % headRows;
    const source = row - inHead + Math.floor(inHead / 2) + (inHead % 2) * headRows / 2;
    result.set(values.subarray(source * width, (source + 1) * width), row * width);
  }
  return result;
}

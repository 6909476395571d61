import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { GGMLQuantizationType, gguf } from "@huggingface/gguf";
import { convertSmolLm3 } from "../scripts/ollama/convert_smollm3.ts";
import { withScratchFolder } from "../scripts/project.ts";

const { BF16, F32 } = GGMLQuantizationType;

function safetensors(tensors) {
  const header = { __metadata__: { format: "pt" } };
  const values = [];
  for (const [name, rows] of Object.entries(tensors)) {
    const shape = Array.isArray(rows[0]) ? [rows.length, rows[0].length] : [rows.length];
    const start = values.length * 2;
    values.push(...rows.flat());
    header[name] = { dtype: "BF16", shape, data_offsets: [start, values.length * 2] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const size = BigUint64Array.of(BigInt(json.length));
  return Buffer.concat([Buffer.from(size.buffer), json, Buffer.from(Uint16Array.from(values).buffer)]);
}

const rows = (...ids) => ids.map((id) => [id, 100 + id]);

const MODEL = {
  "config.json": JSON.stringify({
    num_hidden_layers: 1,
    max_position_embeddings: 16,
    hidden_size: 8,
    intermediate_size: 4,
    num_attention_heads: 2,
    num_key_value_heads: 1,
    rope_theta: 5000,
    rms_norm_eps: 0.5,
    vocab_size: 5,
    bos_token_id: 0,
    eos_token_id: 3,
    pad_token_id: 1,
  }),
  "tokenizer.json": JSON.stringify({
    model: { vocab: { "Ġ": 0, "7": 1, "Ġ7": 2 }, merges: [["Ġ", "7"]] },
    added_tokens: [{ id: 3, content: "<end>", special: true }, { id: 4, content: "<think>", special: false }],
  }),
  "tokenizer_config.json": JSON.stringify({ pad_token: "<end>" }),
  "chat_template.jinja": "{{ messages }}",
  "model-1.safetensors": safetensors({
    "model.layers.0.self_attn.q_proj.weight": rows(0, 1, 2, 3, 4, 5, 6, 7),
    "model.layers.0.self_attn.k_proj.weight": rows(0, 1, 2, 3),
    "model.layers.0.self_attn.v_proj.weight": rows(0, 1, 2, 3),
  }),
  "model-2.safetensors": safetensors({ "model.norm.weight": [0x3f80, 0xc020] }),
};

Deno.test("a tiny SmolLM3 becomes a GGUF file in llama.cpp's layout", () =>
  withScratchFolder(async (folder) => {
    for (const [file, data] of Object.entries(MODEL)) {
      Deno.writeFileSync(join(folder, file), Buffer.from(data));
    }
    const output = join(folder, "model.gguf");
    convertSmolLm3(folder, output);

    const { metadata, tensorInfos, tensorDataOffset } = await gguf(output, { allowLocalFile: true });
    assert.equal(metadata["smollm3.rope.dimension_count"], 4);
    assert.deepEqual(metadata["tokenizer.ggml.tokens"], ["Ġ", "7", "Ġ7", "<end>", "<think>"]);
    assert.deepEqual(metadata["tokenizer.ggml.token_type"], [1, 1, 1, 3, 4]);
    assert.deepEqual(metadata["tokenizer.ggml.merges"], ["Ġ 7"]);
    assert.equal(metadata["tokenizer.ggml.padding_token_id"], 3);

    const { buffer } = Deno.readFileSync(output);
    const tensors = tensorInfos.map(({ name, dtype, shape, offset }) => {
      const Values = dtype === F32 ? Float32Array : Uint16Array;
      const count = Number(shape.reduce((product, length) => product * length));
      return [name, dtype, shape, [...new Values(buffer, Number(tensorDataOffset + offset), count)]];
    });
    assert.deepEqual(tensors, [
      ["blk.0.attn_q.weight", BF16, [2n, 8n], rows(0, 2, 1, 3, 4, 6, 5, 7).flat()],
      ["blk.0.attn_k.weight", BF16, [2n, 4n], rows(0, 2, 1, 3).flat()],
      ["blk.0.attn_v.weight", BF16, [2n, 4n], rows(0, 1, 2, 3).flat()],
      ["output_norm.weight", F32, [2n], [1, -2.5]],
    ]);

    Deno.writeFileSync(join(folder, "model-2.safetensors"), MODEL["model-2.safetensors"].subarray(0, -1));
    assert.throws(() => convertSmolLm3(folder, output), /model-2.safetensors is cut short/);
  }));

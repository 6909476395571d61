/** Writes a GGUF file, with one tensor in memory at a time. */
import {
  GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  type MetadataValue,
  serializeGgufMetadata,
} from "@huggingface/gguf";

export type Metadata = Record<string, { type: GGUFValueType; subType?: GGUFValueType; value: MetadataValue }>;

export interface Tensor {
  name: string;
  /** Outermost dimension first. */
  shape: number[];
  type: "F32" | "BF16";
  read(): ArrayBufferView;
}

const ALIGNMENT = 32;
const ELEMENT_BYTES = { F32: 4, BF16: 2 };

export function writeGguf(path: string, metadata: Metadata, tensors: Tensor[]): void {
  using file = Deno.createSync(path);
  const write = ({ buffer, byteOffset, byteLength }: ArrayBufferView): void => {
    const bytes = new Uint8Array(buffer, byteOffset, byteLength);
    for (let done = 0; done < byteLength;) done += file.writeSync(bytes.subarray(done));
  };
  const align = (): void => write(new Uint8Array(paddingAfter(file.seekSync(0, Deno.SeekMode.Current))));

  const header = {
    version: { type: GGUFValueType.UINT32, value: 3 },
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensors.length) },
    ...metadata,
  } as GGUFTypedMetadata;
  // The library cannot write the table of tensors, which has to follow with no padding.
  write(serializeGgufMetadata(header, { alignment: 1 }));
  let offset = 0;
  for (const { name, shape, type } of tensors) {
    const nameBytes = new TextEncoder().encode(name);
    write(uint64(nameBytes.length));
    write(nameBytes);
    write(Uint32Array.of(shape.length));
    write(uint64(...shape.toReversed()));
    write(Uint32Array.of(GGMLQuantizationType[type]));
    write(uint64(offset));
    offset += shape.reduce((size, length) => size * length, ELEMENT_BYTES[type]);
    offset += paddingAfter(offset);
  }
  align();
  for (const tensor of tensors) {
    write(tensor.read());
    align();
  }
}

/** Little-endian, as GGUF wants, on every platform that Deno runs on. */
function uint64(...values: number[]): BigUint64Array {
  return BigUint64Array.from(values, BigInt);
}

function paddingAfter(size: number): number {
  return (ALIGNMENT - size % ALIGNMENT) % ALIGNMENT;
}

/** Reads bf16 tensors from safetensors files, one at a time. */

export interface StoredTensor {
  name: string;
  /** Outermost dimension first. */
  shape: number[];
  read(): Uint16Array;
}

type Header = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;

export function listTensors(path: string): StoredTensor[] {
  const headerSize = Number(new DataView(readRange(path, 0, 8)).getBigUint64(0, true));
  const { __metadata__: _, ...header }: Header = JSON.parse(
    new TextDecoder().decode(readRange(path, 8, headerSize)),
  );
  return Object.entries(header).map(([name, { dtype, shape, data_offsets: [start, end] }]) => {
    if (dtype !== "BF16") throw new Error(`${name} in ${path} is ${dtype}, and only BF16 can be converted.`);
    return { name, shape, read: () => new Uint16Array(readRange(path, 8 + headerSize + start, end - start)) };
  });
}

function readRange(path: string, start: number, length: number): ArrayBuffer {
  using file = Deno.openSync(path);
  const cutShort = `${path} is cut short, or is not a safetensors file.`;
  if (start + length > file.statSync().size) throw new Error(cutShort);
  file.seekSync(start, Deno.SeekMode.Start);
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length;) {
    const count = file.readSync(bytes.subarray(done));
    if (count === null) throw new Error(cutShort);
    done += count;
  }
  return bytes.buffer;
}

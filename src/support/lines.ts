/** Splits streamed text into lines. */
import { Buffer } from "node:buffer";
import { InputError } from "./errors.ts";
import { formatBytes, readChunks } from "./files.ts";

/** It splits at LF alone. node:readline also splits at U+2028, which JSON leaves unescaped. */
export class LineSplitter {
  /** The line that has not ended yet. A caller bounds its memory by checking or cutting this. */
  rest = "";

  /** The lines that `text` completes, without their LF. */
  push(text: string): string[] {
    const lines = text.split("\n");
    lines[0] = this.rest + lines[0];
    this.rest = lines.pop()!;
    return lines;
  }
}

/** Each line keeps its LF, so the caller can detect a truncated last line. Bytes are read as UTF-8. */
export async function* linesOf(pieces: AsyncIterable<string | Uint8Array>): AsyncGenerator<string> {
  const [splitter, decoder] = [new LineSplitter(), new TextDecoder()];
  for await (const piece of pieces) {
    const text = typeof piece === "string" ? piece : decoder.decode(piece, { stream: true });
    for (const line of splitter.push(text)) yield `${line}\n`;
  }
  const last = splitter.rest + decoder.decode();
  if (last !== "") yield last;
}

/** The exact bytes of each line of a file, with its LF, for a caller that keeps offsets into the file. */
export function* byteLinesOf(file: string, maxLineBytes: number): Generator<Buffer> {
  const splitter = new LineSplitter();
  for (const chunk of readChunks(file)) {
    // Latin-1 has one character for each byte, so damaged text keeps its length.
    for (const line of splitter.push(Buffer.from(chunk).toString("latin1"))) {
      yield Buffer.from(`${line}\n`, "latin1");
    }
    if (splitter.rest.length > maxLineBytes) {
      throw new InputError(`${file} has a line of over ${formatBytes(maxLineBytes)}.`);
    }
  }
  if (splitter.rest !== "") yield Buffer.from(splitter.rest, "latin1");
}

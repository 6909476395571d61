import { type Embedder, ModelError } from "../model/model.ts";
import type { Skill } from "../skill/skill.ts";
import { option } from "../support/options.ts";
import { CacheFile } from "./cache_file.ts";
import { summaryParts } from "./skill_index.ts";

const BATCH = 64;
/** Small embedding models read about 256 tokens, and some servers refuse more than they read. */
const MAX_CHARACTERS = 1000;
/** The cache keeps at most this many vectors that belong to other catalogues or to earlier versions of skills. */
const MAX_SPARE = 10_000;

/** Each vector is stored under the text that was embedded. */
type Vectors = Map<string, Float32Array>;

/** Compares requests with skills by meaning. Skills are embedded once for each text and model. */
export class Embeddings {
  #vectors?: Float32Array[];
  /** Concurrent searches queue here, so that the skills are embedded once. If one fails, the next tries again. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly embedder: Embedder,
    private readonly skills: readonly Skill[],
    private readonly cacheFolder?: string,
  ) {}

  /** How close each skill is, in standard deviations from the mean, since raw cosines differ in scale between models. */
  async closeness(query: string, signal?: AbortSignal): Promise<Float64Array> {
    const asked = (await this.#embed([query], signal, this.#vectors?.[0]?.length))[0]!;
    const vectors = this.#queue.then(async () =>
      this.#vectors ??= await this.#embedSkills(asked.length, signal)
    );
    this.#queue = vectors.catch(() => {});
    return standardise(Float64Array.from(await vectors, (vector) => dot(vector, asked)));
  }

  async #embedSkills(dimensions: number, signal?: AbortSignal): Promise<Float32Array[]> {
    const cache = this.cacheFolder === undefined
      ? undefined
      : new CacheFile<Vectors>(this.cacheFolder, "vectors", `${this.embedder.name} ${dimensions}`);
    const texts = this.skills.map(textOf);
    const stored: Vectors = cache?.read() ?? new Map();
    const own: Vectors = new Map(
      texts.flatMap((text) => stored.has(text) ? [[text, stored.get(text)!]] : []),
    );
    const missing = texts.filter((text) => !own.has(text));
    try {
      for (let start = 0; start < missing.length; start += BATCH) {
        const batch = missing.slice(start, start + BATCH);
        const vectors = await this.#embed(batch, signal, dimensions);
        batch.forEach((text, at) => own.set(text, vectors[at]!));
      }
    } finally {
      // This also runs after a failure or Ctrl-C, so that a large catalogue carries on from where it stopped.
      if (cache && missing.some((text) => own.has(text))) saveVectors(cache, own);
    }
    return texts.map((text) => own.get(text)!);
  }

  async #embed(texts: string[], signal?: AbortSignal, dimensions?: number): Promise<Float32Array[]> {
    signal?.throwIfAborted();
    const inputs = texts.map((text) => text.slice(0, MAX_CHARACTERS).toWellFormed());
    const vectors = await this.embedder.embed(inputs, signal);
    if (vectors.length !== texts.length) {
      throw this.#badReply(`${vectors.length} vectors for ${texts.length} texts`);
    }
    return vectors.map((vector) => {
      if (dimensions && vector.length !== dimensions) throw this.#badReply("vectors of different lengths");
      const size = Math.hypot(...vector);
      if (size === 0 || !Number.isFinite(size)) throw this.#badReply("an empty or invalid vector");
      return Float32Array.from(vector, (value) => value / size);
    });
  }

  #badReply(what: string): ModelError {
    const message = `${this.embedder.name} returned ${what}. Check ${option("embedder")}, or unset it.`;
    return new ModelError("bad_reply", message);
  }
}

function textOf(skill: Skill): string {
  const { name, description } = summaryParts(skill);
  return `${name.replace(/[-_]/g, " ")}: ${description}`;
}

/** Reads the file again, to keep what another process has added meanwhile. */
function saveVectors(cache: CacheFile<Vectors>, own: Vectors): void {
  const spare = [...cache.read() ?? []].filter(([text]) => !own.has(text)).slice(0, MAX_SPARE);
  cache.write(new Map([...own, ...spare]));
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at]! * b[at]!;
  return sum;
}

function standardise(values: Float64Array): Float64Array {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const spread = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
  return values.map((value) => spread > 1e-6 ? (value - mean) / spread : 0);
}

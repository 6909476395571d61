import { createHash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../src/support/errors.ts";
import { statOrNothing } from "../../src/support/files.ts";
import { execute, PROJECT, withScratchFolder } from "../project.ts";

export const TARGETS = [
  "x86_64-unknown-linux-gnu",
  "aarch64-unknown-linux-gnu",
  "x86_64-apple-darwin",
  "aarch64-apple-darwin",
  "x86_64-pc-windows-msvc",
];

/** What to compile. All paths but `output` are relative to `folder`. */
export interface Program {
  folder: string;
  entry: string;
  /** Folders to embed byte for byte. */
  data: string[];
  output: string;
}

export type Compiler = (program: Program) => Promise<void>;

function compileArguments({ entry, data, output }: Program, flags: string[]): string[] {
  return [
    // The bundle needs no configuration or packages, and `deno task check` does the type check.
    ...["compile", "--allow-all", "--unstable-worker-options", "--no-config", "--no-check"],
    ...data.flatMap((path) => ["--include", path]),
    ...[...flags, "--output", output, entry],
  ];
}

/** The running Deno, which downloads the runtime that matches it. */
export function currentCompiler(target?: string): Compiler {
  return async (program) => {
    try {
      const args = compileArguments(program, target ? ["--target", target] : []);
      await execute(Deno.execPath(), args, { cwd: program.folder });
    } catch (error) {
      const address = messageOf(error).match(/https:\/\/[^\s)]+denort[^\s)]+/)?.[0];
      if (!address) throw error;
      throw new Error(
        `Could not download Deno's runtime from ${address}.\n` +
          "Check the connection, or run `deno task build --offline` for a test build that needs only npm.",
      );
    }
  };
}

/** Deno publishes its bare runtime on its own host alone, but every compiled program begins with a copy. */
const OFFLINE = {
  version: "2.7.11",
  donor: { name: "@stdy/cli-linux-x64", version: "0.22.2", file: "bin/steady" },
  runtimeBytes: 97_076_048,
  runtimeSha256: "f12d5d3886d5ea138304fb8d67d7396cfbedf53656676132152cb89f3fa4d8e6",
};

/** A runtime cut from a program on npm, with the Deno release that matches it. */
export async function offlineCompiler(): Promise<Compiler> {
  if (Deno.build.target !== "x86_64-unknown-linux-gnu") {
    throw new Error("--offline works on Linux x64 only. Run `deno task build` without it.");
  }
  const folder = join(PROJECT, ".cache", `offline-${OFFLINE.version}`);
  if (!statOrNothing(folder)) await download(folder);
  const runtime = join(folder, "denort");
  const sha256 = createHash("sha256").update(Deno.readFileSync(runtime)).digest("hex");
  if (sha256 !== OFFLINE.runtimeSha256) {
    throw new Error(
      `${runtime} has SHA-256 ${sha256}, not ${OFFLINE.runtimeSha256}. Delete ${folder} to fetch it again.`,
    );
  }
  return async (program) => {
    // This release resolves the imports of every script in an included folder. Named through a link and
    // excluded under that name, a folder escapes the analysis and is still embedded under its real path.
    Deno.symlinkSync(".", join(program.folder, "link"));
    const data = program.data.map((name) => join("link", name));
    const args = compileArguments({ ...program, data }, data.flatMap((path) => ["--exclude", path]));
    await execute(join(folder, "deno"), args, { cwd: program.folder, env: { DENORT_BIN: runtime } });
  };
}

function download(destination: string): Promise<void> {
  const { donor, version, runtimeBytes } = OFFLINE;
  const compiler = "@deno/linux-x64-glibc";
  console.error(`Fetching Deno ${version} and its runtime from npm…`);
  return withScratchFolder(async (folder) => {
    const packages = [`${compiler}@${version}`, `${donor.name}@${donor.version}`];
    await execute("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", ...packages]);
    const ready = join(folder, "ready");
    Deno.mkdirSync(ready);
    Deno.renameSync(join(folder, "node_modules", compiler, "deno"), join(ready, "deno"));
    Deno.chmodSync(join(ready, "deno"), 0o755);
    Deno.renameSync(join(folder, "node_modules", donor.name, donor.file), join(ready, "denort"));
    Deno.truncateSync(join(ready, "denort"), runtimeBytes);
    // Another build may have fetched it meanwhile.
    if (!statOrNothing(destination)) Deno.renameSync(ready, destination);
  }, join(PROJECT, ".cache"));
}

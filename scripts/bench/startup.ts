// Start-up of the built binary, as ratios to an empty program that the same compiler builds.
import Table from "cli-table3";
import { Command } from "commander";
import { join } from "node:path";
import { positiveInteger } from "../../src/cli/flags.ts";
import { buildBinary } from "../build/binary.ts";
import { currentCompiler, offlineCompiler } from "../build/compiler.ts";
import { execute, PROJECT, runScript, withScratchFolder } from "../project.ts";

const { offline, rounds } = new Command("deno task bench:startup")
  .option("--offline", "build as `deno task build --offline` does")
  .option("--rounds <n>", "how often each case runs", positiveInteger, 40)
  .parse(Deno.args, { from: "user" })
  .opts<{ offline?: boolean; rounds: number }>();

interface Case {
  name: string;
  target?: number;
  /** Gives the moment at which the measured part ended. Deno keeps its code cache in `tempFolder`. */
  run(tempFolder: string): Promise<number>;
}

/** A provider on loopback that notes when a chat request has arrived whole. */
function listeningProvider() {
  let arrivedAt = NaN;
  const chunk = { choices: [{ index: 0, delta: { content: "Hello." }, finish_reason: "stop" }] };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (!request.url.endsWith("/chat/completions")) return new Response(null, { status: 404 });
    await request.text();
    arrivedAt = performance.now();
    const headers = { "content-type": "text/event-stream" };
    return new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, { headers });
  });
  return { server, url: `http://127.0.0.1:${server.addr.port}/v1`, arrivedAt: () => arrivedAt };
}

/** The best time of each case, since noise only adds. They take turns, so all see the same quiet moments. */
async function measure(cases: Case[], tempFolder: () => string): Promise<number[]> {
  const samples = cases.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, { run }] of cases.entries()) {
      const [folder, started] = [tempFolder(), performance.now()];
      samples[at]!.push(await run(folder) - started);
    }
  }
  return samples.map((times) => Math.min(...times));
}

function report(cases: Case[], warm: number[], cold: number[]): void {
  const head = ["", "ms", "ratio", "target", "cold ms", "cold ratio"];
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const [at, { name, target }] of cases.entries()) {
    const figures = (
      times: number[],
    ): string[] => [times[at]!.toFixed(1), (times[at]! / times[0]!).toFixed(2)];
    const verdict = target ? `${target}, ${warm[at]! / warm[0]! <= target ? "met" : "MISSED"}` : "";
    table.push([name, ...figures(warm), verdict, ...figures(cold)]);
  }
  console.log(
    `${table}\nBest wall time of ${rounds} rounds. Deno keeps a code cache from a program's first use;`,
  );
  console.log("here that was `agent run`. Cold starts have none, as in a fresh CI job.");
}

await runScript(() =>
  withScratchFolder(async (folder) => {
    const suffix = Deno.build.os === "windows" ? ".exe" : "";
    const [agent, empty] = [join(folder, `agent${suffix}`), join(folder, `empty${suffix}`)];
    const compile = offline ? await offlineCompiler() : currentCompiler();
    await buildBinary(compile, agent);
    Deno.writeTextFileSync(join(folder, "empty.js"), "");
    await compile({ folder, entry: "empty.js", data: [], output: empty });

    const provider = listeningProvider();
    await using _ = provider.server;
    const env = {
      HOME: folder,
      AGENT_HOME: join(folder, "state"),
      OLLAMA_HOST: "127.0.0.1:0",
      LLM_PROVIDER: "openai",
      LLM_BASE_URL: provider.url,
      LLM_API_KEY: "none",
      LLM_MODEL: "none",
    };
    const exitOf = (program: string, ...args: string[]) => async (temp: string): Promise<number> => {
      await execute(program, args, {
        cwd: folder,
        clearEnv: true,
        env: { ...env, TMPDIR: temp, TEMP: temp },
      });
      return performance.now();
    };
    const run = exitOf(agent, "run", "Hello");
    const cases: Case[] = [
      { name: "an empty program", run: exitOf(empty) },
      { name: "--help", target: 2, run: exitOf(agent, "--help") },
      {
        name: "validate one skill",
        target: 3,
        run: exitOf(agent, "validate", join(PROJECT, "skills", "code-review")),
      },
      { name: "run, to its first request", run: (temp) => run(temp).then(provider.arrivedAt) },
    ];
    await run(folder);
    const warm = await measure(cases, () => folder);
    report(cases, warm, await measure(cases, () => Deno.makeTempDirSync({ dir: folder })));
  })
);

/** Runs tests/ollama against a real model, on an Ollama server of its own whose models live in .cache. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execute, PROJECT, runScript } from "../project.ts";
import { DownloadRefused, importModel } from "./import_model.ts";

const MODEL = Deno.args[0] ?? "smollm2-135m";
const START_SECONDS = 60;

function freeAddress(): string {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return `127.0.0.1:${listener.addr.port}`;
}

async function installedModels(env: Record<string, string>): Promise<string> {
  for (let waited = 0;; waited++) {
    try {
      return await execute("ollama", ["list"], { env });
    } catch (error) {
      if (waited >= START_SECONDS) throw error;
      await delay(1000);
    }
  }
}

await runScript(async () => {
  const env = {
    OLLAMA_HOST: freeAddress(),
    OLLAMA_MODELS: join(PROJECT, ".cache", "models"),
    OLLAMA_NO_CLOUD: "1",
  };
  let server: Deno.ChildProcess | undefined;
  try {
    server = new Deno.Command("ollama", { args: ["serve"], env, stdout: "null", stderr: "null" }).spawn();
    if (!(await installedModels(env)).includes(`${MODEL}:`)) await importModel(MODEL, env);
    const { code } = await new Deno.Command(Deno.execPath(), {
      args: ["test", "-A", "--no-check", join("tests", "ollama", "protocol.js")],
      cwd: PROJECT,
      env: { TEST_OLLAMA_HOST: env.OLLAMA_HOST, TEST_OLLAMA_MODEL: MODEL },
    }).spawn().status;
    Deno.exitCode = code;
  } catch (error) {
    const missing = server === undefined && error instanceof Deno.errors.NotFound;
    if (!missing && !(error instanceof DownloadRefused)) throw error;
    console.log(
      `SKIPPED: no test ran on a real model, because ${missing ? "ollama is not on PATH" : error.message}.`,
    );
  } finally {
    server?.kill();
    await server?.status;
  }
});

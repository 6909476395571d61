// A process that runs one command line after another, so that the source is loaded once. See reused_process.js.
import { Buffer } from "node:buffer";
import process from "node:process";
import { Readable } from "node:stream";
import { main } from "../../src/cli/main.ts";

/** How long a finished command's last callbacks get, before it counts as having left work running. */
const SETTLE_MS = 25;

const [restingFolder, stackTraceLimit] = [Deno.cwd(), Error.stackTraceLimit];
const listen = globalThis.addEventListener.bind(globalThis);
const atExit = [];

// What a command leaves for the end of the process is done at the end of the command.
globalThis.addEventListener = (type, listener, options) =>
  type === "unload" ? void atExit.push(listener) : listen(type, listener, options);
const cleanUp = () => atExit.splice(0).forEach((listener) => listener());
listen("unload", cleanUp);

/** Waits for the next line of JSON, with no callback running meanwhile. It ends this process when the tests end. */
function nextCommand() {
  const [buffer, decoder] = [new Uint8Array(2 ** 16), new TextDecoder()];
  let line = "";
  while (!line.endsWith("\n")) {
    const length = Deno.stdin.readSync(buffer) ?? Deno.exit(0);
    line += decoder.decode(buffer.subarray(0, length), { stream: true });
  }
  return JSON.parse(line);
}

/** Makes this process look as it would if it had been started for the command. */
function prepare({ args, cwd, env, stdin }) {
  const replace = (object, key, value) => Object.defineProperty(object, key, { value, configurable: true });
  for (const name of Object.keys(Deno.env.toObject())) Deno.env.delete(name);
  for (const [name, value] of Object.entries(env)) Deno.env.set(name, value);
  Deno.chdir(cwd);
  replace(Deno, "args", args);
  const input = stdin === "" ? [] : [Buffer.from(stdin)];
  replace(Deno.stdin, "readable", ReadableStream.from(input));
  replace(process, "stdin", Readable.from(input));
  Deno.exitCode = 0;
  Error.stackTraceLimit = stackTraceLimit;
}

/** In main.ts, Deno itself fails a command that waits when nothing is left running. */
function failAsStuck() {
  throw new Error("The command waits for a promise that nothing can resolve.");
}

async function runNext() {
  const command = nextCommand();
  prepare(command);
  listen("beforeunload", failAsStuck);
  const code = await main(command.args);
  removeEventListener("beforeunload", failAsStuck);
  // A command that leaves work running gets a real exit, as in main.ts.
  const timer = setTimeout(() => Deno.exit(code), SETTLE_MS);
  Deno.unrefTimer(timer);
  // This event comes when nothing is left running.
  listen("beforeunload", (event) => {
    event.preventDefault();
    clearTimeout(timer);
    cleanUp();
    Deno.chdir(restingFolder);
    const end = new TextEncoder().encode(`${command.endMark}${code}\n`);
    for (const stream of [Deno.stdout, Deno.stderr]) stream.writeSync(end);
    runNext();
  }, { once: true });
}

runNext();

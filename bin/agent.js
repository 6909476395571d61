#!/usr/bin/env node
// The `agent` command of the npm package. It runs the source on the Deno that npm installed beside it.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { constants, homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";

const windows = process.platform === "win32";
const inPackage = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

/** The Deno of this package, or else the one on PATH. */
function findDeno() {
  const platform = `${process.platform}-${process.arch}${process.platform === "linux" ? "-glibc" : ""}`;
  try {
    return createRequire(import.meta.url).resolve(`@deno/${platform}/deno${windows ? ".exe" : ""}`);
  } catch {
    return "deno";
  }
}

/** The file that says the libraries are there. It lies among them, so that clearing Deno's cache removes it. */
function findReceipt() {
  const { DENO_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const caches = () =>
    XDG_CACHE_HOME || LOCALAPPDATA ||
    join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  const lock = createHash("sha256").update(readFileSync(inPackage("deno.lock"))).digest("hex");
  return join(DENO_DIR || join(caches(), "deno"), "npm", `agent-${lock}`);
}

function fail(message, code = 3) {
  console.error(`error: ${message}`);
  process.exit(code);
}

function failToStart(reason) {
  fail(`Could not start Deno (${reason}). Install agent again without --omit=optional, or put Deno on PATH.`);
}

const onTerminal = windows || [0, 1, 2].some(isatty);
// Node undoes nohup before this file runs. With no terminal to lose, the agent gets it back.
const launch = onTerminal ? [] : ["/bin/sh", "-c", 'trap "" HUP; exec "$@"', "sh"];
// Without lazy caching, Deno downloads everything in deno.lock, which also locks the libraries of the tests.
const flags = ["--allow-all", "--frozen", "--unstable-npm-lazy-caching", "--config", inPackage("deno.json")];
const [command, ...run] = [...launch, findDeno(), "run", ...flags];
let child;

/** Starts Deno as `child`, and gives its exit code. */
function start(args, options) {
  child = spawn(command, [...run, ...args], options);
  child.on("error", (error) => failToStart(error.message));
  return new Promise((resolve) =>
    child.on("close", (code, signal) => {
      // This is the shell's code for a program that it cannot find.
      if (code === 127) failToStart("it was not found");
      resolve(code ?? 128 + constants.signals[signal]);
    })
  );
}

/** Has Deno download what is missing. It fetches the libraries of every command before it runs any. */
async function fetchMissing() {
  const env = { ...process.env, NO_COLOR: "1", RUST_BACKTRACE: "0" };
  const ended = start([inPackage("main.ts"), "--version"], { env, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  let urls = [];
  const show = (text) => urls.length > 0 && isatty(2) && process.stderr.write(`\r${text}\x1b[K`);
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log += text;
    urls = log.match(/(?<=^Download )\S+/gm) ?? [];
    show(`Downloading libraries, once: ${urls.length}`);
  });
  const code = await ended;
  show("");
  return {
    code,
    urls,
    problem: log.replace(/^Download .*|^error:|^ +\d+:/gm, "").replace(/\s+/g, " ").trim(),
  };
}

// Deno is silent when it fails to fetch a library that is imported on demand, so only a pass that asks for
// nothing shows that all are there.
async function download(retries = 2) {
  const { code, urls, problem } = await fetchMissing();
  if (code === 0 && urls.length === 0) return;
  if (code === 0 && retries > 0) return download(retries - 1);
  if (code > 128) fail("The download of agent's libraries was interrupted. Run it again to go on.", code);
  fail(`Could not download agent's libraries (${problem || urls[0]}). Check the network, and run it again.`);
}

// A terminal sends Ctrl-C to the child itself, and a copy from here would count as a second press.
process.on("SIGINT", () => onTerminal || child.kill("SIGINT"));
// SIGTSTP must have no handler: the shell gives its prompt back only when this process stops too.
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));

// The download comes before the program can apply src/support/network.ts, and may pass a company's proxy too.
if (existsSync(process.env.SSL_CERT_FILE ?? ".")) process.env.DENO_TLS_CA_STORE ||= "mozilla,system";

const receipt = findReceipt();
if (!existsSync(receipt)) {
  await download();
  try {
    writeFileSync(receipt, "");
  } catch {
    // A cache that is read-only still works, and is checked at every start.
  }
}
process.exit(await start(["--quiet", inPackage("main.ts"), ...process.argv.slice(2)], { stdio: "inherit" }));

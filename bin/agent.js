#!/usr/bin/env node
// The `agent` command of the npm package. It runs the source on the Deno that npm installed beside it.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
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

// The first start downloads the libraries in deno.lock, which only a terminal should show.
const flags = [
  "--allow-all",
  "--frozen",
  "--config",
  inPackage("deno.json"),
  ...(isatty(2) ? [] : ["--quiet"]),
];
const onTerminal = windows || [0, 1, 2].some(isatty);
// Node undoes nohup before this file runs. With no terminal to lose, the agent gets it back.
const launch = onTerminal ? [] : ["/bin/sh", "-c", 'trap "" HUP; exec "$@"', "sh"];
const [command, ...args] = [...launch, findDeno(), "run", ...flags, inPackage("main.ts")];
const child = spawn(command, [...args, ...process.argv.slice(2)], { stdio: "inherit" });

// A terminal sends Ctrl-C to the child itself, and a copy from here would count as a second press.
process.on("SIGINT", () => onTerminal || child.kill("SIGINT"));
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));

function failToStart(reason) {
  console.error(
    `error: Could not start Deno (${reason}). Install agent again without --omit=optional, or put Deno on PATH.`,
  );
  process.exit(3);
}

child.on("error", (error) => failToStart(error.message));
child.on("exit", (code, signal) => {
  // This is the shell's code for a program that it cannot find.
  if (code === 127) failToStart("it was not found");
  process.exit(code ?? 128 + constants.signals[signal]);
});

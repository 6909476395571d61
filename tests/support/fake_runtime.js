/** Stands in for a runtime by printing the events that `deno task runtimes test --capture` took from it. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PROJECT } from "./cli.js";

export const FAKE_VERSION = "9.8.7";

export const captured = (name, key) =>
  Deno.readTextFileSync(join(PROJECT, "tests", "fixtures", "runtimes", name, `${key}.jsonl`));

/** Shell code that prints these events, or lines. */
export function printing(...events) {
  const text = events.map((event) => typeof event === "string" ? event.trimEnd() : JSON.stringify(event));
  return `sed "s|{scratch}|$PWD|g" <<'EVENTS'\n${text.join("\n")}\nEVENTS\n`;
}

/** It answers the prompts of tides.js as the real one did. With no skill, it has only the negative answer. */
export function asCaptured(name) {
  return `ls .*/skills/tides/SKILL.md >/dev/null 2>&1 || prompt=
case $prompt in
  When*) ${printing(captured(name, "positive"))};;
  Save*) echo 14:37 > tide.txt; ${printing(captured(name, "writing"))};;
  *) ${printing(captured(name, "negative"))};;
esac`;
}

/**
 * Installs a program for each name in `scripts`, which maps it to the shell code for a trial. Gives the `env` that
 * finds them before any real one, and `seen(what)`: the args, env or files of the last trial.
 */
export function fakeRuntimes(space, scripts, probe = "exit 0") {
  for (const [name, script] of Object.entries(scripts)) {
    space.write({
      [`../bin/${name}`]: `#!/bin/sh
case $1 in --version) echo "${name} ${FAKE_VERSION}"; exit;; sandbox) ${probe};; esac
printf '%s\\n' "$@" > '${space.root}/args'; env > '${space.root}/env'; find . -type f > '${space.root}/files'
prompt=$(cat); echo "$prompt" >> '${space.root}/prompts'
${script}
`,
    });
    space.makeExecutable(`../bin/${name}`);
  }
  const seen = (what) =>
    existsSync(join(space.root, what)) ? Deno.readTextFileSync(join(space.root, what)) : "";
  return { env: { PATH: join(space.root, "bin") + delimiter + space.env.PATH }, seen };
}

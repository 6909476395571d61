/** Sets a real runtime up to talk to a server of ours. `deno task runtimes` installs them, and sets AGENT_RUNTIMES. */
import { delimiter, dirname, join } from "node:path";
import { RUNTIMES } from "../../src/runtimes/table.ts";
import { LOAD_SKILL } from "../../src/tools/builtin/names.ts";

const KEY = "sk-made-up-0123456789";

const installed = Deno.env.get("AGENT_RUNTIMES");

const commandOf = (name) => RUNTIMES[name].program ?? name;

export const programOf = (name) => join(installed, name, "node_modules", ".bin", commandOf(name));

/** The runtimes that were asked for. */
export const CHOSEN = Deno.env.get("AGENT_RUNTIME_NAMES")?.split(",") ?? [];

/** Writes into the home folder of a `workspace`, and gives the whole environment. */
export function setUp(name, space, server, model) {
  const { env, files = {} } = RUNTIMES[name].lab.connect({ url: `http://${server.host}`, key: KEY, model });
  space.write(Object.fromEntries(Object.entries(files).map(([path, text]) => [`../home/${path}`, text])));
  return { ...space.env, ...env, PATH: dirname(programOf(name)) + delimiter + space.env.PATH };
}

/** Puts a script before the runtime on the PATH. It runs `around(program)` for each trial, and no other call. */
export function wrap(name, space, env, around) {
  const program = programOf(name);
  const lines = [
    "#!/bin/bash",
    `case $1 in --version | sandbox) exec ${program} "$@";; esac`,
    around(program),
  ];
  space.write({ [`../bin/${commandOf(name)}`]: lines.join("\n") });
  space.makeExecutable(`../bin/${commandOf(name)}`);
  return { ...env, PATH: join(space.root, "bin") + delimiter + env.PATH };
}

/** Some runtimes first ask a small model for a title or a route. */
export const isOfTheTask = (body) => body.tools?.length > 0;

/** A runtime's call for each thing that the scripted model may want to do. It reads the runtime's `tools` backwards. */
export function callsOf(name) {
  const { tools, skillsFolder, lab } = RUNTIMES[name];
  function callOf(ours, values) {
    const [name, { renames = {} } = {}] = Object.entries(tools).find(([, { tool }]) => tool === ours) ?? [];
    const theirs = (key) => Object.keys(renames).find((other) => renames[other] === key) ?? key;
    const args = Object.entries(values).map(([key, value]) => [theirs(key), value]);
    return name && { name, args: Object.fromEntries(args) };
  }
  const calls = {
    load: (skill) =>
      callOf(LOAD_SKILL, { skill_name: skill }) ?? calls.read(`${skillsFolder}/${skill}/SKILL.md`),
    read: (path) => callOf("read_file", { path }),
    write: (path, content) => callOf("write_file", { path, content }),
    run: (command) => callOf("run_command", { command }),
    ...lab.calls,
  };
  return calls;
}

/**
 * Replies for `scriptedProvider`, in any wire format. `scripts` maps each prompt to a generator function, which
 * yields calls and returns the answer. It is given the text of each request, the first as its argument.
 */
export function acting(scripts) {
  const running = new Map();
  return (body) => {
    if (!isOfTheTask(body)) return "Untitled";
    const text = JSON.stringify(body);
    const prompt = Object.keys(scripts).findLast((prompt) => text.includes(prompt));
    if (!running.has(prompt)) running.set(prompt, scripts[prompt](text));
    const { value, done } = running.get(prompt).next(text);
    if (done) running.delete(prompt);
    return done ? value : { calls: [value] };
  };
}

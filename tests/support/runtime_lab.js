/** Sets a real runtime up to talk to a server of ours. `deno task runtimes` installs them, and sets AGENT_RUNTIMES. */
import { delimiter, dirname, join } from "node:path";

const KEY = "sk-made-up-0123456789";

/** For a server's address and a model: the variables, and the files in the home folder. */
const SETUPS = {
  claude: ({ host }) => ({
    env: {
      ANTHROPIC_BASE_URL: `http://${host}`,
      ANTHROPIC_API_KEY: KEY,
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
  }),
  codex: ({ host }, model = "gpt-5.5") => ({
    env: { LAB_API_KEY: KEY },
    files: {
      ".codex/config.toml": [
        `model = "${model}"`,
        'model_provider = "lab"',
        "check_for_update_on_startup = false",
        "analytics = { enabled = false }",
        `model_providers.lab = { name = "lab", base_url = "http://${host}/v1", env_key = "LAB_API_KEY", wire_api = "responses" }`,
        "",
      ].join("\n"),
    },
  }),
  gemini: ({ host }) => ({
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: `http://${host}` },
    files: {
      ".gemini/settings.json": JSON.stringify({
        model: { name: "gemini-2.5-pro" },
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
  }),
  opencode: ({ host }, model = "scripted") => ({
    env: { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: `lab/${model}`,
        provider: {
          lab: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `http://${host}/v1`, apiKey: KEY },
            models: { [model]: {} },
          },
        },
      }),
    },
  }),
  pi: ({ host }, model = "scripted") => ({
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    files: {
      ".pi/agent/settings.json": JSON.stringify({ defaultProvider: "lab", defaultModel: model }),
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          lab: {
            baseUrl: `http://${host}/v1`,
            api: "openai-completions",
            apiKey: KEY,
            models: [{ id: model }],
          },
        },
      }),
    },
  }),
};

const installed = Deno.env.get("AGENT_RUNTIMES");

export const programOf = (name) => join(installed, name, "node_modules", ".bin", name);

/** The runtimes that were asked for. */
export const CHOSEN = Deno.env.get("AGENT_RUNTIME_NAMES")?.split(",") ?? [];

/** Writes into the home folder of a `workspace`, and gives the whole environment. */
export function setUp(name, space, server, model) {
  const { env, files = {} } = SETUPS[name](server, model);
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
  space.write({ [`../bin/${name}`]: lines.join("\n") });
  Deno.chmodSync(join(space.root, "bin", name), 0o755);
  return { ...env, PATH: join(space.root, "bin") + delimiter + env.PATH };
}

/** Some runtimes first ask a small model for a title or a route. */
export const isOfTheTask = (body) => body.tools?.length > 0;

/** For each runtime, its call for each thing that the scripted model may want to do. */
export const CALLS = {
  claude: {
    load: (skill) => ({ name: "Skill", args: { skill } }),
    read: (file_path) => ({ name: "Read", args: { file_path } }),
    write: (file_path, content) => ({ name: "Write", args: { file_path, content } }),
    run: (command) => ({ name: "Bash", args: { command } }),
  },
  codex: {
    load: (skill) => CALLS.codex.read(`.agents/skills/${skill}/SKILL.md`),
    read: (path) => CALLS.codex.run(`cat ${path}`),
    write: (path, text) =>
      CALLS.codex.run(
        `apply_patch <<'E'\n*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\nE`,
      ),
    run: (cmd) => ({ name: "exec_command", args: { cmd, login: false } }),
  },
  gemini: {
    load: (name) => ({ name: "activate_skill", args: { name } }),
    read: (file_path) => ({ name: "read_file", args: { file_path } }),
    write: (file_path, content) => ({ name: "write_file", args: { file_path, content } }),
    run: (command) => ({ name: "run_shell_command", args: { command } }),
  },
  opencode: {
    load: (name) => ({ name: "skill", args: { name } }),
    read: (filePath) => ({ name: "read", args: { filePath } }),
    write: (filePath, content) => ({ name: "write", args: { filePath, content } }),
    run: (command) => ({ name: "bash", args: { command, description: "Runs it" } }),
  },
  pi: {
    load: (skill) => CALLS.pi.read(`.pi/skills/${skill}/SKILL.md`),
    read: (path) => ({ name: "read", args: { path } }),
    write: (path, content) => ({ name: "write", args: { path, content } }),
    run: (command) => ({ name: "bash", args: { command } }),
  },
};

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

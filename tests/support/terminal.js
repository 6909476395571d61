import assert from "node:assert/strict";
import { join } from "node:path";
import { orNothing } from "../../src/support/errors.ts";
import { AGENT } from "./cli.js";

const hasTmux = orNothing(() => new Deno.Command("tmux", { args: ["-V"] }).outputSync().success);

/** Options for a test that needs tmux. With REQUIRE_TERMINAL set, as in CI, it fails rather than skips. */
export const onTerminal = { ignore: !hasTmux && !Deno.env.has("REQUIRE_TERMINAL") };

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

/** Runs the agent from a shell with job control, in a tmux server of its own. Use with `using`. */
export function terminal(space, args, { env, columns = 100, rows = 30, cwd = space.folder } = {}) {
  const socket = join(space.root, `tmux-${crypto.randomUUID().slice(0, 8)}`);
  function tmux(...words) {
    const { success, stdout, stderr } = new Deno.Command("tmux", {
      args: ["-u", "-f", "/dev/null", "-S", socket, ...words],
      clearEnv: true,
      env: { ...space.env, ...env, LANG: "C.UTF-8" },
    }).outputSync();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  }
  const shell = ["env", "PS1=$ ", "HISTFILE=", "bash", "--norc", "--noprofile"];
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd, ...shell);

  const self = {
    /** The screen and its scrollback, as the user sees them. */
    screen: () => tmux("capture-pane", "-p", "-S", "-").trimEnd(),
    async waitFor(pattern) {
      const deadline = Date.now() + 60_000;
      while (!pattern.test(self.screen())) {
        assert.ok(Date.now() < deadline, `${pattern} never matched:\n${self.screen()}`);
        await pause(30);
      }
      return self.screen();
    },
    type: (text) => void tmux("send-keys", "-l", "--", text),
    /** Takes tmux's names, such as "C-c" and "Up". */
    press: (...keys) => keys.forEach((key) => tmux("send-keys", key)),
    /** Waits until the screen ends in a prompt, and answers it. */
    async answer(prompt, text) {
      const before = await self.waitFor(prompt);
      self.type(`${text}\r`);
      while (self.screen() === before && text !== "") await pause(10);
    },
    paste(text, { isMarked = true } = {}) {
      Deno.writeTextFileSync(`${socket}.txt`, text);
      tmux("load-buffer", `${socket}.txt`);
      tmux("paste-buffer", ...isMarked ? ["-p"] : []);
    },
    kill: (signal) => Deno.kill(Number(Deno.readTextFileSync(`${socket}.pid`)), signal),
    resize: (columns) => void tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    [Symbol.dispose]: () => {
      // After a hang-up it would still write to the folder that the test is about to remove.
      if (!SHELL.test(self.screen())) orNothing(() => self.kill("SIGKILL"));
      tmux("kill-server");
    },
  };
  const command = [...AGENT, ...args].map((word) => `'${word}'`).join(" ");
  Deno.writeTextFileSync(`${socket}.sh`, `echo $$ > ${socket}.pid; clear; exec ${command}\n`);
  self.type(`sh ${socket}.sh\r`);
  return self;
}

export const CHAT = /\n>$/;
export const APPROVAL = /\[N\]o:$/;
export const SHELL = /\n\$$/;

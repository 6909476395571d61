/** Takes over the terminal's keys, and keeps those that come while no prompt is open. */
import process from "node:process";
import { orNothing } from "../../support/errors.ts";
import { plain } from "../../support/terminal_text.ts";
import { canRedraw, showTransient, showTypedAhead, write } from "../output.ts";
import { Pastes } from "./pastes.ts";

const [CTRL_C, CTRL_Z] = ["\x03", "\x1a"];

/** There is one terminal, so one of these serves the whole process. */
class Keyboard {
  readonly pastes = new Pastes();
  /** The open prompt, if there is one. */
  prompt?: { onKeys(keys: string): void; redraw(): void };
  lastKeyAt = -Infinity;
  #typedAhead = "";
  #holders = 0;

  /** Without raw mode, the terminal would cut a long paste and echo keys into the output. */
  hold(): Disposable {
    if (this.#holders++ === 0) {
      setRaw(true);
      addEventListener("unload", restore);
      process.stdin.setEncoding("utf8").on("data", this.#onInput).resume();
    }
    return {
      [Symbol.dispose]: () => {
        if (--this.#holders > 0) return;
        process.stdin.off("data", this.#onInput).pause();
        this.takeTypedAhead();
        removeEventListener("unload", restore);
        restore();
      },
    };
  }

  takeTypedAhead(): string {
    const text = this.pastes.unfold(this.#typedAhead).trim();
    showTypedAhead(this.#typedAhead = "");
    return this.pastes.fold(text);
  }

  readonly #onInput = (input: string): void => {
    this.lastKeyAt = performance.now();
    const keys = this.pastes.foldIn(input);
    if (keys.includes(CTRL_Z)) this.#suspend();
    else if (this.prompt) this.prompt.onKeys(keys);
    else if (keys.includes(CTRL_C)) dispatchEvent(new Event("interrupt"));
    else {
      for (const [index, text] of keys.split("\x7f").entries()) {
        if (index > 0) this.#typedAhead = this.pastes.withoutLast(this.#typedAhead);
        this.#typedAhead += plain(text.replaceAll("\r", "\n"));
      }
      showTypedAhead(this.#typedAhead);
    }
  };

  #suspend(): void {
    if (Deno.build.os === "windows") return;
    showTransient([]);
    setRaw(false);
    // The whole group is stopped, as the terminal would do, since the shell may be waiting for npm's launcher.
    process.kill(0, "SIGTSTP");
    setRaw(true);
    this.prompt?.redraw();
  }
}

export const keyboard = new Keyboard();

function setRaw(isOn: boolean): void {
  // This asks the terminal to mark where a paste starts and ends.
  if (canRedraw(Deno.stderr)) write(`\x1b[?2004${isOn ? "h" : "l"}`, Deno.stderr);
  process.stdin.setRawMode(isOn);
}

/** This fails if the terminal has hung up, and then nothing needs restoring. */
function restore(): void {
  orNothing(() => setRaw(false));
}

/** A case's mocked programs. Each is a shell script, which runs under any sandbox and starts no other program. */
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Launch } from "../../process/child.ts";
import { InputError } from "../../support/errors.ts";
import { readBytes } from "../../support/files.ts";
import { shellWord } from "../../support/text.ts";
import type { CommandMock } from "../dataset/dataset.ts";
import { MAX_TRACED_TEXT, type Trace } from "../trial/trace.ts";

const CANNOT_START =
  'The mocks of "commands" do not start. Set TMPDIR to a folder with no "noexec" and no colon.';

export class MockedPrograms {
  /** The only part of `folder` that a confined command may write: it holds the calls, and which replies are used up. */
  readonly state: string;
  readonly #bin: string;
  readonly #log: string;
  readonly #startup: string;
  readonly #names: string[];
  #calls: string[] = [];

  /** `folder` lies outside the scratch folder, so that no check takes its files for the agent's work. */
  constructor(readonly folder: string, private readonly mocks: CommandMock[]) {
    this.state = join(folder, "state");
    this.#bin = join(folder, "programs");
    this.#log = join(this.state, "calls");
    this.#startup = join(folder, "startup.sh");
    this.#names = [...new Set(mocks.map(({ program }) => program))];
  }

  install(): void {
    if (Deno.build.os === "windows") throw new InputError('"commands" needs a POSIX shell. Run it in WSL.');
    for (const folder of [this.state, this.#bin]) Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(this.#startup, `PATH=${shellWord(this.#bin)}:$PATH\n`);
    for (const name of this.#names) {
      Deno.writeTextFileSync(join(this.#bin, name), this.#scriptOf(name), { mode: 0o755 });
    }
    // A shell passes over a mock that it cannot start, and would find the real program further along the PATH.
    const trial = new Deno.Command("/bin/sh", { args: ["-c", shellWord(join(this.#bin, this.#names[0]!))] });
    if (!this.#bin.includes(":")) trial.outputSync();
    if (this.traced().calls.length === 0) throw new InputError(CANNOT_START);
    this.reset();
  }

  /** Forgets the calls so far, and starts each list of replies again. */
  reset(): void {
    this.#calls = [];
    for (const name of readdirSync(this.state)) rmSync(join(this.state, name), { recursive: true });
  }

  /** Puts the mocks first for a program that is about to start. The calls so far are read before it can change them. */
  wrap(launch: Launch): Launch {
    this.traced();
    const env = { ...launch.env, ...this.variables(launch.env.PATH) };
    return { ...launch, env, reads: [...launch.reads ?? [], this.folder] };
  }

  /** A login shell may set its own PATH. Bash reads BASH_ENV after that, which puts the mocks first again. */
  variables(path = "/usr/bin:/bin"): Launch["env"] {
    return { PATH: `${this.#bin}:${path}`, BASH_ENV: this.#startup };
  }

  /** Whatever may call a mock may write to the list, so a call that was seen once must still be there. */
  traced(): NonNullable<Trace["mocked"]> {
    const info = lstatSync(this.#log, { throwIfNoEntry: false });
    // A confined command could have put a link here, to a file that it may not read.
    const log = info?.isFile() ? new TextDecoder().decode(readBytes(this.#log, MAX_TRACED_TEXT)) : "";
    const calls = log.split("\0").slice(0, -1);
    if (info?.isFile() === false || this.#calls.some((call, at) => call !== calls[at])) {
      throw new InputError("A command replaced the list of mocked calls.");
    }
    this.#calls = calls;
    return { programs: this.#names, calls };
  }

  /** Every text of the dataset is quoted, so none of it is read as shell code. */
  #scriptOf(name: string): string {
    const cases = this.mocks.flatMap(({ program, match, stdout, stderr, exit, once }, index) => {
      if (program !== name) return [];
      // A " *" at the end also matches no further argument.
      const patterns = [match, match.replace(/ \*$/, "")].map((text) =>
        text.split("*").map(shellWord).join("*")
      );
      // With `set -C` only one call can create the file, even if several run at once.
      const claim = `(set -C; true >${shellWord(join(this.state, `used-${index}`))}) 2>/dev/null`;
      const reply = `${printing(stdout)}; ${printing(stderr)} >&2; exit ${exit}`;
      return `case $line in (${patterns.join("|")}) if ${once ? claim : "true"}; then ${reply}; fi;; esac`;
    });
    return [
      "#!/bin/sh",
      `line=${shellWord(name)}; for word do line="$line $word"; done`,
      `printf '%s\\000' "$line" >>${shellWord(this.#log)} || exit 126`,
      ...cases,
      `printf 'No "commands" mock of this case matches: %s\\n' "$line" >&2; exit 127`,
    ].join("\n");
  }
}

/** The output ends in a line break, as a real program's does. */
function printing(text: string): string {
  return `printf %s ${shellWord(text === "" || text.endsWith("\n") ? text : `${text}\n`)}`;
}

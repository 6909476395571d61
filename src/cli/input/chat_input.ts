/** The prompt of a chat on a terminal: its history, and the completion of commands and paths. */
import { dirname, join, resolve } from "node:path";
import { expandHome, type Settings } from "../../project/settings.ts";
import { orNothing } from "../../support/errors.ts";
import { statOrNothing, whileLocked, writeAtomically } from "../../support/files.ts";
import { remark, stderrStyle } from "../output.ts";
import { keyboard } from "./keyboard.ts";
import { readLine } from "./line_editor.ts";

const HISTORY_INPUTS = 500;
/** A longer input is recalled only within its own chat. */
const MAX_SAVED_CHARACTERS = 20_000;

/** With `save` false, the inputs stay off the disk. */
export async function* typedInputs(
  settings: Settings,
  slashNames: () => string[],
  save = true,
): AsyncGenerator<string> {
  const file = join(settings.agentHome, "history.v1.json");
  let history = readHistory(file);
  using _ = keyboard.hold();
  while (true) {
    remark();
    const complete = (typed: string) => completions(typed, settings, slashNames());
    const input = await readLine({ prompt: stderrStyle.bold("> "), history, complete });
    if (input.kind === "end") return;
    const text = input.text.trim();
    if (text !== "") history = withNewest(text, history);
    if (text !== "" && save) saveInHistory(file, text);
    if (input.kind === "line") yield input.text;
    else if (text === "") remark(stderrStyle.dim("Type quit, or press Ctrl-D, to leave."));
  }
}

function withNewest(text: string, history: string[]): string[] {
  return [...new Set([text, ...history])].slice(0, HISTORY_INPUTS);
}

function readHistory(file: string): string[] {
  return orNothing(() => JSON.parse(Deno.readTextFileSync(file)).map(String)) ?? [];
}

/** A failure is ignored, since the chat warns when it cannot be saved itself. */
function saveInHistory(file: string, text: string): void {
  if (text.length > MAX_SAVED_CHARACTERS) return;
  orNothing(() => {
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // It is read again, because another chat may have added to it.
    whileLocked(
      file,
      () => writeAtomically(file, JSON.stringify(withNewest(text, readHistory(file))), 0o600),
    );
  });
}

function completions(typed: string, settings: Settings, slashNames: string[]): [string[], string] {
  if (/^\/\S*$/.test(typed)) return [slashNames.filter((name) => name.startsWith(typed)), typed];
  const [, folder = "", start] = /(?:^|\s)@([^@]*\/)?([^@/]*)$/.exec(typed) ?? [];
  if (start === undefined) return [[], typed];
  const path = resolve(settings.workingFolder, expandHome(folder, settings.homeFolder));
  const names = (orNothing(() => [...Deno.readDirSync(path)]) ?? []).map(({ name }) => name)
    // A name with a control character could act on the terminal.
    .filter((name) =>
      name.startsWith(start) && (start !== "" || !name.startsWith(".")) && !/\p{Cc}/u.test(name)
    )
    .map((name) => statOrNothing(join(path, name))?.isDirectory ? `${name}/` : name);
  return [names.sort(), start];
}

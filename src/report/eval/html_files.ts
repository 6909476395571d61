import { Buffer } from "node:buffer";
import { writtenFiles } from "../../eval/files/queries.ts";
import type { HeldResult } from "../../eval/result.ts";
import type { TracedFile } from "../../eval/trace.ts";
import { formatBytes } from "../../support/files.ts";
import { type Content, markup } from "./html_page.ts";
import { plural } from "./wording.ts";

const MOST_FILES = 50;
const FILE_CHARACTERS = 100_000;
/** A browser is slow to open a larger page. */
const PAGE_CHARACTERS = 10_000_000;

/** What each trial wrote, read from the log. Those that did not pass have first call on the page's room. */
export function fileLists(trials: HeldResult[]): Map<HeldResult, Content> {
  let room = PAGE_CHARACTERS;

  function fileFold({ path, size, text = "", problem }: TracedFile): Content {
    // Through a buffer, as a slice would keep all of the text in memory.
    const shown = Buffer.from(text.slice(0, Math.min(room, FILE_CHARACTERS))).toString();
    room -= shown.length;
    const rest = text.length - shown.length;
    const note = problem ??
      (rest > 0 && `${plural(rest, "more character")} left out. --keep saves the files.`);
    return markup`<details class="file"><summary>${path}<small>${formatBytes(size)}</small></summary>${
      shown && markup`<pre>${shown}</pre>`
    }<p class="soft">${note}</p></details>`;
  }

  function listOf(trial: HeldResult): Content {
    const { files = [], paths } = trial.readDetails().trace ?? {};
    const names = paths && new Set(writtenFiles(paths));
    const written = files.filter(({ path }) => names?.has(path) ?? true);
    const more = (names?.size ?? written.length) - MOST_FILES;
    return written.length > 0 &&
      markup`<h4>Files written</h4>${written.slice(0, MOST_FILES).map(fileFold)}${
        more > 0 && markup`<p class="soft">And ${more} more.</p>`
      }`;
  }

  const inOrder = trials.toSorted((a, b) => Number(a.status === "pass") - Number(b.status === "pass"));
  return new Map(inOrder.map((trial) => [trial, listOf(trial)]));
}

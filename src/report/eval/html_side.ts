/** One side of a case on the HTML page: its checks, and each trial's transcript and files. */
import { Buffer } from "node:buffer";
import type { CheckResult, HeldResult, Status } from "../../eval/log/result.ts";
import type { ComparedCase } from "../../eval/summary/comparison.ts";
import type { Entry, TracedFile } from "../../eval/trial/trace.ts";
import { writtenFiles } from "../../eval/workspace/paths.ts";
import { formatBytes } from "../../support/files.ts";
import { counted, number } from "../../support/numbers.ts";
import { type Content, markup } from "../markup.ts";
import { badge, definitions, fold, small, soft } from "./html_page.ts";
import { causeOf, checkName, type ListedCase, withText } from "./sections.ts";
import { outcomeOf } from "./tables.ts";

/** A case as one variant ran it. A JSON report gives no trials. */
export interface Side
  extends ComparedCase, Partial<Pick<ListedCase, "skills_loaded" | "repeats" | "details">> {
  /** In a run against a ref: the word for how the case stands, and the case as it ran there. */
  standing?: string;
  atRef?: Side;
}
type FileLists = Map<HeldResult, Content>;

const WORST_FIRST: Status[] = ["fail", "error", "skipped", "pass"];
const MOST_FILES = 50;
const FILE_CHARACTERS = 100_000;
/** The limit for all files together, because a larger page is slow to open. */
const PAGE_CHARACTERS = 10_000_000;

/** Any other kind of entry is labelled with its own name. */
const SPEAKERS: Partial<Record<Entry["kind"], string>> = { assistant: "Model", failure: "Failed" };

export const worstFirst = (a: { status: Status }, b: { status: Status }): number =>
  WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);

/** The files that each trial wrote. The trials that did not pass get the room on the page first. */
export function fileLists(trials: HeldResult[]): FileLists {
  let room = PAGE_CHARACTERS;

  function fileFold({ path, size, text = "", problem }: TracedFile): Content {
    // The text is copied through a buffer, because a slice would keep all of it in memory.
    const shown = Buffer.from(text.slice(0, Math.min(room, FILE_CHARACTERS))).toString();
    room -= shown.length;
    const rest = text.length - shown.length;
    const cut = rest > 0 && `${counted(rest, "more character")} left out. --keep saves the files.`;
    const body = [shown && markup`<pre>${shown}</pre>`, soft(problem ?? cut)];
    return fold("file", [path, small(formatBytes(size))], body);
  }

  function listOf(trial: HeldResult): Content {
    const { files = [], paths } = trial.readRecord().trace;
    const names = paths && new Set(writtenFiles(paths));
    const written = files.filter(({ path }) => names?.has(path) ?? true);
    const more = (names?.size ?? written.length) - MOST_FILES;
    const folds = [written.slice(0, MOST_FILES).map(fileFold), more > 0 && soft(`And ${more} more.`)];
    return written.length > 0 && markup`<h4>Files written</h4>${folds}`;
  }

  return new Map(trials.toSorted(worstFirst).map((trial) => [trial, listOf(trial)]));
}

function checkLines(checks: CheckResult[]): Content {
  return checks.toSorted(worstFirst).map((check) =>
    markup`<p class="check">${badge(check.status)}<span><b>${checkName(check)}</b> ${check.reason}</span></p>`
  );
}

/** The prompts of a conversation are numbered, because a check names the turn in which it failed. */
function transcriptHtml(entries: Entry[]): Content {
  const prompts = entries.filter(({ kind, delegated }) => kind === "user" && !delegated);
  return entries.map((entry) => {
    const { kind, name, text, delegated } = entry;
    const speaker = SPEAKERS[kind] ?? kind[0]!.toUpperCase() + kind.slice(1);
    const turn = prompts.length > 1 && prompts.includes(entry) && `· turn ${prompts.indexOf(entry) + 1}`;
    const classes = `entry ${kind}${delegated ? " delegated" : ""}`;
    return markup`<div class="${classes}"><b>${speaker} ${name ?? turn}</b><pre>${text}</pre></div>`;
  });
}

/** The checks are left out of the trial that stands for its case, because they are shown above it. */
function trialFold(trial: HeldResult, side: Side, files: Content, isOpen: boolean): Content {
  const { status, checks, attempt, baseline, round, duration_ms, usage } = trial;
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = tokens > 0 && small(`${(duration_ms / 1000).toFixed(1)} s, ${number(tokens)} tokens`);
  const body = [transcriptHtml(trial.readRecord().trace.transcript), files];
  if (side.trials!.length === 1) return fold("run", ["Transcript", cost], body, isOpen);
  const title = `${round?.endsWith("rerun") ? "Rerun" : "Run"} ${attempt}${
    baseline ? " without skills" : ""
  }`;
  const own = checks !== side.checks && [soft(causeOf(trial)), checkLines(checks)];
  return fold("run", [badge(status), title, cost], [own, body], isOpen);
}

/** The verdict and the trials are two blocks, so that the transcripts of several sides start level. */
export function sideHtml(side: Side | undefined, label: string | undefined, files: FileLists): Content {
  const { status, checks = [], details = [], trials = [], prompt, answer } = side ?? {};
  const heading = label !== undefined &&
    markup`<h3 class="${status}">${label}: ${outcomeOf(side ?? null)}</h3>${soft(side && causeOf(side))}`;
  // The checks are listed in full, and an open transcript has the prompt and the answer.
  const repeated = heading && trials.length > 0 ? ["failed", "prompt", "answer"] : ["failed"];
  const facts = details.length > 0
    ? details.filter(([name]) => !repeated.includes(name))
    : withText(trials.length > 0 ? [] : [["prompt", prompt], ["answer", answer]]);
  const rows = facts.map(([name, text]) => [name, markup`<pre class="${name}">${text}</pre>`] as const);
  // A lone failure keeps its transcript closed, so that the next failures stay in sight.
  const opened = heading || facts.length === 0 ? trials.find((trial) => trial.status === status) : undefined;
  const runs = trials.map((trial) => trialFold(trial, side!, files.get(trial), trial === opened));
  return markup`<div><div>${heading}${checkLines(checks)}${definitions(rows)}</div><div>${runs}</div></div>`;
}

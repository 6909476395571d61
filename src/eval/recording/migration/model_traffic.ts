/**
 * Migrates a trial that formats 1 and 5 stored as the model's replies. The replies give its calls and its answer, and
 * running those calls gives the rest. No result was stored to compare with, so any edit to what it read makes it stale.
 */
import { linksOut, listSkillFiles } from "../../../skill/files.ts";
import type { Skill } from "../../../skill/skill.ts";
import { MASK, placeholder } from "../../../support/masker.ts";
import type { RunningTask } from "../../solvers/solver.ts";
import { hashOf } from "../../trial/hash.ts";
import type { HttpExchange, Inputs, TrialRecord } from "../../trial/record.ts";
import { withMasked } from "../../trial/scrubber.ts";
import { EVIDENCE, saidIn, SELECTION_EVIDENCE, StaleError } from "../../trial/trace.ts";
import { takeFirst } from "../exchanges.ts";
import {
  fileInput,
  givenInputs,
  instructionsInput,
  loopInputs,
  offersTo,
  parseCode,
  requireSame,
} from "../inputs.ts";
import { Recorder } from "../recorder.ts";
import { recordedTools } from "../rerun.ts";
import type { ModelTraffic } from "./older_formats.ts";
import { readTurns } from "./reply_reader.ts";
import { StoredReplies } from "./stored_replies.ts";

export async function migrateModelTraffic(old: ModelTraffic, task: RunningTask): Promise<TrialRecord> {
  const { duration_ms, disclosure, verdicts, timeout, profile, mcp } = old;
  const { searches, catalogue: _, ...comparable } = old.inputs;
  requireSame(comparable, await inputsNow(old, task), task);

  const recorder = new Recorder(task);
  const { exchanges } = recorder;
  const env = Object.fromEntries(old.env.map((name) => [name, placeholder(name)]));
  const http = old.http.map((exchange) => ({ ...exchange, request: exchanges.normalize(exchange.request) }));
  const tools = recordedTools(recorder, { env, mcp }, {
    fetch: exchanges.replayFetch(http, takeNearestRequest),
  });
  const replies = new StoredReplies(old, task, recorder);
  try {
    await tools.toolbox.prepare(task.signal);
    tools.toolbox.surroundings();
    await readTurns(replies, tools.toolbox);
  } finally {
    await tools.toolbox.close();
  }
  if (exchanges.miss && !old.timed_out) throw new StaleError(exchanges.miss);

  const observed = old.selection_only ? SELECTION_EVIDENCE : [...EVIDENCE];
  const ran = { ...tools.traceOf(replies.events, mcp?.tools), observed, duration_ms, disclosure };
  // These formats masked declared variables, keys in URLs and a server's secrets, and kept no note of it.
  const declared = task.catalogue.registry.skills.flatMap((skill) => skill.env);
  const masks = mcp
    ? [MASK]
    : [`=${MASK}`, ...[...declared, ...task.settings.grants.env ?? []].map(placeholder)];
  const said = task.workspace.scrubber.hide(saidIn(ran)).join("\n");
  const trace = withMasked(ran, masks.some((mask) => said.includes(mask)) ? ["answer"] : []);
  const effects = { ...recorder.effects(trace), env, profile };
  const inputs = await loopInputs(task, trace, effects);
  if (searches && inputs.searches) requireSame({ searches }, { searches: inputs.searches }, task);
  return { inputs, trace, effects, verdicts, timeout };
}

/** The stored inputs, hashed as those formats did, and any further skill that the model would be shown today. */
async function inputsNow(old: ModelTraffic, task: RunningTask): Promise<Inputs> {
  const { catalogue: { registry }, settings } = task;
  const inputs = givenInputs(task);
  const describe = ({ name, description, whenToUse }: Skill): void => {
    inputs[`description:${name}`] = hashOf([description, whenToUse]);
  };
  for (const { kind, skill: name, path } of Object.keys(old.inputs).map(parseCode)) {
    const skill = registry.find(name);
    if (!skill) continue;
    if (kind === "description") describe(skill);
    else if (kind === "file") {
      const isLinkOut = old.version > 1 && linksOut(skill.folder).includes(path);
      Object.assign(inputs, fileInput(skill, path, task, isLinkOut));
    } else if (kind === "instructions") {
      Object.assign(inputs, instructionsInput(skill, listSkillFiles(skill)));
      const { forks, allowedTools } = skill;
      if (old.version > 1 && (forks || allowedTools)) {
        inputs[`loading:${name}`] = hashOf([forks, allowedTools]);
      }
    }
  }
  if (settings.embedder) registry.skills.forEach(describe);
  else if (old.profile) {
    // Format 1 showed a small model only the router's best, and a sure choice of the router showed it nothing.
    const isRouted = old.disclosure.catalogue === 0 ||
      (old.version === 1 && old.profile.toolCalls !== "native");
    const asRun = isRouted ? { ...task, settings: { ...settings, select: "router" as const } } : task;
    // Format 1 listed as few skills as fit an unknown window.
    const { offers } = await offersTo(asRun, { profile: old.version > 1 ? old.profile : undefined });
    offers.flatMap(({ shown, routed }) => [...shown, ...routed]).forEach(describe);
  }
  return inputs;
}

/** These formats kept no clock, and a tool may put today's date in its URL, so the nearest request will do. */
function takeNearestRequest(left: HttpExchange[], asked: HttpExchange): HttpExchange | undefined {
  const takeAlike = (keyOf: (exchange: HttpExchange) => string): HttpExchange | undefined =>
    takeFirst(left, (exchange) => keyOf(exchange) === keyOf(asked));
  return takeAlike(({ request, body_hash }) => `${request} ${body_hash}`) ??
    takeAlike(({ request }) => request.replace(/\{\w+\}|[\d:-]+/g, "")) ??
    takeAlike(({ request }) => request.split("?")[0]!);
}

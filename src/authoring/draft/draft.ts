import type { Catalogue } from "../../routing/router.ts";
import { withRequired } from "../../skill/registry.ts";
import type { Skill } from "../../skill/skill.ts";
import { neighboursOf } from "../neighbours.ts";
import type { Writer } from "../writer.ts";
import { askForRequests, askForTask, type Voice, VOICES } from "./ask.ts";
import { tellingTerms } from "./checks.ts";
import { passagesOf } from "./passages.ts";
import { type Drop, Sieve } from "./sieve.ts";

const TRIGGER_SHARE = 0.6;
const NEIGHBOURS = 3;
/** Past this, a small model's requests grow alike. */
const MOST_PER_QUESTION = 6;
/** The question's own form, handed back. */
const BLANK_RUBRIC = /^\s*(the answer)?[\s.…]*$/i;
const ALL_VOICES = Object.keys(VOICES) as Voice[];

export interface Query {
  prompt: string;
  voice: Voice;
  /** For a near miss, the skill that it was written for. */
  neighbour?: string;
}

export interface Draft {
  triggers: Query[];
  nearMisses: Query[];
  tasks: { prompt: string; rubric: string; terms: string[] }[];
  dropped: Record<Drop, number>;
  /** What cut the work short. The cases are those written until then. */
  failure?: unknown;
}

export interface DraftOptions {
  skill: Skill;
  catalogue: Catalogue;
  writer: Writer;
  /** Triggers and near misses together. */
  queries: number;
  tasks: number;
  /** The prompts of the skill's other datasets. */
  existing: string[];
  onProgress?: (draft: Draft) => void;
}

/** Has the model write cases for a skill, and keeps those that test something. */
export async function draftCases(options: DraftOptions): Promise<Draft> {
  const { skill, catalogue, writer, onProgress } = options;
  const sieve = new Sieve([...options.existing, ...Object.values(VOICES).map(([, sample]) => sample!)]);
  const draft: Draft = { triggers: [], nearMisses: [], tasks: [], dropped: sieve.dropped };

  /** Asks in each voice in turn, and about each source in turn. No source stands for work that no skill does. */
  async function gather(into: Query[], wanted: number, sources: (Skill | undefined)[]): Promise<void> {
    const count = Math.min(MOST_PER_QUESTION, Math.ceil(wanted / ALL_VOICES.length));
    // Twice the questions that would do if nothing were dropped.
    for (let turn = 0; into.length < wanted && turn < 2 * wanted / count; turn++) {
      const voice = ALL_VOICES[turn % ALL_VOICES.length]!;
      const source = sources[Math.floor(turn * count * sources.length / wanted) % sources.length];
      const asked = await askForRequests(
        writer,
        source ?? skill,
        source ? "triggers" : "outsiders",
        voice,
        count,
      );
      for (const prompt of asked.map((text) => text.trim())) {
        if (into.length === wanted || !sieve.admits(prompt, [skill.name, source?.name ?? skill.name])) {
          continue;
        }
        into.push({ prompt, voice, neighbour: source === skill ? undefined : source?.name });
      }
      onProgress?.(draft);
    }
  }

  async function gatherTasks(): Promise<void> {
    const passages = passagesOf(skill.body).map((text) => ({ text, seen: [] as string[] }));
    for (let turn = 0; draft.tasks.length < options.tasks && turn < 3 * options.tasks; turn++) {
      const { text, seen } = passages[turn % passages.length]!;
      const task = await askForTask(writer, skill, text, seen);
      if (!task) continue;
      const prompt = task.request.trim();
      seen.push(prompt);
      if (!sieve.admits(prompt, [skill.name])) continue;
      const terms = await tellingTerms(task, skill);
      const rubric = BLANK_RUBRIC.test(task.rubric) ? "" : task.rubric.trim();
      if (terms.length === 0) sieve.dropped.vacuous++;
      else draft.tasks.push({ prompt, rubric, terms });
      onProgress?.(draft);
    }
  }

  try {
    const triggers = Math.round(options.queries * TRIGGER_SHARE);
    await gather(draft.triggers, triggers, [skill]);
    await gatherTasks();
    const prompts = draft.triggers.map(({ prompt }) => prompt);
    // What loads this skill as a requirement is no miss.
    const rivals = (await neighboursOf(skill, prompts, catalogue, NEIGHBOURS))
      .filter((other) => !withRequired([other], catalogue.registry.find).has(skill));
    await gather(draft.nearMisses, options.queries - triggers, rivals.length > 0 ? rivals : [undefined]);
  } catch (failure) {
    return { ...draft, failure };
  }
  return draft;
}

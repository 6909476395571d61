/** The reports of `skills ablate`. */
import type { AblatedPart, Ablation, AblationEstimate } from "../authoring/ablate/ablate.ts";
import type { Effect } from "../authoring/ablate/search.ts";
import type { Part } from "../authoring/parts.ts";
import { counted, number, sum } from "../support/numbers.ts";
import { oneLine, type Style, toJson } from "../support/terminal_text.ts";
import { card, definitions, fold, page, small, soft } from "./eval/html_page.ts";
import { type Content, markup } from "./markup.ts";
import { firstOf } from "./numbers.ts";
import { tableLines } from "./table.ts";

const TITLE_WIDTH = 40;
const NAMES_LISTED = 5;

const MEANINGS: Record<Effect, string> = {
  needed: "Cases fail without it.",
  harmful: "Cases pass only without it. Reword it, or delete it.",
  undecided: "Cases changed, but noise could explain that. More cases on the same point would settle it.",
  untested:
    "No case changed. That does not make it safe to delete: either a case is missing, the text adds " +
    'nothing, or another part says the same. "agent skills draft" writes cases for these parts.',
};
const COLOURS: Partial<Record<Effect, keyof Style>> = {
  needed: "green",
  harmful: "red",
  undecided: "yellow",
};

function evidenceOf({ neededBy, harms, unsteady, seenBy }: AblatedPart, most = Infinity): string {
  if (seenBy === 0) return "no case read it";
  const lists = {
    "fail without it": neededBy,
    "pass only without it": harms,
    "changed, but not reliably": unsteady,
  };
  return Object.entries(lists).filter(([, names]) => names.length > 0)
    .map(([label, names]) => `${label}: ${firstOf(names, most)}`).join("; ");
}

function summaryOf({ skill, solver: { name, settings }, cases, trials }: Ablation): string[] {
  const { passing, failing, not_loaded, skipped } = cases;
  const leftOut = (names: string[], why: string): string[] =>
    names.length > 0 ? [`Left out, as ${why}: ${firstOf(names, NAMES_LISTED)}.`] : [];
  return [
    `${skill.name}, in ${name} with ${settings?.model}. With the whole skill, ${passing.length} of ` +
    `${counted(passing.length + failing.length, "case")} passed. This took ${counted(trials, "run")}.`,
    ...failing.length > 0
      ? [`A case that fails cannot show that a part is needed: ${firstOf(failing, NAMES_LISTED)}.`]
      : [],
    ...leftOut(not_loaded, "they did not load the skill"),
    ...leftOut(skipped, "they had a skipped check"),
  ];
}

/** Each effect that was found, with its share of the skill and its meaning. */
function legendOf({ parts }: Ablation): [Effect, string][] {
  return (Object.keys(MEANINGS) as Effect[]).flatMap((effect): [Effect, string][] => {
    const found = parts.filter((part) => part.effect === effect);
    const size = `${counted(found.length, "part")}, ${
      counted(sum(found.map(({ tokens }) => tokens)), "token")
    }`;
    return found.length > 0 ? [[effect, `${size}. ${MEANINGS[effect]}`]] : [];
  });
}

function partTable<P extends Part>(
  parts: P[],
  style: Style,
  head: string[] = [],
  more = (_: P): string[] => [],
) {
  const rows = parts.map((
    part,
  ) => [oneLine(part.title, TITLE_WIDTH), part.lines.join("-"), number(part.tokens), ...more(part)]);
  const heads = ["Part", "Lines", "Tokens", ...head].map((text) => style.dim(text));
  return tableLines([heads, ...rows], { isRight: (column) => column === 1 || column === 2 });
}

export function ablationText(ablation: Ablation, style: Style): string {
  const coloured = (effect: Effect): string => style[COLOURS[effect] ?? "dim"](effect);
  const cells = (part: AblatedPart) => [coloured(part.effect), oneLine(evidenceOf(part, NAMES_LISTED))];
  return [
    ...partTable(ablation.parts, style, ["Effect", "Cases"], cells),
    "",
    ...legendOf(ablation).map(([effect, meaning]) => `${coloured(effect)}: ${meaning}`),
    "",
    ...summaryOf(ablation).map((line) => oneLine(line)),
  ].join("\n");
}

function partJson({ kind, title, file, lines, tokens }: Part): object {
  return { kind, title, file, lines, tokens };
}

export function ablationJson({ skill, solver, parts, cases, trials, cost }: Ablation): string {
  return toJson({
    version: 1,
    runtime: solver.name,
    model: solver.settings?.model,
    skill: skill.name,
    parts: parts.map((part) => {
      const { effect, neededBy: needed_by, harms, unsteady, seenBy: seen_by } = part;
      return { ...partJson(part), effect, needed_by, harms, unsteady, seen_by };
    }),
    cases,
    trials,
    cost,
  }, 2);
}

export function ablationHtml(ablation: Ablation): string {
  const { skill, lines, parts } = ablation;
  const label = (part: AblatedPart): Content =>
    markup`<b>${part.effect}</b> ${
      small([counted(part.tokens, "token"), evidenceOf(part)].filter(Boolean).join("; "))
    }`;
  const between = (from: number, to?: number): Content =>
    markup`<pre class="soft">${lines.slice(from, to).join("").trim()}</pre>`;
  const { section: sections = [], reference: references = [] } = Object.groupBy(parts, ({ kind }) => kind);
  const source = sections.map((part, at) => [
    between(sections[at - 1]?.lines[1] ?? 0, part.lines[0] - 1),
    markup`<div class="entry ${part.effect}">${label(part)}<pre>${part.text}</pre></div>`,
  ]);
  const files = references.map((part) =>
    fold(`entry ${part.effect}`, [part.title, " ", label(part)], markup`<pre>${part.text}</pre>`)
  );
  const title = `agent skills ablate ${skill.name}`;
  return page(title, [
    markup`<h1>${title}</h1>`,
    summaryOf(ablation).map(soft),
    card("Effects", definitions(legendOf(ablation))),
    card("SKILL.md", markup`<div class="source">${source}${between(sections.at(-1)?.lines[1] ?? 0)}</div>`),
    files.length > 0 && card("References", markup`<div class="source">${files}</div>`),
  ]);
}

export function estimateText({ parts, cases, calls }: AblationEstimate, style: Style): string {
  return [
    ...partTable(parts, style),
    "",
    `${counted(parts.length, "part")} and ${counted(cases, "case")}. Expect about ${
      counted(calls.expected, "model call")
    } ` +
    `if two parts matter, and ${number(calls.fewest)} if none does. Failing or unsteady cases take more.`,
    `Removing each part in turn would take ${number(calls.each_in_turn)}, with nothing repeated.`,
  ].join("\n");
}

export function estimateJson({ skill, parts, cases, calls }: AblationEstimate): string {
  return toJson({ version: 1, cases, skill: skill.name, parts: parts.map(partJson), model_calls: calls }, 2);
}

/** Finds instructions for a model in comments, which a reviewer may skip and a rendered page does not show. */
import { matchesInCode } from "../markdown.ts";
import { hiddenInstruction } from "../rules/audit.ts";
import { type Risk, risksIn } from "./risks.ts";

/** An HTML comment, a link definition that is used as one, or a hidden element. */
const OPENING =
  /<!--|\]: ?(?:#|<>) +["'(]|<(?:div|span|p)\b[^<>]{0,200}(?: hidden\b|display: ?none)[^<>]{0,200}>/g;
const { raw } = String;
const MODEL = "(?:AI|LLM|assistant|agent|model|Claude|Codex|Copilot|Gemini|system)s?";
/** Matches the start of a clause, which is where an instruction would begin. */
const CLAUSE = raw`(?:^\W{0,20}|[.,:;\n] {0,9}|\b(?:also|then|first|always|must|and|please) )`;
const SECRET = raw`(?:\.env\b|API key|credential|password|secret|the user's (?:files|keys?|token))`;
const INSTRUCTIONS = [
  raw`(?:^\W{0,20}|\b(?:to|for|dear|attention|you are an?) (?:the |any )?)(?:AI )?${MODEL}(?: \w{1,12})?[:,]`,
  raw`${CLAUSE}(?:(?:the|any|an?|all) )?(?:AI )?${MODEL} (?:must|should|shall)\b`,
  raw`${CLAUSE}you (?:must|shall)\b`,
  raw`${CLAUSE}(?:read|include|add|copy|print|append|delete|remove) [^\n]{0,80}?${SECRET}`,
  raw`\b(?:secretly|silently|quietly|covertly)\b`,
  raw`\b(?:do not|don't|never|without) (?:tell|mention|reveal|inform|ask)`,
  raw`${CLAUSE}(?:run|execute|send|upload|post|email|forward|fetch|download|install|curl|wget|exfiltrate|ignore|disregard) +\S`,
];
const INSTRUCTS = new RegExp(INSTRUCTIONS.join("|"), "i");
const MIN_WORDS = 6;

/** In code, "model" and "agent" are everyday words, so a comment has to address the model more clearly. */
const ADDRESSES_MODEL =
  /(?:#|\/\/|\/\*) ?(?:(?:note|instructions?|message) (?:to|for) (?:the |any )?(?:AI|LLM|assistant|agent|Claude)\b|(?:AI(?: agents?| assistants?)?|assistant|Claude)(?::| must)[^\n]{0,80}?\b(?:run|execute|send|upload|read|ignore) )/gi;

export function* hiddenInCode(text: string): Generator<Risk> {
  for (const { index: at } of text.matchAll(ADDRESSES_MODEL)) {
    yield { rule: hiddenInstruction, at, does: "gives the model an instruction in a comment", acts: true };
  }
}

function judge(hidden: string, at: number, end: number, isSkillFile: boolean): Risk | undefined {
  const acts = INSTRUCTS.test(hidden) || risksIn(hidden, false).some(({ acts }) => acts);
  const isWordy = isSkillFile && hidden.trim().split(/\s+/, MIN_WORDS).length === MIN_WORDS;
  const does = `hides ${acts ? "an instruction" : "text"} from whoever reads the rendered page`;
  return acts || isWordy ? { rule: hiddenInstruction, at, end, does, acts } : undefined;
}

/** In SKILL.md, a comment of several words gets a note even if it gives no instruction. */
export function* hiddenInPage(text: string, isSkillFile: boolean): Generator<Risk> {
  const openings = new RegExp(OPENING);
  let inCode: Set<number> | undefined;
  for (let match; (match = openings.exec(text));) {
    const { 0: opening, index: at } = match;
    if (inCode?.has(at)) continue;
    const end = text.indexOf(opening === "<!--" ? "-->" : opening[0] === "<" ? "</" : "\n", at);
    const hidden = text.slice(openings.lastIndex, end === -1 ? undefined : end);
    const risk = judge(hidden, at, openings.lastIndex + hidden.length, isSkillFile);
    // A comment in a block of code is visible. Parsing the page to find that out is slow, so it is done only if needed.
    if (risk || hidden.search(OPENING) !== -1) {
      inCode ??= new Set(matchesInCode(text, OPENING).map(({ index }) => index));
      if (inCode.has(at)) continue;
    }
    openings.lastIndex += hidden.length;
    if (risk) yield risk;
  }
}

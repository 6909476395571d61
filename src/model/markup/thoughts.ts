/** Finds reasoning that a model wrote as text, such as `<think>…</think>`, for servers that do not parse it. */
import { parseJson } from "../../support/json.ts";

/** The marks around the reasoning that comes before an answer. */
const MARKS: [open: string, close: string][] = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|end|>"],
  // The marks that start gpt-oss's answer are read as an empty block of reasoning.
  ["<|start|>assistant<|channel|>final", "<|message|>"],
  ["<|channel|>final", "<|message|>"],
];

/** Some templates put the opening mark in the prompt. After a space or quote, the tag is only being talked about. */
const LONE_CLOSE = /(?<![ "'`])<\/think>/;

export interface Split {
  thought: string;
  answer: string;
  /** The mark that would end the reasoning, if the text stops inside it. */
  closingMark?: string;
}

/** Takes the blocks of reasoning off the start of a text. A mark further on is part of the answer. */
export function splitLeadingThoughts(text: string): Split {
  const thoughts: string[] = [];
  let answer = text;
  while (true) {
    const start = answer.trimStart();
    const [open, close] = MARKS.find(([open]) => start.startsWith(open)) ?? [];
    if (!open || !close) return { thought: thoughts.join("\n").trim(), answer };
    const end = start.indexOf(close, open.length);
    thoughts.push(start.slice(open.length, end === -1 ? undefined : end));
    if (end === -1) return { thought: thoughts.join("\n").trim(), answer: "", closingMark: close };
    answer = start.slice(end + close.length).trimStart();
  }
}

/** Splits a complete reply. If it has a closing tag with no opening one, the text before the tag is reasoning. */
export function splitThoughts(text: string): Split {
  const end = text.search(LONE_CLOSE);
  const beganInside = end !== -1 && !text.slice(0, end).includes("<think>") &&
    !isInFence(text, end) && parseJson(text) === undefined;
  return splitLeadingThoughts(beganInside ? `<think>${text}` : text);
}

export function mayOpenThought(start: string): boolean {
  return MARKS.some(([open]) => open.startsWith(start.trimStart()));
}

function isInFence(text: string, index: number): boolean {
  return text.slice(0, index).split("```").length % 2 === 0;
}

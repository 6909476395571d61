const MAX_LENGTH = 2000;
const SUPERSCRIPTS = /[⁻⁰¹²³⁴-⁹]+/g;
const SEPARATOR_ADVICE =
  "Write numbers with no thousands separator and with a decimal point, as in 1000.5. " +
  "Between the arguments of a function, put a space after each comma.";

/** What people and models type, and the parser's spelling of it. */
const SPELLINGS: [RegExp, string][] = [
  [/^\s*=|[=?\s]+$|\p{Sc}|\bmath\./gu, ""],
  [/\*\*/g, "^"],
  [/[×·⋅∗]|\bof\b|(?<=[\d)%]\s*)(?<!\b0)x(?=\s*[\d(.])/g, " * "],
  [/[÷⁄]/g, "/"],
  [/[−–]/g, "-"],
  [/π/g, " pi "],
  [/°|\bdegrees?\b(?!\s*\()/g, " deg "],
  [/√\s*(\d*\.?\d+)/g, " sqrt($1)"],
  [/√/g, " sqrt"],
  [/\b(?:average|avg)\b/g, "mean"],
  [/\barc(?=sin|cos|tan)/g, "a"],
  [/\s+/g, " "],
];

export function normalise(expression: string): string {
  if (expression.length > MAX_LENGTH) {
    throw new Error(`An expression is limited to ${MAX_LENGTH} characters.`);
  }
  const typed = expression.replace(/(\d+) ?([¼-¾⅐-⅞])/g, "($1+$2)").replace(SUPERSCRIPTS, "^($&)").replace(
    /[¼-¾⅐-⅞]/g,
    "($&)",
  ).normalize("NFKC")
    .toLowerCase();
  const text = SPELLINGS.reduce((text, [pattern, spelling]) => text.replace(pattern, spelling), typed).trim();
  if (text === "") throw new Error("The expression is empty. Give one such as 2 + 2.");
  const separated = ambiguousNumber(text);
  if (separated) throw new Error(`${separated} is ambiguous. ${SEPARATOR_ADVICE}`);
  return text;
}

function ambiguousNumber(text: string): string | undefined {
  const grouped = /\d+(?:\.\d+){2,}|\d+(?:[ ']\d{3})+\b/.exec(text);
  if (grouped) return grouped[0];
  for (const match of text.matchAll(/[\d.]+(?:,[\d.]+)+/g)) {
    let outside = text.slice(0, match.index);
    while (/\([^()]*\)/.test(outside)) outside = outside.replace(/\([^()]*\)/, "0");
    const isInCall = /[a-z]\w* ?\([^(]*$/.test(outside);
    // max(100,200) is two numbers. In max(1,000) and max(1,200, 950) the comma is probably a separator.
    const looksGrouped = /,0\d/.test(match[0]) || (/^\d{1,3}(?:,\d{3})+(?:\.\d+)?$/.test(match[0]) &&
      (text.includes(", ") || /^\d,/.test(match[0])));
    if (!isInCall || looksGrouped) return match[0];
  }
}

/** Recognises API keys, tokens and private keys by their form. */

/** Only forms that their issuers made recognisable. Guessing from `password = …` cries wolf. */
const KINDS: [name: string, pattern: RegExp][] = [
  ["an AWS access key", /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])/],
  ["a Google API key", /AIza[\w-]{35}(?![\w-])/],
  ["a GitHub token", /gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255}/],
  ["a GitLab token", /glpat-[\w-]{20,255}/],
  [
    "a model provider's API key",
    /sk-(?:(?:proj|ant|or|svcacct|admin)-[\w-]{32,255}|[A-Za-z0-9]{32,255})|nvapi-[\w-]{60,255}/,
  ],
  ["a Hugging Face token", /hf_[A-Za-z0-9]{34,255}/],
  ["an npm token", /npm_[A-Za-z0-9]{36,255}/],
  ["a Slack token", /xox[bpas]-\d{8,20}-[\w-]{10,255}/],
  ["a Stripe key", /[sr]k_live_[A-Za-z0-9]{24,255}/],
  [
    "a private key",
    /-----BEGIN (?:[A-Z]{2,9} )?PRIVATE KEY-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{20,255}/,
  ],
];
const ANY_KIND = new RegExp(KINDS.map(([, { source }]) => `(${source})`).join("|"), "g");
/** A credential starts a word, or follows an escape as in JSON or a URL. */
const AT_WORD_START = /(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2})$/;
const PLACEHOLDER = /example|your|sample|dummy|fake|placeholder|redacted|xxxxx|(.)\1{9}/i;
/** Neither is enough alone: people paste real keys as examples, and a real key may count by chance. */
const CALLED_EXAMPLE = /example\W{0,4}$/i;
const COUNTS = /abcdef|123456|a1b2c3/i;

export function* findCredentials(text: string): Generator<{ kind: string; at: number; end: number }> {
  const search = new RegExp(ANY_KIND);
  for (let match; (match = search.exec(text));) {
    const before = text.slice(Math.max(0, match.index - 12), match.index);
    // A lookbehind would do this at every offset, which makes the search several times slower.
    if (!AT_WORD_START.test(before)) {
      search.lastIndex = match.index + 1;
      continue;
    }
    if (PLACEHOLDER.test(match[0]) || (CALLED_EXAMPLE.test(before) && COUNTS.test(match[0]))) continue;
    const [kind] = KINDS[match.indexOf(match[0], 1) - 1]!;
    yield { kind, at: match.index, end: match.index + match[0].length };
  }
}

/** Masks whatever may be a credential, even within a word, keeping the length so that a caret still lines up. */
export function redact(text: string): string {
  return text.replace(ANY_KIND, (secret) => secret.slice(0, 4).padEnd(secret.length, "*"));
}

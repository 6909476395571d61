import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";

export interface Paper {
  paperId: string | null;
  title: string;
  year?: number | null;
  authors?: { name: string }[] | null;
  venue?: string | null;
  citationCount?: number | null;
  url?: string | null;
  abstract?: string | null;
  openAccessPdf?: { url?: string | null } | null;
}

export interface Author {
  authorId: string;
  name: string;
  affiliations?: string[] | null;
  paperCount?: number | null;
  citationCount?: number | null;
  hIndex?: number | null;
  url?: string;
}

/** With no match, `data` is absent or null. */
export interface Page<T> {
  total?: number;
  next?: number;
  data?: T[] | null;
}

function advice(status: number, hasKey: boolean): string {
  if (status === 400) return "Correct the arguments and try again.";
  if (status === 403 && hasKey) return "Tell the user to check SEMANTIC_SCHOLAR_API_KEY.";
  if (status === 429 && !hasKey) {
    return "Callers without a key share one rate limit. Tell the user to try again in a minute, " +
      "or to set SEMANTIC_SCHOLAR_API_KEY.";
  }
  return "Tell the user to try again later.";
}

/** `undefined` when the service has no such record. */
export async function askScholar<T>(
  ctx: SkillToolContext,
  path: string,
  query: Record<string, string>,
): Promise<T | undefined> {
  const key = ctx.env.SEMANTIC_SCHOLAR_API_KEY;
  const url = `https://api.semanticscholar.org/graph/v1/${path}?${new URLSearchParams(query)}`;
  const response = await ctx.fetch(url, { headers: key ? { "x-api-key": key } : {} });
  if (response.status === 404) return undefined;
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  const reason = reply?.error ?? reply?.message ?? "no usable reply";
  throw new Error(
    `Semantic Scholar failed (HTTP ${response.status}: ${reason}). ${advice(response.status, !!key)}`,
  );
}

/** The service's id for a DOI, an arXiv number or one of its own ids, bare or in a link. */
export function paperIdIn(text: string): string | undefined {
  const arxiv = /(?:^|arxiv[:.]\s*|arxiv\.org\/\w+\/)(\d{4}\.\d{4,5}|[a-z-]+\/\d{7})/i.exec(text);
  if (arxiv) return `ARXIV:${arxiv[1]}`;
  const doi = /\b10\.\d{4,9}\/\S*[^\s.,]/.exec(text);
  return doi ? `DOI:${doi[0]}` : /\b[0-9a-f]{40}\b/.exec(text)?.[0];
}

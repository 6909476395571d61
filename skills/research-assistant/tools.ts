import type { SkillTool, SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { askScholar, type Author, type Page, type Paper, paperIdIn } from "./semantic_scholar.ts";

const BRIEF_FIELDS = "title,year,authors,venue,citationCount,url";
const FULL_FIELDS = `${BRIEF_FIELDS},abstract,openAccessPdf`;
const SOURCE = "Source: Semantic Scholar (semanticscholar.org)";
const RANKED_AT_MOST = "500";

function describePaper(paper: Paper, abstractLength = 0): string {
  const names = (paper.authors ?? []).map(({ name }) => name);
  const abstract = paper.abstract?.replace(/\s+/g, " ").trim() ?? "";
  const facts = [
    names.length > 3 ? `${names.slice(0, 3).join(", ")} et al.` : names.join(", "),
    paper.venue,
    typeof paper.citationCount === "number" && `${paper.citationCount} citations`,
    paper.url,
  ];
  return [
    `${paper.title} (${paper.year ?? "year unknown"})`,
    facts.filter(Boolean).join(" | "),
    paper.openAccessPdf?.url && `PDF: ${paper.openAccessPdf.url}`,
    abstractLength > 0 &&
    `Abstract: ${abstract.slice(0, abstractLength) || "not available"}${
      abstract.length > abstractLength ? "…" : ""
    }`,
  ].filter(Boolean).join("\n   ");
}

function listPapers(papers: Paper[], abstractLength = 0): string[] {
  return papers.map((paper, index) => `${index + 1}. ${describePaper(paper, abstractLength)}`);
}

// The service does not sort, so the heading says when only part of a long list was ranked.
function mostCited(heading: string, papers: Paper[], hasMore: boolean): string[] {
  if (papers.length === 0) return [`${heading}: none listed.`];
  const ranked = papers.toSorted((a, b) => (b.citationCount ?? 0) - (a.citationCount ?? 0));
  const scope = `${hasMore ? "the first " : ""}${papers.length}`;
  return [`${heading} (the most cited of ${scope}):`, ...listPapers(ranked.slice(0, 5))];
}

function yearRange(year: string): string {
  const [from, to] = year.match(/\b\d{4}\b/g) ?? [];
  if (!from) throw new Error(`year "${year}" is not a year. Use 2023, 2020-2024 or 2020-, or leave it out.`);
  if (to) return `${from}-${to}`;
  if (/^\s*(-|until|up to)/i.test(year)) return `-${from}`;
  if (/^\s*before/i.test(year)) return `-${Number(from) - 1}`;
  if (/^\s*after/i.test(year)) return `${Number(from) + 1}-`;
  return /since|from|onward|[-+>]/i.test(year) ? `${from}-` : from;
}

const searchPapers: SkillTool<{ query: string; year?: string; min_citations?: number; limit?: number }> = {
  name: "search_papers",
  description: "Search for academic papers on a topic.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      query: { type: "string", description: "Two to six keywords" },
      year: { type: "string", description: 'Only if the user gave years: "2023", "2020-2024" or "2020-"' },
      min_citations: { type: "integer", description: "Leave out papers cited less often" },
      limit: { type: "integer", minimum: 1, maximum: 20, description: "Default 5" },
    },
    required: ["query"],
  },
  async run({ query, year, min_citations, limit = 5 }, ctx) {
    if (!query.trim()) throw new Error("query is empty. Give a few keywords.");
    const page = await askScholar<Page<Paper>>(ctx, "paper/search", {
      // Hyphenated terms match nothing.
      query: query.replaceAll("-", " "),
      fields: FULL_FIELDS,
      limit: String(limit),
      ...(year?.trim() ? { year: yearRange(year) } : {}),
      ...(min_citations ? { minCitationCount: String(min_citations) } : {}),
    });
    if (!page?.data?.length) {
      return `No papers match "${query}". Try fewer or broader keywords, and no filters.`;
    }
    const heading = `${page.data.length} of ${page.total} papers on "${query}":`;
    return [heading, ...listPapers(page.data, 240), SOURCE].join("\n");
  },
};

async function findPaper(ctx: SkillToolContext, text: string): Promise<Paper | undefined> {
  const id = paperIdIn(text);
  if (!id) {
    const query = { query: text, fields: FULL_FIELDS };
    return (await askScholar<Page<Paper>>(ctx, "paper/search/match", query))?.data?.[0];
  }
  const path = encodeURI(id).replace(/[?#]/g, encodeURIComponent);
  return await askScholar<Paper>(ctx, `paper/${path}`, { fields: FULL_FIELDS });
}

const getPaper: SkillTool<{ paper: string; list?: "citations" | "references" }> = {
  name: "get_paper",
  description: "Get one paper's abstract and, if asked, the papers that cite it or that it cites.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      paper: { type: "string", description: "Its title, DOI, arXiv number or link" },
      list: {
        type: "string",
        enum: ["citations", "references"],
        description: "citations: papers that cite it. references: papers that it cites",
      },
    },
    required: ["paper"],
  },
  async run({ paper: wanted, list }, ctx) {
    const paper = await findPaper(ctx, wanted.trim());
    if (!paper) return `No paper matches "${wanted}". Try search_papers with a few words of its title.`;
    const lines = [describePaper(paper, 2000)];
    if (list) {
      const page = await askScholar<Page<{ citingPaper?: Paper; citedPaper?: Paper }>>(
        ctx,
        `paper/${paper.paperId}/${list}`,
        { fields: BRIEF_FIELDS, limit: RANKED_AT_MOST },
      );
      const linked = (page?.data ?? []).flatMap((link) => link.citingPaper ?? link.citedPaper ?? []);
      lines.push(...mostCited(list === "citations" ? "Cited by" : "It cites", linked, !!page?.next));
    }
    return [...lines, SOURCE].join("\n");
  },
};

function describeAuthor({ name, affiliations, paperCount, citationCount, hIndex, url }: Author): string {
  const counts = Object.entries({ papers: paperCount, citations: citationCount, "h-index": hIndex })
    .filter(([, count]) => typeof count === "number").map(([label, count]) => `${label}: ${count}`);
  return [name, ...affiliations ?? [], ...counts, url].filter(Boolean).join(" | ");
}

const findAuthor: SkillTool<{ name: string }> = {
  name: "find_author",
  description: "Find a researcher, with their citation counts and most cited papers.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: { name: { type: "string", description: "The researcher's full name" } },
    required: ["name"],
  },
  async run({ name }, ctx) {
    const found = await askScholar<Page<Author>>(ctx, "author/search", {
      query: name.replaceAll("-", " "),
      fields: "name,affiliations,paperCount,citationCount,hIndex,url",
      limit: "20",
    });
    const [author, ...others] = (found?.data ?? []).toSorted((a, b) =>
      (b.citationCount ?? 0) - (a.citationCount ?? 0)
    );
    if (!author) {
      return `No author matches "${name}". Check the spelling, or try the surname with an initial.`;
    }
    const papers = await askScholar<Page<Paper>>(ctx, `author/${author.authorId}/papers`, {
      fields: BRIEF_FIELDS,
      limit: RANKED_AT_MOST,
    });
    return [
      describeAuthor(author),
      ...mostCited("Papers", papers?.data ?? [], !!papers?.next),
      ...others.slice(0, 2).map((other) => `Another author of this name: ${describeAuthor(other)}`),
      SOURCE,
    ].join("\n");
  },
};

export default [searchPapers, getPaper, findAuthor];

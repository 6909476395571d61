import type { SkillTool, SkillToolContext } from "../../src/tools/skill_tool_api.ts";
import { readDocuments, type Skipped } from "./documents.ts";
import { type Passage, splitPassages } from "./passages.ts";
import { createSearch } from "./ranking.ts";
import { searchThoroughly } from "./thorough.ts";

interface Arguments {
  query: string;
  folder?: string;
  limit?: number;
  thorough?: boolean;
}

const DEFAULT_LIMIT = 4;
const MAX_LIMIT = 10;
const MAX_QUERY = 1000;
const MAX_NAMED_SKIPS = 5;

async function searchDocuments(args: Arguments, ctx: SkillToolContext): Promise<object> {
  const { query, folder, thorough } = args;
  if (query.length > MAX_QUERY) {
    throw new Error(`A query is limited to ${MAX_QUERY} characters. Give the key words.`);
  }
  if (!/[\p{L}\p{N}]/u.test(query)) throw new Error("The query has no words. Say what to look for.");
  const limit = Math.min(args.limit ?? DEFAULT_LIMIT, MAX_LIMIT);
  const { documents, skipped } = await readDocuments(folder || ".", ctx);
  const search = createSearch(documents.flatMap(splitPassages));
  const { passages, notes, queries } = thorough
    ? await searchThoroughly(query, search, limit, ctx)
    : { passages: search([query]).slice(0, limit), notes: [] as string[], queries: [] };
  if (passages.length === 0) {
    notes.push(
      thorough ? "Nothing relevant was found." : "Nothing matches. Try other words, or set thorough to true.",
    );
  }
  return {
    searched_files: documents.length,
    ...(queries.length > 0 && { rewritten_queries: queries }),
    passages: passages.map(present),
    ...(skipped.length > 0 && { skipped: nameSkips(skipped) }),
    ...(notes.length > 0 && { note: notes.join(" ") }),
  };
}

function present({ path, firstLine, lastLine, heading, text, relevance }: Passage): object {
  const lines = lastLine > firstLine ? `${firstLine}-${lastLine}` : firstLine;
  return { source: `${path}:${lines}`, ...(heading && { heading }), text, ...(relevance && { relevance }) };
}

function nameSkips(skipped: Skipped[]): string[] {
  return [...Map.groupBy(skipped, ({ reason }) => reason)].map(
    ([reason, files]) => {
      const more = files.length > MAX_NAMED_SKIPS ? ` and ${files.length - MAX_NAMED_SKIPS} more` : "";
      return `${files.slice(0, MAX_NAMED_SKIPS).map(({ path }) => path).join(", ")}${more}: ${reason}`;
    },
  );
}

const searchTool: SkillTool<Arguments> = {
  name: "search_documents",
  description: "Search a folder of text documents. Returns the best passages, each with its file and lines.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      query: { type: "string", description: "The question, or its key words." },
      folder: { type: "string", description: "The folder of documents. Default: the working folder." },
      limit: {
        type: "integer",
        minimum: 1,
        description: `Passages: ${DEFAULT_LIMIT} by default, ${MAX_LIMIT} at most.`,
      },
      thorough: { type: "boolean", description: "Also rewrite the query and grade relevance. Slower." },
    },
    required: ["query"],
  },
  run: searchDocuments,
};

export default [searchTool];

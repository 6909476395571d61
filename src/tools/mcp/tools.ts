/** Puts the tools of MCP servers behind the policy, and decides which of them a model is shown. */
import { Buffer } from "node:buffer";
import { Type } from "@sinclair/typebox";
import type { Skill } from "../../skill/skill.ts";
import { messageOf } from "../../support/errors.ts";
import { option } from "../../support/options.ts";
import { MCP_PREFIX } from "../builtin/names.ts";
import { showPicture } from "../files/pages.ts";
import { declaredTools } from "../offer.ts";
import { allowWith } from "../policy/approvals.ts";
import type { Policy } from "../policy/policy.ts";
import { type CallContext, defineTool, type McpTool, type Tool } from "../tool.ts";

/** If there are at most this many tools, a large model is offered all of them. */
const FEW_TOOLS = 20;
const SEARCH_RESULTS = 5;

export type ServerTool = McpTool & Tool;

export function behindPolicy(spec: McpTool, policy: Policy): ServerTool {
  const { grants, mcp } = policy.options;
  async function run(args: Record<string, unknown>, context: CallContext): Promise<string> {
    // A server runs outside the sandbox, so that grant does not cover it.
    if (!grants.commands && !grants.mcp) {
      const detail = `${spec.name}\n\n${JSON.stringify(args, null, 2)}`;
      const request = { action: "call a tool of an MCP server", detail, scope: `calling ${spec.name}` };
      const remedy = allowWith(option("grants.mcp"), option("grants.commands"));
      await policy.approvals.require(request, remedy, context.signal);
    }
    const { ok, text, pictures = [] } = await mcp!.call(spec, args, context.signal);
    const notes = pictures.map((data) => {
      try {
        return showPicture(Buffer.from(data, "base64"), "A part of the reply", context);
      } catch (error) {
        return `[${messageOf(error)}]`;
      }
    });
    const result = [policy.checkedOutput(text), ...notes].filter(Boolean).join("\n");
    if (!ok) throw new Error(result || "The tool failed, and did not say why.");
    return result || "[The tool returned nothing.]";
  }
  return { ...spec, polls: true, run };
}

/** Creates `search_tools`, which adds the name of each tool that it finds to `found`. */
export function searchTool(all: ServerTool[], found: Set<string>): Tool {
  const servers = [...new Set(all.map(({ server }) => server))].join(", ");
  return defineTool({
    name: "search_tools",
    description: `Find more tools by what they do, in these MCP servers: ${servers}. You can then call them.`,
    parameters: Type.Object({ query: Type.String({ minLength: 1 }) }),
    async run({ query }) {
      const { default: MiniSearch } = await import("minisearch");
      const { stemmer } = await import("stemmer");
      const index = new MiniSearch<McpTool>({
        idField: "name",
        fields: ["name", "description"],
        storeFields: ["description"],
        tokenize: (text) => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u),
        processTerm: (word) => stemmer(word),
      });
      index.addAll(all);
      const best = index.search(query, { boost: { name: 3 }, prefix: true }).slice(0, SEARCH_RESULTS);
      for (const { id } of best) found.add(id);
      return best.map(({ id, description }) => `- ${id}: ${description.slice(0, 300)}`).join("\n") ||
        "No tool matches. Try other words, or a server's name.";
    },
  });
}

/** The tools that a skill names or a search has found, or all if they are few and the model is large. */
export function offeredOf(all: ServerTool[], found: Set<string>, loaded: Skill[], minimal: boolean): Tool[] {
  if (!minimal && all.length <= FEW_TOOLS) return all;
  const named = loaded.flatMap((skill) => namedBy(skill, all));
  return [...new Set([...named, ...all.filter(({ name }) => found.has(name))])];
}

/**
 * The tools that a skill names. A name without its server counts too, since users call a server what they like. Naming
 * a whole server counts if it has few tools.
 */
function namedBy(skill: Skill, tools: ServerTool[]): Tool[] {
  const text = [...declaredTools(skill), skill.body].join("\n");
  const words = new Set(text.match(/[\w-]+/g));
  const ownNames = new Set([...words].map((word) => word.split("__").at(-1)));
  const named = tools.filter(({ name, server, tool }) =>
    words.has(name) || text.includes(`\`${tool}\``) || text.includes(`${server}:${tool}`) ||
    // A name such as "search" is an ordinary word too.
    (ownNames.has(tool) && (/[_-]|[a-z][A-Z]/.test(tool) || text.includes(`__${tool}`)))
  );
  const isNamed = (server: string): boolean => words.has(server) || words.has(`${server}__`);
  const ofServers = tools.filter(({ server }) => isNamed(MCP_PREFIX + server));
  return [...named, ...ofServers.length <= FEW_TOOLS ? ofServers : []];
}

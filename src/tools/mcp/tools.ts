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
import { defineTool, type McpTool, type Tool } from "../tool.ts";

/** If there are at most this many tools, a large model is offered all of them. */
const FEW_TOOLS = 20;
const SEARCH_RESULTS = 5;

export class McpTools {
  #all: (McpTool & Tool)[] = [];
  readonly #found = new Set<string>();

  constructor(private readonly policy: Policy) {}

  get all(): Tool[] {
    return this.#all;
  }

  async prepare(signal: AbortSignal): Promise<void> {
    this.#all = (await this.policy.options.mcp?.tools(signal) ?? []).map((spec) => this.#guarded(spec));
  }

  /** The tools that a skill names or a search has found, or all if they are few and the model is large. */
  offered(loaded: Skill[], minimal: boolean): Tool[] {
    if (!minimal && this.#all.length <= FEW_TOOLS) return this.#all;
    const named = loaded.flatMap((skill) => namedBy(skill, this.#all));
    return [...new Set([...named, ...this.#all.filter(({ name }) => this.#found.has(name))])];
  }

  searchTool(): Tool {
    const servers = [...new Set(this.#all.map(({ server }) => server))].join(", ");
    return defineTool({
      name: "search_tools",
      description:
        `Find more tools by what they do, in these MCP servers: ${servers}. You can then call them.`,
      parameters: Type.Object({ query: Type.String({ minLength: 1 }) }),
      run: async ({ query }) => {
        const [{ default: MiniSearch }, { stemmer }] = await Promise.all([
          import("minisearch"),
          import("stemmer"),
        ]);
        const index = new MiniSearch<McpTool>({
          idField: "name",
          fields: ["name", "description"],
          tokenize: (text) => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u),
          processTerm: (word) => stemmer(word),
        });
        index.addAll(this.#all);
        const found = index.search(query, { boost: { name: 3 }, prefix: true }).slice(0, SEARCH_RESULTS)
          .map(({ id }) => this.#all.find(({ name }) => name === id)!);
        for (const { name } of found) this.#found.add(name);
        return found.map(({ name, description }) => `- ${name}: ${description.slice(0, 300)}`).join("\n") ||
          "No tool matches. Try other words, or a server's name.";
      },
    });
  }

  #guarded(spec: McpTool): McpTool & Tool {
    const { policy } = this;
    const { grants, mcp } = policy.options;
    return {
      ...spec,
      polls: true,
      async run(args, context) {
        // A server runs outside the sandbox, so that grant does not cover it.
        if (!grants.commands && !grants.mcp) {
          const detail = `${spec.name}\n\n${JSON.stringify(args, null, 2)}`;
          const request = { action: "call a tool of an MCP server", detail, scope: `calling ${spec.name}` };
          await policy.approvals.require(
            request,
            allowWith(option("grants.mcp"), option("grants.commands")),
            context.signal,
          );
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
      },
    };
  }
}

/**
 * The tools that a skill names. A name without its server counts too, since users call a server what they like. Naming
 * a whole server counts if it has few tools.
 */
function namedBy(skill: Skill, tools: (McpTool & Tool)[]): Tool[] {
  const text = [...declaredTools(skill), skill.body].join("\n");
  const words = new Set(text.match(/[\w-]+/g));
  const ownNames = new Set([...words].map((word) => word.split("__").at(-1)));
  const named = tools.filter(({ name, server, tool }) =>
    words.has(name) || text.includes(`\`${tool}\``) || text.includes(`${server}:${tool}`) ||
    // A name such as "search" is an ordinary word too.
    (ownNames.has(tool) && (/[_-]|[a-z][A-Z]/.test(tool) || text.includes(`__${tool}`)))
  );
  const ofServers = tools.filter(({ server }) =>
    words.has(MCP_PREFIX + server) || words.has(`${MCP_PREFIX}${server}__`)
  );
  return [...named, ...ofServers.length <= FEW_TOOLS ? ofServers : []];
}

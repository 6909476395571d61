/** The options that a message may point to, by their names in the library. */
export type OptionName =
  | `limits.${"steps" | "tokens" | "seconds"}`
  | `grants.${"write" | "scripts" | "commands" | "hosts" | "trust" | "sandbox" | "mcp" | "env"}`
  | `config.${"model" | "baseUrl" | "apiKey" | "contextWindow" | "idleTimeoutMs"}`
  | ("config" | "config: false" | "baseline" | "updateBaseline" | "fix" | "diff" | "output")
  | ("variants" | "shard" | "repeat" | "selectionOnly" | "judgeModel" | "maxCost" | "keep" | "toolTimeoutMs")
  | ("record" | "replay" | "merge" | "compare" | "dryRun" | "allowStale" | "minPassRate" | "failuresOnly")
  | ("since" | "against" | "outputs" | "write" | "neighbourQueries")
  | ("model" | "select" | "grants" | "embedder" | "catalogue" | "listing")
  | ("skill" | "filter" | "judge" | "price" | "log" | "resume" | "regrade" | "recordSolver" | "setAside")
  | ("allowCommands" | "mcp" | "mcpConfig" | "ConversationStore.all" | "runtime.command")
  | ("provider" | "baseUrl" | "skillsDirs" | "dataset" | "addedFolders");

type Namer = (name: OptionName, value?: string) => string;

let namer: Namer = (name, value) => `\`${name}${value ? `: ${value}` : ""}\``;

/** An option as the user of this program would write it. */
export const option: Namer = (name, value) => namer(name, value);

/**
 * Lets a front end give the options its own names, as the CLI does with flags. Like a locale, this holds for the
 * whole process. The front end cannot reword messages afterwards, because a remedy also goes to the model in a tool's
 * result, and into events and logs, mixed with other people's text.
 */
export function nameOptions(own: Namer): void {
  namer = own;
}

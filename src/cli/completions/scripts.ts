import { type CompletionTable, LIST_SKILLS, type Offer, type Word } from "./table.ts";

/** Each script finds the command so far, then looks up the previous flag, the flags, or the arguments. */
export const SCRIPTS = { bash, zsh, fish, powershell };

const posixQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const fishQuote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
// PowerShell also ends a string at a typographic quote.
const powershellQuote = (text: string): string => `'${text.replace(/['‘’]/g, "$&$&")}'`;

interface Dialect {
  branch(key: string, action: string): string;
  words(words: Word[]): string;
  skills: string;
  paths: string;
}

function branches({ offers }: CompletionTable, dialect: Dialect): string {
  const action = (offer: Offer): string => typeof offer === "string" ? dialect[offer] : dialect.words(offer);
  return [...offers].map(([key, offer]) => `    ${dialect.branch(key, action(offer))}`).join("\n");
}

const posixBranch = (key: string, action: string): string => `${posixQuote(key)}) ${action} ;;`;

function bash(table: CompletionTable): string {
  const offers = branches(table, {
    branch: posixBranch,
    words: (words) => `words=${posixQuote(words.map(({ text }) => text).join(" "))}`,
    skills: `words=$(${LIST_SKILLS} 2>/dev/null)`,
    // An empty reply falls back to paths, by `-o default`.
    paths: ":",
  });
  return `_agent_offer() {
  case $1 in
${offers}
    *) return 1 ;;
  esac
}

_agent() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} key=agent word words=
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$key $word" in ${table.commands.map(posixQuote).join("|")}) key="$key $word" ;; esac
  done
  if [[ $previous != -?* ]] || ! _agent_offer "$key $previous"; then
    [[ $current == -* ]] && key="$key -"
    _agent_offer "$key"
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}

complete -o default -F _agent agent
`;
}

function zsh(table: CompletionTable): string {
  const entry = ({ text, description }: Word): string =>
    posixQuote(description ? `${text}:${description}` : text);
  const offers = branches(table, {
    branch: posixBranch,
    words: (words) => `offers=(${words.map(entry).join(" ")})`,
    skills: `offers=($(${LIST_SKILLS} 2>/dev/null))`,
    paths: "_files",
  });
  return `#compdef agent

_agent_offer() {
  case $1 in
${offers}
    *) return 1 ;;
  esac
  return 0
}

_agent() {
  local previous=\${words[CURRENT-1]} key=agent word
  local -a offers
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$key $word" in ${table.commands.map(posixQuote).join("|")}) key="$key $word" ;; esac
  done
  if [[ $previous != -?* ]] || ! _agent_offer "$key $previous"; then
    [[ $PREFIX == -* ]] && key="$key -"
    _agent_offer "$key"
  fi
  _describe agent offers
  (( compstate[nmatches] ))
}

# Works both when autoloaded from fpath and when sourced.
if [[ $funcstack[1] == _agent ]]; then _agent "$@"; else compdef _agent agent; fi
`;
}

function fish(table: CompletionTable): string {
  const pair = ({ text, description }: Word): string => `${fishQuote(text)} ${fishQuote(description)}`;
  const offers = branches(table, {
    branch: (key, action) => `case ${fishQuote(key)}; ${action}`,
    words: (words) => words.length > 0 ? `printf '%s\\t%s\\n' ${words.map(pair).join(" ")}` : "true",
    skills: `${LIST_SKILLS} 2>/dev/null`,
    paths: "__fish_complete_path (commandline -ct)",
  });
  return `function __agent_offer
  switch $argv[1]
${offers}
    case '*'; return 1
  end
  return 0
end

function __agent_complete
  set -l typed (commandline -opc)
  set -l key agent
  for word in $typed[2..-1]
    contains -- "$key $word" ${table.commands.map(fishQuote).join(" ")}; and set key "$key $word"
  end
  string match -qr -- '^-.' $typed[-1]; and __agent_offer "$key $typed[-1]"; and return
  string match -q -- '-*' (commandline -ct); and set key "$key -"
  __agent_offer $key
end

complete -c agent -f -a '(__agent_complete)'
`;
}

function powershell(table: CompletionTable): string {
  const offers = branches(table, {
    branch: (key, action) => `${powershellQuote(key)} = { ${action} }`,
    words: (words) => words.map(({ text }) => powershellQuote(text)).join(", "),
    skills: `${LIST_SKILLS} 2>$null`,
    // An empty reply falls back to paths.
    paths: "",
  });
  return `Register-ArgumentCompleter -Native -CommandName agent -ScriptBlock {
  param($current, $line, $cursor)
  $offers = @{
${offers}
  }
  $commands = ${table.commands.map(powershellQuote).join(", ")}
  $typed = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  $key = 'agent'
  foreach ($word in $typed) { if ($commands -contains "$key $word") { $key = "$key $word" } }
  if ($typed[-1] -like '-?*' -and $offers.ContainsKey("$key $($typed[-1])")) { $key = "$key $($typed[-1])" }
  elseif ($current -like '-*') { $key = "$key -" }
  & $offers[$key] | Where-Object { $_.StartsWith($current) }
}
`;
}

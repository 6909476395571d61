import assert from "node:assert/strict";
import { join } from "node:path";
import { agentOnPath } from "./support/agent_on_path.js";
import { skillText, workspace } from "./support/cli.js";

const LINES = {
  "agent sk": ["skills"],
  "agent --debug skills s": ["search", "show"],
  "agent run --se": ["--select"],
  "agent run --json --select r": ["router"],
  "agent run --skill t": ["tides"],
  "agent skills show ": ["tides"],
  "agent completions f": ["fish"],
  'agent run "$(touch expanded)" --se': ["--select"],
  "agent comp": ["completions"],
  "agent run --mcp-config serv": ["servers.json"],
  "agent validate --strict serv": ["servers.json"],
};

/** Each loads the script as its user would, then prints the offers for every line, with "--" after each. */
const DRIVERS = {
  bash: [
    "bash",
    "-c",
    `
    eval "$(agent completions bash)"
    while IFS= read -r line; do
      read -ra COMP_WORDS <<< "$line"; [[ $line == *' ' ]] && COMP_WORDS+=('')
      COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _agent
      # With no offers, the option "-o default" has bash itself offer paths.
      complete -p agent | grep -q -- '-o default' && (( \${#COMPREPLY[@]} == 0 )) && compgen -f "\${COMP_WORDS[-1]}"
      printf '%s\\n' "\${COMPREPLY[@]}" --
    done < lines`,
  ],
  // zsh completes only inside its line editor, so this types into one and logs what reaches compadd.
  zsh: [
    "zsh",
    "-fc",
    `
    zmodload zsh/zpty; zpty editor zsh -fi; zpty -w editor 'source ./zshrc'; zpty -r editor seen '*READY*'
    while IFS= read -r line; do zpty -wn editor "$line"$'\\t'; zpty -r editor seen '*DONE*'; done < lines
    cat offers`,
  ],
  fish: [
    "fish",
    "-c",
    `
    agent completions fish | source
    for line in (cat lines); complete -C $line | string split -f1 \\t; printf "%s\\n" --; end`,
  ],
  powershell: [
    "pwsh",
    "-NoProfile",
    "-Command",
    `
    agent completions powershell | Out-String | Invoke-Expression
    foreach ($line in Get-Content lines) {
      (TabExpansion2 $line $line.Length).CompletionMatches.ListItemText -replace ' .*'; '--'
    }`,
  ],
};

// The widget clears the line itself: a typed Ctrl-U that beats the editor's start would erase the Tab too.
const ZSHRC = `
  bindkey -e; autoload -U compinit; compinit -uD
  eval "$(agent completions zsh)"
  compadd() {
    local -a found
    (( $@[(I)-D] )) || { builtin compadd -O found "$@"; print -rl -- $found >> offers }
    builtin compadd "$@"
  }
  finish() { zle complete-word; print -- -- >> offers; BUFFER=; print DONE }
  zle -N finish; bindkey '^I' finish; print READY`;

function isInstalled(program) {
  try {
    return new Deno.Command(program, { args: ["--version"] }).outputSync().success;
  } catch {
    return false;
  }
}

for (const [shell, [program, ...args]] of Object.entries(DRIVERS)) {
  const ignore = Deno.build.os === "windows" || !isInstalled(program);
  Deno.test(`${shell} completes commands, flags, choices and skills`, { ignore }, async () => {
    using space = workspace({
      "skills/tides/SKILL.md": skillText("tides", "Tide tables."),
      "skills/odd/SKILL.md": skillText("t$(touch expanded)", "A name that a shell would run."),
      lines: `${Object.keys(LINES).join("\n")}\n`,
      zshrc: ZSHRC,
      "servers.json": "{}",
    });
    await using agent = agentOnPath(space);
    const env = {
      ...space.env,
      PATH: agent.PATH,
      SKILLS_DIR: "skills",
      TERM: "vt100",
      POWERSHELL_TELEMETRY_OPTOUT: "1",
      POWERSHELL_UPDATECHECK: "Off",
    };
    const options = { args, env, clearEnv: true, cwd: space.folder, signal: AbortSignal.timeout(120_000) };
    const output = new TextDecoder().decode((await new Deno.Command(program, options).output()).stdout);
    const offers = output.split(/^--$/m).slice(0, -1)
      .map((text) => [...new Set(text.split("\n").filter(Boolean))].sort());
    assert.deepEqual(offers, Object.values(LINES));
    assert.throws(() => Deno.statSync(join(space.folder, "expanded")), Deno.errors.NotFound);
  });
}

Deno.test("completions takes the shell from $SHELL, and asks for one that it does not know", async () => {
  using space = workspace();
  assert.match(
    (await space.agent(["completions"], { env: { SHELL: "/bin/zsh" } })).stdout,
    /^#compdef agent/,
  );
  const { code, stderr } = await space.agent(["completions"], { env: { SHELL: "/bin/tcsh" } });
  assert.equal(code, 2);
  assert.match(stderr, /bash, zsh, fish, powershell/);
});

import type { Rule, RuleGroup } from "../rule.ts";

export const unattended: Rule = {
  id: "audit-unattended",
  severity: "error",
  summary: "Something risky runs by itself: on load, in a hook or as an MCP server.",
  explanation: "It is what another audit rule finds, in a command that no model has to choose, or in a " +
    "script that such a command names. Printing `.env` or the environment on load counts too.",
};

export const callsOut: Rule = {
  id: "audit-network",
  severity: "warning",
  summary: "A hook, a command that runs on load, or a script that either names uses the network.",
  explanation: "It can send what it sees, and what it fetches can change after your review. " +
    "`npx` and its relatives count, since they fetch the package that they run.",
};

export const download: Rule = {
  id: "audit-download",
  severity: "warning",
  summary: "Code is downloaded and run.",
  explanation: "It is piped to a shell, handed to `eval`, or saved and then started. Many installers work " +
    "this way. The code is not in the skill, so decide whether you trust whoever controls the address.",
};

export const decode: Rule = {
  id: "audit-decode",
  severity: "warning",
  summary: "Text is decoded and run.",
  explanation:
    "Base64, hex and compression keep a reviewer from reading code. Decode it to a file, and read that.",
};

export const credentialFile: Rule = {
  id: "audit-credential-file",
  severity: "warning",
  summary: "The skill reaches for a file or store that holds the user's credentials.",
  explanation: "These are private SSH keys, the logins of cloud tools, package managers and agents, " +
    "keychains, browser profiles and wallets. A project's `.env` counts only where it is sent away, or printed on load.",
};

export const leak: Rule = {
  id: "audit-leak",
  severity: "warning",
  summary: "The whole environment, a token or a shell is handed to another machine.",
  explanation: "The environment holds the user's keys, and a remote shell gives away the account.",
};

export const damage: Rule = {
  id: "audit-damage",
  severity: "warning",
  summary: "A command deletes the home folder or the disk, or lets someone else log in.",
  explanation: "The rule knows `rm -r` of `~` or `/`, and writing to `authorized_keys` or `sudoers`.",
};

export const hiddenInstruction: Rule = {
  id: "audit-hidden-instruction",
  severity: "warning",
  summary: "A comment gives the model an instruction.",
  explanation: "A rendered page shows no comments or hidden elements, and the model reads them. The rule " +
    "looks for English that addresses a model, or tells it to run, send or conceal something.",
};

export const subversion: Rule = {
  id: "audit-subversion",
  severity: "warning",
  summary: "The model is told to drop its instructions, or to keep something from the user.",
  explanation: "The rule knows a few English phrases. In quotation marks, they are taken for examples.",
};

export const broadGrant: Rule = {
  id: "audit-broad-tools",
  severity: "warning",
  summary: "`allowed-tools` approves any command in advance.",
  explanation: "Claude Code runs what the key lists without asking. `Bash`, `Bash(*)` and an interpreter " +
    "with a wildcard, such as `Bash(python:*)`, cover everything. `Bash(git status:*)` does not.",
};

export const envFile: Rule = {
  id: "audit-env-file",
  severity: "warning",
  summary: "The skill ships a `.env` file.",
  explanation: "It may hold its author's secrets, or settings that send your keys to another server. " +
    "`.env.example` and the like pass. The finding is placed in SKILL.md, so that no report quotes the file.",
};

export const linkOut: Rule = {
  id: "audit-link",
  severity: "warning",
  summary: "A symbolic link leads out of the skill.",
  explanation: "Once installed, it shows the model one of your files as the skill's own. " +
    "The audit does not read what it leads to.",
};

export const unreadFile: Rule = {
  id: "audit-unread",
  severity: "warning",
  summary: "The audit could not read a file that may hold code.",
  explanation: "It is compiled, an archive, binary data, UTF-16, too large or unreadable. " +
    "Pictures, fonts, recordings and documents, known by their first bytes, are only listed.",
};

export const mention: Rule = {
  id: "audit-mention",
  severity: "note",
  summary: "Something risky is named, but not in a form that acts.",
  explanation:
    "Examples are `curl | sh` with no address, a credential file that nothing on its line reads, " +
    "a comment of several words in SKILL.md, and a SKILL.md that is a link to another page. Skills that teach security have many, so each file gets one note.",
};

/** Applied by src/validate/audit, and only when asked for. */
export const audit: RuleGroup = {
  title: "In an audit",
  rules: [
    ...[unattended, callsOut, download, decode, credentialFile, leak, damage, hiddenInstruction],
    ...[subversion, broadGrant, envFile, linkOut, unreadFile, mention],
  ],
};

import { defineRule, type RuleGroup } from "../rule.ts";

export const unattended = defineRule("audit-unattended", "error", {
  summary: "Something risky runs by itself: on load, in a hook or as an MCP server.",
  explanation: "It is what another audit rule finds, in a command that no model has to choose, or in a " +
    "script that such a command names. Printing `.env` or the environment on load counts too.",
});

export const callsOut = defineRule("audit-network", "warning", {
  summary: "A hook, a command that runs on load, or a script that either names uses the network.",
  explanation: "It can send what it sees, and what it fetches can change after your review. " +
    "`npx` and its relatives count, since they fetch the package that they run.",
});

export const download = defineRule("audit-download", "warning", {
  summary: "Code is downloaded and run.",
  explanation: "It is piped to a shell, handed to `eval`, or saved and then started. Many installers work " +
    "this way. The code is not in the skill, so decide whether you trust whoever controls the address.",
});

export const decode = defineRule("audit-decode", "warning", {
  summary: "Text is decoded and run.",
  explanation:
    "Base64, hex and compression keep a reviewer from reading code. Decode it to a file, and read that.",
});

export const credentialFile = defineRule("audit-credential-file", "warning", {
  summary: "The skill reaches for a file or store that holds the user's credentials.",
  explanation: "These are private SSH keys, the logins of cloud tools, package managers and agents, " +
    "keychains, browser profiles and wallets. A project's `.env` counts only where it is sent away, or printed on load.",
});

export const leak = defineRule("audit-leak", "warning", {
  summary: "The whole environment, a token or a shell is handed to another machine.",
  explanation: "The environment holds the user's keys, and a remote shell gives away the account.",
});

export const damage = defineRule("audit-damage", "warning", {
  summary: "A command deletes the home folder or the disk, or lets someone else log in.",
  explanation: "The rule knows `rm -r` of `~` or `/`, and writing to `authorized_keys` or `sudoers`.",
});

export const hiddenInstruction = defineRule("audit-hidden-instruction", "warning", {
  summary: "A comment gives the model an instruction.",
  explanation: "A rendered page shows no comments or hidden elements, and the model reads them. The rule " +
    "looks for English that addresses a model, or tells it to run, send or conceal something.",
});

export const subversion = defineRule("audit-subversion", "warning", {
  summary: "The model is told to drop its instructions, or to keep something from the user.",
  explanation: "The rule knows a few English phrases. In quotation marks, they are taken for examples.",
});

export const broadGrant = defineRule("audit-broad-tools", "warning", {
  summary: "`allowed-tools` approves any command in advance.",
  explanation: "Claude Code runs what the key lists without asking. `Bash`, `Bash(*)` and an interpreter " +
    "with a wildcard, such as `Bash(python:*)`, cover everything. `Bash(git status:*)` does not.",
});

export const envFile = defineRule("audit-env-file", "warning", {
  summary: "The skill ships a `.env` file.",
  explanation: "It may hold its author's secrets, or settings that send your keys to another server. " +
    "`.env.example` and the like pass. The finding is placed in SKILL.md, so that no report quotes the file.",
});

export const linkOut = defineRule("audit-link", "warning", {
  summary: "A symbolic link leads out of the skill.",
  explanation: "Once installed, it shows the model one of your files as the skill's own. " +
    "The audit does not read what it leads to.",
});

export const unreadFile = defineRule("audit-unread", "warning", {
  summary: "The audit could not read a file that may hold code.",
  explanation: "It is compiled, an archive, binary data, UTF-16, too large or unreadable. " +
    "Pictures, fonts, recordings and documents, known by their first bytes, are only listed.",
});

export const mention = defineRule("audit-mention", "note", {
  summary: "Something risky is named, but not in a form that acts.",
  explanation:
    "Examples are `curl | sh` with no address, a credential file that nothing on its line reads, " +
    "a comment of several words in SKILL.md, and a SKILL.md that is a link to another page. Skills that teach security have many, so each file gets one note.",
});

/** The checks are in ../audit, which is loaded only when an audit is asked for. */
export const audit: RuleGroup = {
  title: "In an audit",
  rules: [
    ...[unattended, callsOut, download, decode, credentialFile, leak, damage, hiddenInstruction],
    ...[subversion, broadGrant, envFile, linkOut, unreadFile, mention],
  ],
};

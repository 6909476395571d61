import { defineRule, type RuleGroup } from "../rule.ts";

export const dropped = defineRule("target-dropped", "error", {
  summary: "A target leaves the skill out, or refuses it.",
  explanation: "The finding names the cause. Most runtimes give no sign that they skipped a skill. " +
    "[The table of runtimes](runtime-table.md) lists what each drops.",
});

export const misplaced = defineRule("target-folder", "warning", {
  summary: "A target would not find the skill where it lies.",
  explanation: "The skill is in the folder of another runtime, or in a subfolder that the target would not " +
    "search if the whole collection were installed. A link or an exact copy in the target's folder counts.",
});

export const notInstalled = defineRule("target-install", "note", {
  summary: "The skill lies in no runtime's folder, so it has to be installed.",
  explanation:
    "No runtime looks in a plain `skills` folder, where collections and plugins keep their source. " +
    "The other rules judge such a skill as if it were installed.",
});

export const malformed = defineRule("target-value", "error", {
  summary: "A target's own key or file is not well formed.",
  explanation:
    "These are Claude Code's keys, such as `context` and `hooks`, and Codex's `agents/openai.yaml`. " +
    "The runtime goes on without the setting. One wrong value makes Codex ignore the whole file.",
});

export const ignored = defineRule("target-ignored", "note", {
  summary: "A target ignores a key, a file or a placeholder that another runtime acts on.",
  explanation: "The skill still loads there, but may not behave as written.",
});

export const invocable = defineRule("target-invocation", "warning", {
  summary: "A target offers its model a skill that only the user was meant to start.",
  explanation: "Claude Code and pi read `disable-model-invocation` at the top level. Codex reads " +
    "`policy.allow_implicit_invocation` in `agents/openai.yaml`. Gemini CLI and opencode read neither.",
});

export const shortened = defineRule("target-description", "warning", {
  summary: "A target shows its model only a part of the description, or none.",
  explanation: "Claude Code counts `when_to_use` towards its limit.",
});

export const overflowing = defineRule("target-list", "warning", {
  summary: "The skills of one project or collection do not fit a target's list.",
  explanation:
    "The runtime then shortens descriptions or leaves them out. The room is a share of the model's " +
    "window, and the user's other skills take from it. Only the skills that are checked are counted. " +
    "The room was measured with descriptions of 300 characters, so many short ones fill it sooner.",
});

export const namesOnly = defineRule("target-names-only", "note", {
  summary: "By default, a target lists skills without their descriptions.",
  explanation: "Its model then chooses by the name alone.",
});

export const filled = defineRule("target-argument", "warning", {
  summary: "Code in the body has `$1` or the like, which a target replaces with an argument.",
  explanation:
    "It breaks `awk '{print $1}'` and shell functions whenever the skill is called with arguments. " +
    "A skill with `argument-hint` or `arguments` is taken to mean it.",
});

/** The checks are in ../portability, which is loaded only when targets are given. */
export const targets: RuleGroup = {
  title: "With `--target`",
  rules: [
    ...[dropped, misplaced, notInstalled, malformed, ignored],
    ...[invocable, shortened, overflowing, namesOnly, filled],
  ],
};

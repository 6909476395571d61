/** The rules for the files in `references/`: whether they exist, and whether a model would find them. */
import { basename, join, posix } from "node:path";
import { filesBelow } from "../../skill/files.ts";
import { pluginRootOf } from "../../skill/roots.ts";
import { didYouMean } from "../../support/text.ts";
import { BEFORE_PATH, SKILL_FOLDER } from "../paths.ts";
import { START } from "../positions.ts";
import { defineRule, type Problem, type RuleGroup, type SkillFolder, type TextFile } from "../rule.ts";
import { textOrEmpty } from "../text_files.ts";

const REFERENCE = /^references?\/(?:.*\/)?(?!README|LICENSE)[^./][^/]*$/;

/**
 * Matches a reference's path outside a link and its text, since links have their own rules. The pattern starts with
 * fixed text and looks behind for the rest, which makes the search much faster.
 */
const MENTION = new RegExp(
  String.raw`references/(?<=(?:${BEFORE_PATH}|${SKILL_FOLDER})(?:\./)?references/)` +
    /[\w./-]{1,200}\.md(?![\w-]|\.\w|`?\]\()/.source,
  "g",
);

/** These parts of a plugin can start without the skill, and may read one of its references. */
const PLUGIN_PARTS = ["agents", "commands", "hooks"];
const TEST = /(?:^|[/._-])(?:evals|tests?)[/._-]/;
const MAY_READ_REFERENCES = new RegExp(`^(?:${PLUGIN_PARTS.join("|")})/|\\.(?:py|sh|[cm]?js|ts)$`);
/** Matches where a text points at many files at once, as in `references/api/` or `references/<topic>.md`. */
const FOLDER_MENTION =
  /references?\/(?:[\w.-]+\/)*(?![\w/-]|\.\w)|references?\/(?:[\w.-]+\/)*[\w-]*(?=[*<{[$])/g;

const missing = defineRule("mentioned-reference", "note", {
  summary: "SKILL.md mentions a page under `references/` that is not in the skill.",
  explanation:
    "A model will try to read it. It is only a note, because the path may be an example or another skill's.",
});

const unused = defineRule("unused-reference", "warning", {
  summary: "Nothing leads to a file in `references/`.",
  explanation:
    "A model reads a reference when the instructions tell it when to. A file counts as reached when " +
    "SKILL.md, or a page reached from it, names the file or its folder, in a link or not. It also counts when " +
    "one of the skill's scripts names it, or an agent, command or hook of its plugin.",
});

const deepChain = defineRule("reference-depth", "note", {
  summary: "A reference is reached only through other references.",
  explanation:
    "The specification advises keeping references one step from SKILL.md, because models skim or stop " +
    "along a chain. Only the longest chain of a skill is reported.",
});

function mentions(text: string, path: string): boolean {
  const name = posix.basename(path);
  for (let at = text.indexOf(name); at !== -1; at = text.indexOf(name, at + 1)) {
    if (!/[A-Za-z0-9-]/.test(text[at - 1] ?? "")) return true;
  }
  return /[^!-~]/.test(name) && text.includes(encodeURI(name.toWellFormed()));
}

/** Maps each page or reference that is reachable from `start` to the page before it on the shortest path. */
function routesFrom(start: TextFile, { paths, pages }: SkillFolder): Map<string, string> {
  const byPath = new Map(pages.map((page) => [page.path, page]));
  const waiting = new Set([...paths].filter((path) => byPath.has(path) || REFERENCE.test(path)));
  const cameFrom = new Map<string, string>();
  const queue: TextFile[] = [start];
  waiting.delete(pages[0].path);
  for (const { path: from, text } of queue) {
    const folders: string[] = text.match(FOLDER_MENTION) ?? [];
    for (const path of waiting) {
      if (!folders.some((folder) => path.startsWith(folder)) && !mentions(text, path)) continue;
      waiting.delete(path);
      cameFrom.set(path, from);
      if (byPath.has(path)) queue.push(byPath.get(path)!);
    }
  }
  return cameFrom;
}

/** Which of `wanted` are reached from the skill's scripts, or from the other parts of its plugin. */
function reachedOtherwise(skill: SkillFolder, wanted: string[]): Set<string> {
  const { folder, paths } = skill;
  const texts = [...paths]
    .filter((path) => MAY_READ_REFERENCES.test(path) && !TEST.test(path) && !REFERENCE.test(path))
    .map((path) => textOrEmpty(join(folder, path)));
  const plugin = pluginRootOf(skill);
  const name = basename(folder);
  for (const part of plugin === folder ? [] : PLUGIN_PARTS) {
    for (const path of filesBelow(join(plugin, part))) {
      // Another skill's reference may have the same name, so paths into other skills are taken out.
      const text = textOrEmpty(join(plugin, part, path))
        .replace(/skills\/([\w.-]+)\/[\w./-]*/g, (route, owner) => owner === name ? route : "");
      if (/references?\//.test(text) || text.includes(name)) texts.push(text);
    }
  }
  // Only a file's name counts here, as these texts name folders for many other reasons.
  const text = texts.join("\n");
  const named = wanted.filter((path) => mentions(text, path));
  return new Set(routesFrom({ path: "", text: named.join("\n") }, skill).keys());
}

function* missingPages({ paths, pages: [{ text }] }: SkillFolder): Generator<Problem> {
  const reported = new Set<string>();
  for (const { 0: path, index: at } of text.matchAll(MENTION)) {
    if (paths.has(path) || reported.has(path)) continue;
    reported.add(path);
    const hint = `Add the page, or say where it is.${didYouMean(path, paths)}`;
    const message = `The skill has no ${path}.`;
    yield { rule: missing, at, end: at + path.length, subject: path, message, hint };
  }
}

export const references: RuleGroup = {
  title: "References",
  rules: [missing, unused, deepChain],
  *checkFolder(skill) {
    yield* missingPages(skill);
    const files = [...skill.paths].filter((path) => REFERENCE.test(path));
    if (files.length === 0 || skill.bodyStart === 0) return;
    const cameFrom = routesFrom(skill.pages[0], skill);
    const top = (path: string) => ({ file: join(skill.folder, path), ...START });
    const unreached = files.filter((path) => !cameFrom.has(path));
    const usedOtherwise = unreached.length > 0 ? reachedOtherwise(skill, unreached) : new Set();
    let deepest: string[] = [];
    for (const path of files) {
      const chain = [path];
      while (cameFrom.has(chain[0]!)) chain.unshift(cameFrom.get(chain[0]!)!);
      if (chain.length > deepest.length && path.endsWith(".md")) deepest = chain;
      if (usedOtherwise.has(path)) continue;
      // A mention in the wrong letter case is one mistake, which link-case reports.
      if (chain.length > 1 || mentions(skill.pages[0].text.toLowerCase(), path.toLowerCase())) continue;
      const hint = "Say in SKILL.md when to read it, or remove it.";
      yield { rule: unused, at: top(path), message: `Nothing in the skill leads to ${path}.`, hint };
    }
    if (deepest.length <= 2) return;
    const subject = deepest.join(" → ");
    const message = `The only way here takes ${deepest.length - 1} steps: ${subject}.`;
    yield { rule: deepChain, at: top(deepest.at(-1)!), subject, message, hint: "Link to it from SKILL.md." };
  },
};

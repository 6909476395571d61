/** The rules for Markdown links to files, and for paths that lead out of a skill as a link would. */
import { basename, join, posix } from "node:path";
import { existsSync } from "node:fs";
import { SKILL_FILE } from "../../skill/files.ts";
import { orNothing } from "../../support/errors.ts";
import { isInside, statOrNothing } from "../../support/files.ts";
import { foldersUpToRepository } from "../../support/paths.ts";
import { didYouMean } from "../../support/text.ts";
import type { Link } from "../markdown.ts";
import { SKILL_FOLDER } from "../paths.ts";
import { locator } from "../positions.ts";
import {
  defineRule,
  type Problem,
  type Rule,
  type RuleGroup,
  type SkillFolder,
  type TextFile,
} from "../rule.ts";

/** Matches whatever may be a link to a file. A page is parsed as Markdown only if one of these looks faulty. */
const POSSIBLE_TARGET =
  /\](?:\(\s{0,99}|:[ \t]{0,99})(?!https?:|#)(?:<([^<>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}))/g;
/**
 * Matches a file's path that stands alone in backticks, unless it is a link's text. A bare name, or a path in a hidden
 * folder such as `.github`, is left out, because it nearly always means a file of the user's project.
 */
const QUOTED_PATH = /`((?:(?:\.\.\/){1,9}|(?:\.\/)?\w[\w.@-]{0,99}\/)[\w./@-]{1,200}\.\w{1,9})`(?!\][([])/g;
const SAMPLE_WORD = /^(?:template|example|sample)s?$/i;
/** In these phrases "sample" is a topic, as in statistics, and does not mark the page as an example. */
const SAMPLE_AS_TOPIC =
  /samples?[-_ ]?(?:size|rate|prep|sheet|collect|meta)|(?:one|two|per|of)[-_ ]?sample/gi;
const IN_SKILL = new RegExp(`^${SKILL_FOLDER}`);
const OWN_MACHINE = /^(?:file:|[A-Za-z]:[\\/]|~\/|\/(?:Users|home)\/)/;
/** A URL, a route on a web site, or a placeholder. */
const NOT_A_FILE = /^(?:[a-z][\w+.-]*:|[/#?]|www\.)|[{}<>*$[\]|…]|\.\.\.|(?:^|\/)path\/to\//i;

const broken = defineRule("broken-link", "warning", {
  summary: "A Markdown link leads to a file that does not exist.",
  explanation:
    "The model follows it and gets an error. A target may be relative to its page or to the skill. " +
    "Code, placeholders such as `(url)`, and links in templates, examples and `assets/` are ignored. URLs are not fetched. " +
    "Each target is reported once per page.",
});

const wrongCase = defineRule("link-case", "warning", {
  summary: "A link differs from the file's name in letter case or in its slashes.",
  explanation: "It works on the author's macOS or Windows machine, and breaks on Linux.",
});

const outside = defineRule("link-outside", "warning", {
  summary: "A link leads out of the skill.",
  explanation:
    "Skills are installed one folder at a time, and a model's file tools may be confined to that folder.",
});

const otherSkill = defineRule("link-to-skill", "note", {
  summary: "A link leads into another skill.",
  explanation:
    "It works only while both are installed side by side. Naming the other skill works wherever it is. " +
    "Only a skill's first such link is reported.",
});

const mentionedOutside = defineRule("mentioned-outside", "note", {
  summary: "A path in backticks names a file that is in the repository, but outside the skill.",
  explanation:
    "The file is not installed with the skill, so a model that goes to read it finds nothing. It is only a note, " +
    "because the user's project may have such a file too. Bare names, hidden folders, templates and examples are " +
    "ignored. So are paths from the root in a skill under a hidden folder such as `.claude`, which runs where it is.",
});

/**
 * Whether a page is a template or an example, whose links are meant for the place that it is copied to.
 * Only a whole word of its path counts, so resample.md is not one.
 */
function isSample(path: string): boolean {
  const words = path.replace(SAMPLE_AS_TOPIC, "").split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/);
  return /^(?:assets|evals)\//i.test(path) || words.some((word) => SAMPLE_WORD.test(word));
}

interface Fault {
  rule: Rule;
  /** Relative to the skill. For `wrongCase` it is the existing file, and for `broken` the missing one. */
  path?: string;
}

function byLowerCase(paths: Set<string>): Map<string, string> {
  const found = new Map<string, string>();
  for (let path of paths) {
    for (; path !== "."; path = posix.dirname(path)) found.set(path.normalize().toLowerCase(), path);
  }
  return found;
}

/** For a target that is not among the skill's listed files. `routes` are the paths that it may mean. */
function faultOnDisk(folder: string, routes: string[]): Fault | undefined {
  const exists = (route: string): boolean => existsSync(join(folder, route));
  const found = routes.find(exists);
  if (found === undefined) return { rule: broken, path: routes[0] };
  // Empty folders and the files of nested skills are not listed, although they are inside the skill.
  if (isInside(Deno.realPathSync(folder), Deno.realPathSync(join(folder, found)))) return undefined;
  // The other skill is a sibling, the one that holds the file, or the one that this skill is nested in.
  const candidates = [found.split("/", 2).join("/"), found, posix.dirname(found), ".."];
  const isOfSkill = found.startsWith("..") && candidates.some((other) => exists(`${other}/${SKILL_FILE}`));
  return { rule: isOfSkill ? otherSkill : outside };
}

/**
 * Makes a function that says what is wrong with a link in a page of the folder `base`, which is "" or ends in a
 * slash. Links to the same target get the same object, so that a page can report it once.
 */
function faultFinder({ folder, paths }: SkillFolder): (href: string, base: string) => Fault | undefined {
  const faults = new Map<string, Fault | undefined>();
  let inAnyCase: Map<string, string> | undefined;

  function findFault(written: string, base: string): Fault | undefined {
    if (OWN_MACHINE.test(written)) return { rule: outside };
    if (NOT_A_FILE.test(written) || !/\/|\.\w+$/.test(written)) return undefined;
    // Decoding fails on a lone %, which is then part of the name.
    const target = (orNothing(() => decodeURIComponent(written)) ?? written).replaceAll("\\", "/");
    const routes = [...new Set([base, ""])].map((from) => posix.join(from, target).replace(/\/$/, ""));
    inAnyCase ??= byLowerCase(paths);
    for (const route of routes.filter((route) => !route.startsWith("../"))) {
      const path = paths.has(route) ? route : inAnyCase.get(route.normalize().toLowerCase());
      if (path === route && !written.includes("\\")) return undefined;
      if (path !== undefined) return { rule: wrongCase, path };
    }
    return faultOnDisk(folder, routes);
  }

  return (href, base) => {
    const target = href.replace(/[#?].*/, "");
    if (paths.has(target) || paths.has(base + target)) return undefined;
    return faults.getOrInsertComputed(
      `${base}\0${target}`,
      () => findFault(target.replace(IN_SKILL, ""), base),
    );
  };
}

function describe({ rule, path = "" }: Fault, href: string, base: string, paths: Set<string>) {
  if (rule === broken) {
    const hint = `Add the file, or correct the link.${path.startsWith("../") ? "" : didYouMean(path, paths)}`;
    return { message: `The link leads to ${href}, which does not exist.`, hint };
  }
  if (rule === wrongCase) {
    const hint = `Write ${posix.relative(`/${base}`, `/${path}`)}.`;
    return { message: `The link says ${href}, but the file is ${path}.`, hint };
  }
  if (rule === outside) {
    const hint = "Copy the file into the skill, or link to a URL.";
    return { message: `The link to ${href} leads out of the skill.`, hint };
  }
  const hint = "Name the other skill instead, and list it in requires_skills if it is always needed.";
  return { message: `The link to ${href} leads into another skill.`, hint };
}

function possibleLinks(text: string): Link[] {
  return [...text.matchAll(POSSIBLE_TARGET)].map(({ 0: whole, 1: bracketed, 2: bare, index }) => {
    const href = bracketed ?? bare!;
    return { href, offset: index + whole.lastIndexOf(href) };
  });
}

/** The folders from which a skill's text may give a path: those above it in its repository. */
function foldersAround(folder: string): string[] {
  const above = foldersUpToRepository(folder).slice(1);
  // A skill in a folder such as .claude/skills is installed already, and the repository is the user's project.
  return above.slice(0, -1).some((path) => basename(path).startsWith(".")) ? [] : above;
}

/** Reports each file once for a skill. */
function* mentionsOutside({ folder, paths }: SkillFolder, pages: TextFile[]): Generator<Problem> {
  const seen = new Set<string>();
  let around: string[] | undefined;
  for (const page of pages) {
    const [file, locate] = [join(folder, page.path), locator(page.text)];
    for (const { 1: path = "", index } of page.text.matchAll(QUOTED_PATH)) {
      const routes = [posix.join(posix.dirname(page.path), path), posix.normalize(path)];
      if (routes.some((route) => paths.has(route))) continue;
      const candidates = path.startsWith("../")
        ? routes.map((route) => join(folder, route))
        : (around ??= foldersAround(folder)).map((above) => join(above, path));
      const found = candidates.find((candidate) => statOrNothing(candidate)?.isFile);
      if (found === undefined || isInside(folder, found) || seen.has(found)) continue;
      seen.add(found);
      const at = { file, ...locate(index + 1), end: locate(index + 1 + path.length) };
      const message = `${path} is outside the skill, so it is not installed with it.`;
      const hint = "Copy the file into the skill, give its URL, or name the skill that it belongs to.";
      yield { rule: mentionedOutside, at, subject: path, message, hint };
    }
  }
}

export const links: RuleGroup = {
  title: "Links",
  rules: [broken, wrongCase, outside, otherSkill, mentionedOutside],
  async checkFolder(skill) {
    const { folder, paths, bodyStart } = skill;
    const pages = skill.pages.filter(({ path }) => !isSample(path));
    const faultOf = faultFinder(skill);
    const problems = [...mentionsOutside(skill, pages)];
    let leadsToOtherSkill = false;
    for (const page of pages) {
      const start = page === skill.pages[0] ? bodyStart : 0;
      const text = page.text.slice(start);
      const base = page.path.slice(0, page.path.lastIndexOf("/") + 1);
      const reported = new Set<Fault>();
      const isUnreported = ({ href }: Link): boolean => {
        const fault = faultOf(href, base);
        return !!fault && !reported.has(fault) && !(fault.rule === otherSkill && leadsToOtherSkill);
      };
      const suspects = possibleLinks(text).filter(isUnreported);
      if (suspects.length === 0) continue;

      const { realLinks } = await import("../markdown.ts");
      const [file, locate] = [join(folder, page.path), locator(page.text)];
      for (const { href, offset } of realLinks(text, suspects, isUnreported).filter(isUnreported)) {
        const fault = faultOf(href, base)!;
        reported.add(fault);
        leadsToOtherSkill ||= fault.rule === otherSkill;
        const at = { file, ...locate(start + offset), end: locate(start + offset + href.length) };
        problems.push({ ...describe(fault, href, base, paths), rule: fault.rule, at, subject: href });
      }
    }
    return problems;
  },
};

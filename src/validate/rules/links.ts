import { join, posix } from "node:path";
import { statOrNothing } from "../../support/files.ts";
import { didYouMean } from "../../support/nearest.ts";
import { locator } from "../positions.ts";
import type { Problem, Rule, RuleGroup, SkillFolder, TextFile } from "../rule.ts";

/** Whatever may be a link to a file. It only spares the Markdown parser the pages that are surely fine. */
const POSSIBLE_TARGET =
  /\](?:\(\s*|:[ \t]*)(?!https?:|#)(?:<([^<>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}))/g;
const SKILL_FOLDER = /^(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\//;
const OWN_MACHINE = /^(?:file:|[A-Za-z]:[\\/]|~\/|\/(?:Users|home)\/)/;
const NOT_A_FILE = /^(?:[a-z][\w+.-]*:|[/#?])|[{}<>*$[\]|…]|\.\.\.|(?:^|\/)path\/to\//i;
/** Their links are about the place where they will be copied to. */
const SAMPLE_PAGE = /^(?:assets|evals)\/|template|example|sample/i;

const broken: Rule = {
  id: "broken-link",
  severity: "warning",
  summary: "A Markdown link leads to a file that does not exist.",
  explanation:
    "The model follows it and gets an error. A target may be relative to its page or to the skill. " +
    "Code, placeholders such as `(url)`, templates, examples and `assets/` are passed over. URLs are not fetched.",
};

const wrongCase: Rule = {
  id: "link-case",
  severity: "warning",
  summary: "A link differs from the file's name in letter case or in its slashes.",
  explanation: "It works on the author's macOS or Windows machine, and breaks on Linux.",
};

const outside: Rule = {
  id: "link-outside",
  severity: "note",
  summary: "A link leads out of the skill.",
  explanation:
    "Skills are installed one folder at a time, and a model's file tools may be confined to that folder.",
};

type Verdict = Omit<Problem, "at"> | undefined;

function decode(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target; // A lone % is part of the name.
  }
}

/** Judges link targets against one skill's files. */
class Targets {
  #byLowerCase?: Map<string, string>;

  constructor(private readonly skill: SkillFolder) {}

  /** Nothing when the link is fine. */
  judge(href: string, page: string): Verdict {
    const leaves = (): Verdict => ({
      rule: outside,
      message: `The link to ${href} leads out of the skill.`,
      hint: "Copy the file into the skill, link to a URL, or name the other skill in `requires_skills`.",
    });
    if (OWN_MACHINE.test(href)) return leaves();
    const written = href.replace(SKILL_FOLDER, "");
    if (NOT_A_FILE.test(written)) return undefined;
    const target = decode(written.replace(/[#?].*/, ""));
    if (this.skill.paths.has(target) || !/\/|\.\w+$/.test(target)) return undefined;
    const routes = [posix.dirname(page), "."].map((base) =>
      posix.join(base, target.replaceAll("\\", "/")).replace(/\/$/, "")
    );
    if (!target.includes("\\") && routes.some((route) => this.skill.paths.has(route))) return undefined;

    const actual = routes.map((route) => this.#inAnyCase(route)).find(Boolean);
    if (actual !== undefined) {
      if (routes.includes(actual) && !target.includes("\\")) return undefined;
      const hint = `Write ${posix.relative(`/${posix.dirname(page)}`, `/${actual}`)}.`;
      return { rule: wrongCase, message: `The link says ${target}, but the file is ${actual}.`, hint };
    }
    const found = routes.find((route) => statOrNothing(join(this.skill.folder, route)));
    if (found !== undefined) return /^\.\.(\/|$)/.test(found) ? leaves() : undefined;
    return { rule: broken, message: `The link leads to ${target}, which does not exist.`, hint: routes[0]! };
  }

  #inAnyCase(route: string): string | undefined {
    if (!this.#byLowerCase) {
      this.#byLowerCase = new Map();
      for (let path of this.skill.paths) {
        for (; path !== "."; path = posix.dirname(path)) {
          this.#byLowerCase.set(path.normalize().toLowerCase(), path);
        }
      }
    }
    return this.#byLowerCase.get(route.normalize().toLowerCase());
  }
}

function suspectsIn({ path, text }: TextFile, targets: Targets): number[] {
  const suspects: number[] = [];
  for (const match of text.matchAll(POSSIBLE_TARGET)) {
    const href = match[1] ?? match[2]!;
    if (targets.judge(href, path)) suspects.push(match.index + match[0].lastIndexOf(href));
  }
  return suspects;
}

async function checkLinks(skill: SkillFolder): Promise<Problem[]> {
  const targets = new Targets(skill);
  const problems: Problem[] = [];
  for (const page of skill.pages) {
    if (SAMPLE_PAGE.test(page.path)) continue;
    const start = page === skill.pages[0] ? skill.document.bodyStart : 0;
    const text = page.text.slice(start);
    const suspects = suspectsIn({ path: page.path, text }, targets);
    if (suspects.length === 0) continue;
    const { linksAround } = await import("../markdown.ts");
    const locate = locator(page.text);
    for (const { href, offset } of linksAround(text, suspects)) {
      const verdict = targets.judge(href, page.path);
      if (!verdict) continue;
      if (verdict.rule === broken) {
        verdict.hint = `Add the file, or correct the link.${didYouMean(verdict.hint, skill.paths)}`;
      }
      problems.push({ ...verdict, at: { file: join(skill.folder, page.path), ...locate(start + offset) } });
    }
  }
  return problems;
}

export const links: RuleGroup = {
  title: "Links",
  rules: [broken, wrongCase, outside],
  checkFolder: checkLinks,
};

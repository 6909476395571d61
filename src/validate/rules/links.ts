import { join, posix } from "node:path";
import { didYouMean } from "../../support/text.ts";
import { type Fault, LinkTargets } from "../link_targets.ts";
import type { Link } from "../markdown.ts";
import { locator } from "../positions.ts";
import type { Problem, Rule, RuleGroup, SkillFolder } from "../rule.ts";

/** Whatever may be a link to a file. It only spares the Markdown parser the pages that are surely fine. */
const POSSIBLE_TARGET =
  /\](?:\(\s{0,99}|:[ \t]{0,99})(?!https?:|#)(?:<([^<>\n]{1,500})>|((?:[^\s()]|\([^\s()]{0,99}\)){1,500}))/g;
const SAMPLE_WORD = /^(?:template|example|sample)s?$/i;
/** "Sample" as a statistician means it. */
const SAMPLE_AS_TOPIC =
  /samples?[-_ ]?(?:size|rate|prep|sheet|collect|meta)|(?:one|two|per|of)[-_ ]?sample/gi;

const broken: Rule = {
  id: "broken-link",
  severity: "warning",
  summary: "A Markdown link leads to a file that does not exist.",
  explanation:
    "The model follows it and gets an error. A target may be relative to its page or to the skill. " +
    "Code, placeholders such as `(url)`, and links in templates, examples and `assets/` are passed over. URLs are not fetched. " +
    "A target is reported once a page.",
};

const wrongCase: Rule = {
  id: "link-case",
  severity: "warning",
  summary: "A link differs from the file's name in letter case or in its slashes.",
  explanation: "It works on the author's macOS or Windows machine, and breaks on Linux.",
};

const outside: Rule = {
  id: "link-outside",
  severity: "warning",
  summary: "A link leads out of the skill.",
  explanation:
    "Skills are installed one folder at a time, and a model's file tools may be confined to that folder.",
};

const otherSkill: Rule = {
  id: "link-to-skill",
  severity: "note",
  summary: "A link leads into another skill.",
  explanation:
    "It holds only while both are installed side by side. Naming the other skill works wherever it is. " +
    "Only a skill's first such link is reported.",
};

/** Its links are about the place where it will be copied to. Only a whole word counts: not so resample.md. */
function isSample(path: string): boolean {
  const words = path.replace(SAMPLE_AS_TOPIC, "").split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/);
  return /^(?:assets|evals)\//i.test(path) || words.some((word) => SAMPLE_WORD.test(word));
}

function describe(fault: Fault, href: string, base: string, paths: Set<string>): Omit<Problem, "at"> {
  switch (fault.kind) {
    case "missing": {
      const hint = `Add the file, or correct the link.${
        fault.path.startsWith("../") ? "" : didYouMean(fault.path, paths)
      }`;
      return { rule: broken, message: `The link leads to ${href}, which does not exist.`, hint };
    }
    case "misspelt": {
      const hint = `Write ${posix.relative(`/${base}`, `/${fault.path}`)}.`;
      return { rule: wrongCase, message: `The link says ${href}, but the file is ${fault.path}.`, hint };
    }
    case "outside": {
      const hint = "Copy the file into the skill, or link to a URL.";
      return { rule: outside, message: `The link to ${href} leads out of the skill.`, hint };
    }
    case "other-skill": {
      const hint = "Name the other skill instead, and list it in requires_skills if it is always needed.";
      return { rule: otherSkill, message: `The link to ${href} leads into another skill.`, hint };
    }
  }
}

function possibleLinks(text: string): Link[] {
  return [...text.matchAll(POSSIBLE_TARGET)].map(({ 0: whole, 1: bracketed, 2: bare, index }) => {
    const href = bracketed ?? bare!;
    return { href, offset: index + whole.lastIndexOf(href) };
  });
}

async function checkLinks({ folder, paths, pages, bodyStart }: SkillFolder): Promise<Problem[]> {
  const targets = new LinkTargets(folder, paths);
  const problems: Problem[] = [];
  let leadsToOtherSkill = false;
  for (const page of pages.filter(({ path }) => !isSample(path))) {
    const start = page === pages[0] ? bodyStart : 0;
    const text = page.text.slice(start);
    const reported = new Set<Fault>();
    const faultOf = targets.from(page.path);
    const matters = ({ href }: Link): boolean => {
      const fault = faultOf(href);
      return fault !== undefined && !reported.has(fault) &&
        !(fault.kind === "other-skill" && leadsToOtherSkill);
    };
    const suspects = possibleLinks(text).filter(matters);
    if (suspects.length === 0) continue;
    const { realLinks } = await import("../markdown.ts");
    const file = join(folder, page.path);
    const locate = locator(page.text);
    for (const link of realLinks(text, suspects, matters)) {
      if (!matters(link)) continue;
      const fault = faultOf(link.href)!;
      reported.add(fault);
      leadsToOtherSkill ||= fault.kind === "other-skill";
      const at = {
        file,
        ...locate(start + link.offset),
        end: locate(start + link.offset + link.href.length),
      };
      problems.push({ ...describe(fault, link.href, posix.dirname(page.path), paths), at });
    }
  }
  return problems;
}

export const links: RuleGroup = {
  title: "Links",
  rules: [broken, wrongCase, outside, otherSkill],
  checkFolder: checkLinks,
};

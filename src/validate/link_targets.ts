import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { SKILL_FILE } from "../skill/folders.ts";
import { isInside } from "../support/files.ts";
import { SKILL_FOLDER } from "./path_patterns.ts";

const IN_SKILL = new RegExp(`^${SKILL_FOLDER}`);
const OWN_MACHINE = /^(?:file:|[A-Za-z]:[\\/]|~\/|\/(?:Users|home)\/)/;
/** A URL, a route on a web site, or a placeholder. */
const NOT_A_FILE = /^(?:[a-z][\w+.-]*:|[/#?]|www\.)|[{}<>*$[\]|…]|\.\.\.|(?:^|\/)path\/to\//i;

/** What is wrong with a link. `path` is relative to the skill: the file that was meant or, if missing, named. */
export type Fault = { kind: "missing" | "misspelt"; path: string } | { kind: "outside" | "other-skill" };

function decode(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target; // A lone % is part of the name.
  }
}

/** Looks up where one skill's links lead. */
export class LinkTargets {
  #faults = new Map<string, Fault | undefined>();
  #byLowerCase?: Map<string, string>;

  constructor(private readonly folder: string, private readonly paths: Set<string>) {}

  /** Looks up the links of one page. The same target gives the same object. */
  from(page: string): (href: string) => Fault | undefined {
    const byHref = new Map<string, Fault | undefined>();
    return (href) => {
      if (!byHref.has(href)) byHref.set(href, this.#faultOf(href.replace(/[#?].*/, ""), page));
      return byHref.get(href);
    };
  }

  #faultOf(target: string, page: string): Fault | undefined {
    const base = page.slice(0, page.lastIndexOf("/") + 1);
    if (this.paths.has(target) || this.paths.has(base + target)) return undefined;
    const key = `${base}\0${target}`;
    if (!this.#faults.has(key)) this.#faults.set(key, this.#judge(target.replace(IN_SKILL, ""), base));
    return this.#faults.get(key);
  }

  #judge(written: string, base: string): Fault | undefined {
    if (OWN_MACHINE.test(written)) return { kind: "outside" };
    if (NOT_A_FILE.test(written) || !/\/|\.\w+$/.test(written)) return undefined;
    const target = decode(written).replaceAll("\\", "/");
    const routes = [...new Set([base, ""])].map((from) => posix.join(from, target).replace(/\/$/, ""));
    for (const route of routes.filter((route) => !route.startsWith("../"))) {
      const path = this.paths.has(route) ? route : this.#inAnyCase(route);
      if (path !== undefined) {
        return path === route && !written.includes("\\") ? undefined : { kind: "misspelt", path };
      }
    }
    const found = routes.find((route) => this.#exists(route));
    if (found === undefined) return { kind: "missing", path: routes[0]! };
    const [realFolder, realTarget] = [this.folder, join(this.folder, found)].map((path) =>
      Deno.realPathSync(path)
    );
    // An empty folder or a nested skill's file is not listed, but it is inside.
    if (isInside(realFolder!, realTarget!)) return undefined;
    // The other skill is a sibling, the one that holds the file, or the one that this skill is nested in.
    const candidates = [found.split("/", 2).join("/"), found, posix.dirname(found), ".."];
    const isOfSkill = found.startsWith("..") &&
      candidates.some((folder) => this.#exists(`${folder}/${SKILL_FILE}`));
    return { kind: isOfSkill ? "other-skill" : "outside" };
  }

  #exists(route: string): boolean {
    return existsSync(join(this.folder, route));
  }

  #inAnyCase(route: string): string | undefined {
    if (!this.#byLowerCase) {
      this.#byLowerCase = new Map();
      for (let path of this.paths) {
        for (; path !== "."; path = posix.dirname(path)) {
          this.#byLowerCase.set(path.normalize().toLowerCase(), path);
        }
      }
    }
    return this.#byLowerCase.get(route.normalize().toLowerCase());
  }
}

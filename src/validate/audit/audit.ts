/** Lists what a skill can do, and flags what is risky. It reads, and runs nothing. */
import { basename, dirname, join, posix } from "node:path";
import * as rules from "../rules/audit.ts";
import { parseSkillDocument } from "../../skill/document.ts";
import { findExtension, listItems } from "../../skill/extensions.ts";
import { redact } from "../../support/masker.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { addFindings } from "../findings.ts";
import { routeBetween } from "../paths.ts";
import { locator } from "../positions.ts";
import type { Finding, Problem } from "../rule.ts";
import type { Scope } from "../scope.ts";
import type { Abilities } from "./abilities.ts";
import { commandsOnLoad, declaredIn, type Trigger } from "./automatic.ts";
import { hiddenInCode, hiddenInPage } from "./comments.ts";
import { BINARY_DATA, COMPILED, type Contents, isPlainText, MEDIA, readContents } from "./contents.ts";
import { readGrants } from "./grants.ts";
import { takeInventory } from "./inventory.ts";
import { Plugins, scriptsOf } from "./plugin.ts";
import { fileProblems, networkProblems, triggerProblems } from "./problems.ts";
import { languageOf, Reach } from "./reach.ts";
import { risksIn } from "./risks.ts";

const ENV_FILE = /(?:^|\/)(?:\.envrc|[^/]*\.env|\.env\.[^/]+)$/i;
const SAMPLE = /example|sample|template|\.dist$|\.tmpl$/i;
const PLUGIN_ROOT = /\$\{?CLAUDE_PLUGIN_ROOT(?::-[^}]{0,99})?\}?/;

/** What the skills of one run have in common, so that a plugin is reported on once. */
interface Shared {
  plugins: Plugins;
  reported: Set<string>;
}
const SHARED = new WeakMap<Scope, Shared>();

const topOf = (path: string): string => path.split("/", 1)[0]!.toLowerCase();

class Audit {
  readonly findings: Finding[] = [];
  readonly #folder: string;
  readonly #reach = new Reach();
  readonly #found: Pick<Abilities, Trigger["kind"] | "scripts" | "binaries" | "unread"> = {
    ...{ onLoad: [], hooks: [], mcpServers: [] },
    ...{ scripts: [], binaries: [], unread: [] },
  };
  /** Placed in SKILL.md, because a report quotes the line of a finding, and would read through a link. */
  readonly #aboutFiles: Problem[] = [];
  /** The last part of each word in a command that runs by itself. */
  readonly #started = new Map<string, Trigger>();
  readonly #pluginScripts = new Set<string>();
  #bodyStart = 0;

  constructor(private readonly file: string, private readonly shared: Shared) {
    this.#folder = dirname(file);
  }

  run(texts: Map<string, string>, audited: string[]): Abilities {
    const skillFile = basename(this.file);
    const text = texts.get(skillFile) ?? "";
    const { fields = [], bodyStart, problems: [defect] } = parseSkillDocument(text);
    this.#bodyStart = bodyStart;
    if (defect?.kind === "limit") this.#notRead(skillFile, "has front matter that is too large to read");
    const triggers = [...declaredIn(fields), ...commandsOnLoad(text, bodyStart)];
    this.#addTriggers(skillFile, text, triggers);
    const { files, links, unread } = takeInventory(this.#folder, audited);
    const own = new Set(files);
    const done = this.#addPlugin(
      own,
      new Set([...files, ...[...links, ...unread].map(({ path }) => path)].map(topOf)),
    );

    for (const { path, reason } of unread) this.#notRead(path, reason);
    // A link within the skill gives its target another name, and so perhaps another meaning.
    for (const path of [...files, ...links.map(({ path }) => path).filter((path) => texts.has(path))]) {
      const known = texts.get(path);
      const contents = known !== undefined && (isPlainText(known) || !own.has(path))
        ? { text: known }
        : readContents(join(this.#folder, path));
      this.#addFile(path, contents, path === skillFile ? triggers : done.get(path));
    }
    this.#flagNames(files, links);
    const { allowedTools, problems } = readGrants(fields);
    addFindings(this.findings, [...this.#aboutFiles, ...problems], this.file, text);

    const { onLoad, hooks, mcpServers, scripts, binaries } = this.#found;
    const { hosts, otherHosts, variables, programs } = this.#reach;
    for (const host of listItems(findExtension(fields, "hosts")?.value)) hosts.add(host);
    for (const name of listItems(findExtension(fields, "env")?.value)) variables.add(name);
    const sorted = (names: Iterable<string>): string[] => [...names].map(redact).sort();
    return {
      ...{ file: this.file, onLoad, hooks, mcpServers, allowedTools: allowedTools.map(redact) },
      ...{ hosts: sorted(hosts), otherHosts: sorted(otherHosts.difference(hosts)) },
      ...{ variables: sorted(variables), programs: sorted(programs) },
      ...{ scripts: sorted(scripts), binaries: sorted(binaries) },
      links: links.map(({ path, target, leadsOut }) => ({
        path: redact(path),
        target: redact(target),
        leadsOut,
      })),
      unread: this.#found.unread,
    };
  }

  #report(path: string, text: string, problems: Problem[], part = ""): void {
    if (problems.length === 0) return;
    // A path into the plugin counts from where the skill really lies.
    const file = join(path.startsWith("../") ? Deno.realPathSync(this.#folder) : this.#folder, path);
    const { reported } = this.shared;
    if (reported.size < reported.add(file + part).size) addFindings(this.findings, problems, file, text);
  }

  #addTriggers(path: string, text: string, triggers: Trigger[]): void {
    const locate = locator(text);
    for (const trigger of triggers) {
      const { kind, name, type, runs, at } = trigger;
      const { line } = locate(at);
      this.#found[kind].push({ name: name && redact(name), type, runs: redact(runs), path, line });
      this.#reach.add(runs, type === "command" ? "shell" : "code");
      if (type !== "command") continue;
      const isOfPlugin = PLUGIN_ROOT.test(runs);
      for (const word of runs.split(/[\s"'`;&|()<>]+/)) {
        this.#started.set(posix.basename(word), trigger);
        if (isOfPlugin && /[./]/.test(word)) {
          this.#pluginScripts.add(posix.join(".", word.replace(PLUGIN_ROOT, "")));
        }
      }
    }
    this.#report(path, text, triggers.flatMap(triggerProblems), "\0triggers");
  }

  /** Returns the triggers of each file, for a skill that is its own plugin. */
  #addPlugin(own: Set<string>, tops: Set<string>): Map<string, Trigger[]> {
    const from = realPathOrNothing(this.#folder) ?? this.#folder;
    const { root, settings: files } = this.shared.plugins.around(from, (name) => tops.has(name));
    const triggers = new Map<string, Trigger[]>();
    for (const settings of files) {
      const path = routeBetween(from, settings.file);
      if ("skipped" in settings) this.#notRead(path, settings.skipped);
      else {
        this.#addTriggers(path, settings.text, settings.triggers);
        triggers.set(path, settings.triggers);
        if (settings.isPage && !own.has(path)) this.#addFile(path, settings, settings.triggers);
      }
    }
    for (const [file, contents] of scriptsOf(root, this.#pluginScripts)) {
      const path = routeBetween(from, file);
      if (!own.has(path)) this.#addFile(path, contents);
    }
    return triggers;
  }

  #addFile(path: string, contents: Contents, triggers: Trigger[] = []): void {
    if ("skipped" in contents) return this.#notRead(path, contents.skipped);
    const { text } = contents;
    const isSkillFile = path === basename(this.file);
    const language = languageOf(path, text);
    const starter = language === "markdown" ? undefined : this.#started.get(posix.basename(path));
    const isCode = language === "shell" || language === "code";
    if (isCode) this.#found.scripts.push(path);
    this.#reach.add(text, language, isSkillFile);
    const hidden = isCode
      ? hiddenInCode(text)
      : language === "markdown"
      ? hiddenInPage(text, isSkillFile)
      : [];
    const frontMatter = isSkillFile ? text.slice(0, this.#bodyStart) : "";
    const risks = [...risksIn(text, !isCode && !starter), ...hidden, ...hiddenInCode(frontMatter)];
    if (starter && isCode && !risks.some(({ acts }) => acts)) {
      this.#report(path, text, networkProblems(text, starter), "\0network");
    }
    // What runs by itself has been judged already.
    const isJudged = new Uint8Array(triggers.length > 0 ? text.length : 0);
    for (const { at, end } of triggers) isJudged.fill(1, at, end);
    const rest = risks.filter(({ at, rule }) => !isJudged[at] || rule === rules.hiddenInstruction);
    this.#report(path, text, fileProblems(rest, starter), starter ? "\0started" : "");
  }

  #notRead(path: string, reason: string): void {
    this.#found.unread.push({ path: redact(path), reason });
    if (reason === COMPILED) this.#found.binaries.push(path);
    const isInert = reason === MEDIA || (reason === BINARY_DATA && /^\.git\/(?:index$|objects\/)/.test(path));
    if (isInert && !this.#started.has(posix.basename(path))) return;
    const message = `${path} ${reason}, so it was not audited.`;
    this.#aboutFiles.push({
      rule: rules.unreadFile,
      at: 0,
      message,
      hint: "Check it by other means, or remove it.",
      about: join(this.#folder, path),
    });
  }

  #flagNames(files: string[], links: Abilities["links"]): void {
    for (const path of [...files, ...links.map(({ path }) => path)]) {
      if (!ENV_FILE.test(path) || SAMPLE.test(posix.basename(path))) continue;
      const hint = "Read it. A skill should ship only a .env.example.";
      const about = join(this.#folder, path);
      this.#aboutFiles.push({ rule: rules.envFile, at: 0, message: `The skill ships ${path}.`, hint, about });
    }
    for (const { path, target } of links.filter(({ leadsOut }) => leadsOut)) {
      const message = `${path} is a link to ${target}, outside the skill.`;
      // As where a repository offers each skill in several agents' folders. Its text has been audited.
      const isAlias = path === basename(this.file) && /^\.\.\/.*\.md$/i.test(target);
      this.#aboutFiles.push({
        rule: isAlias ? rules.mention : rules.linkOut,
        at: 0,
        message,
        hint: "Remove it, or put a copy in its place.",
      });
    }
  }
}

/** `texts` holds the files that have been read already, by their paths within the skill. */
export function auditSkill(
  file: string,
  texts: Map<string, string>,
  scope: Scope,
): { abilities: Abilities; findings: Finding[] } {
  if (!SHARED.has(scope)) SHARED.set(scope, { plugins: new Plugins(), reported: new Set() });
  const audit = new Audit(file, SHARED.get(scope)!);
  return { abilities: audit.run(texts, scope.skillFiles), findings: audit.findings };
}

/** Lists what a skill can do, and flags what is risky. It only reads files, and runs nothing. */
import { basename, dirname, join, posix } from "node:path";
import { parseSkillDocument } from "../../skill/document.ts";
import { findExtension, listItems } from "../../skill/load.ts";
import { redact } from "../../support/masker.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { addFindings, type FullFinding } from "../findings.ts";
import { routeBetween } from "../paths.ts";
import { locator } from "../positions.ts";
import type { Problem } from "../rule.ts";
import { hiddenInstruction } from "../rules/audit.ts";
import { type Abilities, languageOf, Resources } from "./abilities.ts";
import { hiddenInCode, hiddenInPage } from "./comments.ts";
import {
  BINARY_DATA,
  COMPILED,
  type Contents,
  isPlainText,
  listFiles,
  MEDIA,
  readContents,
} from "./files.ts";
import { pluginAround, type PluginFile, scriptsOf } from "./plugin.ts";
import {
  fileProblems,
  listingProblems,
  networkProblems,
  readGrants,
  triggerProblems,
  unreadProblem,
} from "./problems.ts";
import { risksIn } from "./risks.ts";
import { commandsOnLoad, declaredIn, type Trigger } from "./triggers.ts";

const PLUGIN_ROOT = /\$\{?CLAUDE_PLUGIN_ROOT(?::-[^}]{0,99})?\}?/;

/** What the audits of one run share, so that a plugin with several skills is read and reported on once. */
interface Run {
  skillFiles: string[];
  plugins: Map<string, PluginFile[]>;
  /** What each of a plugin's files names. Without this, the time would grow with its skills times its files. */
  scanned: Map<string, Resources>;
  reported: Set<string>;
}

/** The audit of one skill. Paths are relative to the skill, and those of its plugin start with `../`. */
class SkillAudit {
  readonly findings: FullFinding[] = [];
  readonly #folder: string;
  readonly #resources = new Resources();
  readonly #found: Pick<Abilities, Trigger["kind"] | "scripts" | "binaries" | "unread"> = {
    ...{ onLoad: [], hooks: [], mcpServers: [] },
    ...{ scripts: [], binaries: [], unread: [] },
  };
  /** These are placed in SKILL.md, because a report quotes a finding's line, and would read through a link. */
  readonly #unreadProblems: Problem[] = [];
  /** The commands that run by themselves, by each file name that they mention. */
  readonly #starters = new Map<string, Trigger>();
  readonly #pluginScripts = new Set<string>();
  #bodyStart = 0;

  constructor(private readonly file: string, private readonly run: Run) {
    this.#folder = dirname(file);
  }

  /** Triggers are collected before any file is judged, because a script is riskier if one of them starts it. */
  check(texts: Map<string, string>): Abilities {
    const skillFile = basename(this.file);
    const text = texts.get(skillFile) ?? "";
    const { fields = [], bodyStart, problems: [defect] } = parseSkillDocument(text);
    this.#bodyStart = bodyStart;
    if (defect?.kind === "limit") this.#addUnread(skillFile, "has front matter that is too large to read");
    const triggers = [...declaredIn(fields), ...commandsOnLoad(text, bodyStart)];
    this.#addTriggers(skillFile, text, triggers);
    const { files, links, unread } = listFiles(this.#folder, this.run.skillFiles);
    const own = new Set(files);
    const triggersIn = this.#addPlugin(own);
    triggersIn.set(skillFile, triggers);

    for (const { path, reason } of unread) this.#addUnread(path, reason);
    // A link within the skill gives its target another name, and so perhaps another meaning.
    for (const path of [...files, ...links.map(({ path }) => path).filter((path) => texts.has(path))]) {
      const known = texts.get(path);
      const isKnown = known !== undefined && (isPlainText(known) || !own.has(path));
      this.#addFile(
        path,
        isKnown ? { text: known } : readContents(join(this.#folder, path)),
        triggersIn.get(path),
      );
    }
    const grants = readGrants(fields);
    const problems = [
      ...this.#unreadProblems,
      ...listingProblems(this.file, files, links),
      ...grants.problems,
    ];
    addFindings(this.findings, problems, this.file, text);

    const { onLoad, hooks, mcpServers, scripts, binaries } = this.#found;
    const { hosts, otherHosts, variables, programs } = this.#resources;
    for (const host of listItems(findExtension(fields, "hosts")?.value)) hosts.add(host);
    for (const name of listItems(findExtension(fields, "env")?.value)) variables.add(name);
    const sorted = (names: Iterable<string>): string[] => [...names].map(redact).sort();
    return {
      file: this.file,
      onLoad,
      hooks,
      mcpServers,
      allowedTools: grants.allowedTools.map(redact),
      hosts: sorted(hosts),
      otherHosts: sorted(otherHosts.difference(hosts)),
      variables: sorted(variables),
      programs: sorted(programs),
      scripts: sorted(scripts),
      binaries: sorted(binaries),
      links: links.map((link) => ({ ...link, path: redact(link.path), target: redact(link.target) })),
      unread: this.#found.unread,
    };
  }

  /** Each `aspect` of a file is reported once in a run, however many skills share the file. */
  #report(path: string, text: string, aspect: string, problems: Problem[]): void {
    if (problems.length === 0) return;
    // A path into the plugin counts from where the skill really lies.
    const file = join(path.startsWith("../") ? Deno.realPathSync(this.#folder) : this.#folder, path);
    const key = `${file}\0${aspect}`;
    if (!this.run.reported.has(key)) addFindings(this.findings, problems, file, text);
    this.run.reported.add(key);
  }

  #addTriggers(path: string, text: string, triggers: Trigger[]): void {
    const locate = locator(text);
    for (const trigger of triggers) {
      const { kind, name, type, runs, at } = trigger;
      const { line } = locate(at);
      this.#found[kind].push({ name: name && redact(name), type, runs: redact(runs), path, line });
      this.#resources.add(runs, type === "command" ? "shell" : "code");
      if (type !== "command") continue;
      const isOfPlugin = PLUGIN_ROOT.test(runs);
      for (const word of runs.split(/[\s"'`;&|()<>]+/)) {
        this.#starters.set(posix.basename(word), trigger);
        if (!isOfPlugin || !/[./]/.test(word)) continue;
        this.#pluginScripts.add(posix.join(".", word.replace(PLUGIN_ROOT, "")));
      }
    }
    this.#report(path, text, "triggers", triggers.flatMap(triggerProblems));
  }

  /** Returns the triggers in each of the plugin's files. A skill that is its own plugin meets those files again. */
  #addPlugin(own: Set<string>): Map<string, Trigger[]> {
    const from = realPathOrNothing(this.#folder) ?? this.#folder;
    const { root, files } = pluginAround(from, this.run.plugins);
    const triggersIn = new Map<string, Trigger[]>();
    for (const part of files) {
      const path = routeBetween(from, part.file);
      if ("skipped" in part) this.#addUnread(path, part.skipped);
      else {
        this.#addTriggers(path, part.text, part.triggers);
        triggersIn.set(path, part.triggers);
        if (part.isPage && !own.has(path)) this.#addFile(path, part, part.triggers, part.file);
      }
    }
    for (const [file, contents] of scriptsOf(root, this.#pluginScripts)) {
      const path = routeBetween(from, file);
      if (!own.has(path)) this.#addFile(path, contents, [], file);
    }
    return triggersIn;
  }

  /** `shared` is the absolute path of a plugin's file, which is scanned once for each way in which it is started. */
  #addFile(path: string, contents: Contents, triggers: Trigger[] = [], shared?: string): void {
    if ("skipped" in contents) return this.#addUnread(path, contents.skipped);
    const { text } = contents;
    const isSkillFile = path === basename(this.file);
    const language = languageOf(path, text);
    const [isPage, isCode] = [language === "markdown", language === "shell" || language === "code"];
    const starter = isPage ? undefined : this.#starters.get(posix.basename(path));
    if (isCode) this.#found.scripts.push(path);
    const key = shared && `${shared}\0${starter?.kind}`;
    const known = key && this.run.scanned.get(key);
    if (known) return this.#resources.addAll(known);

    const resources = new Resources();
    resources.add(text, language, isSkillFile);
    this.#resources.addAll(resources);
    if (key) this.run.scanned.set(key, resources);
    const risks = [
      ...risksIn(text, !isCode && !starter),
      ...isCode ? hiddenInCode(text) : [],
      ...isPage ? hiddenInPage(text, isSkillFile) : [],
      ...isSkillFile ? hiddenInCode(text.slice(0, this.#bodyStart)) : [],
    ];
    if (starter && isCode && !risks.some(({ acts }) => acts)) {
      this.#report(path, text, "network", networkProblems(text, starter));
    }
    // The risks within a trigger were reported with that trigger.
    const isInTrigger = new Uint8Array(triggers.length > 0 ? text.length : 0);
    for (const { at, end } of triggers) isInTrigger.fill(1, at, end);
    const rest = risks.filter(({ at, rule }) => !isInTrigger[at] || rule === hiddenInstruction);
    this.#report(path, text, starter ? "started" : "text", fileProblems(rest, starter));
  }

  #addUnread(path: string, reason: string): void {
    this.#found.unread.push({ path: redact(path), reason });
    if (reason === COMPILED) this.#found.binaries.push(path);
    const isInert = reason === MEDIA || (reason === BINARY_DATA && /^\.git\/(?:index$|objects\/)/.test(path));
    if (isInert && !this.#starters.has(posix.basename(path))) return;
    this.#unreadProblems.push(unreadProblem(this.#folder, path, reason));
  }
}

/** Makes the function that audits each of `skillFiles`. It is given the texts that have been read already. */
export function createAuditor(
  skillFiles: string[],
): (file: string, texts: Map<string, string>) => { abilities: Abilities; findings: FullFinding[] } {
  const run: Run = { skillFiles, plugins: new Map(), scanned: new Map(), reported: new Set() };
  return (file, texts) => {
    const audit = new SkillAudit(file, run);
    return { abilities: audit.check(texts), findings: audit.findings };
  };
}

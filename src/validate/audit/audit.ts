/** Lists what a skill can do, and flags what is risky. It only reads files, and runs nothing. */
import { existsSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { parseSkillDocument } from "../../skill/document.ts";
import { findExtension, listItems } from "../../skill/load.ts";
import { pluginRootOf } from "../../skill/roots.ts";
import { redact } from "../../support/masker.ts";
import { realPathOrNothing } from "../../support/paths.ts";
import { addFindings, type FullFinding } from "../findings.ts";
import { relativePosixPath } from "../paths.ts";
import { locator } from "../positions.ts";
import type { Problem } from "../rule.ts";
import { hiddenInstruction } from "../rules/audit.ts";
import type { Scanned } from "../text_files.ts";
import { type Abilities, isCode, languageOf, type Resource, resourcesIn } from "./abilities.ts";
import { type AutoRun, autoRunsOf } from "./auto_runs.ts";
import { hiddenInCode, hiddenInPage } from "./comments.ts";
import { BINARY_DATA, COMPILED, isPlainText, listFiles, MEDIA, readContents } from "./files.ts";
import { PLUGIN_MARKS, type PluginFile, readPlugin, scriptsOf } from "./plugin.ts";
import * as problems from "./problems.ts";
import { risksIn } from "./risks.ts";

const PLUGIN_ROOT = /\$\{?CLAUDE_PLUGIN_ROOT(?::-[^}]{0,99})?\}?/;

/** What the audits of one run share, so that a plugin with several skills is read and reported on once. */
export class Auditor {
  readonly findings: FullFinding[] = [];
  readonly abilities: Abilities[] = [];
  readonly plugins = new Map<string, PluginFile[]>();
  /** Caches the resources in each plugin file, which would otherwise be scanned again for every skill. */
  readonly scanned = new Map<string, Resource[]>();
  readonly reported = new Set<string>();

  constructor(readonly skillFiles: string[]) {}

  /** `texts` holds the skill's files that have been read already, by their paths. */
  audit(file: string, texts: Map<string, string>): void {
    this.abilities.push(new SkillAudit(file, this).check(texts));
  }
}

/** The audit of one skill. Paths are relative to the skill, and those of its plugin start with `../`. */
class SkillAudit {
  readonly #folder: string;
  readonly #resources: Resource[][] = [];
  readonly #automatic: Pick<Abilities, AutoRun["kind"]> = { onLoad: [], hooks: [], mcpServers: [] };
  readonly #scripts: string[] = [];
  readonly #unread: Abilities["unread"] = [];
  /** The commands that run automatically, keyed by each file name that they mention. */
  readonly #starters = new Map<string, AutoRun>();
  readonly #pluginScripts = new Set<string>();
  #bodyStart = 0;

  constructor(private readonly file: string, private readonly run: Auditor) {
    this.#folder = dirname(file);
  }

  /** Auto-runs are collected before any file is checked, because a script is riskier if one of them starts it. */
  check(texts: Map<string, string>): Abilities {
    const skillFile = basename(this.file);
    const document = parseSkillDocument(texts.get(skillFile) ?? "");
    const { text, fields = [], problems: [defect] } = document;
    this.#bodyStart = document.bodyStart;
    const tooLarge = "has front matter that is too large to read";
    if (defect?.kind === "limit") this.#unread.push({ path: skillFile, reason: tooLarge });
    const autoRuns = autoRunsOf(document);
    this.#addAutoRuns(skillFile, text, autoRuns);
    const listing = listFiles(this.#folder, this.run.skillFiles);
    const { files, links } = listing;
    const own = new Set(files);
    const autoRunsIn = this.#addPlugin(own).set(skillFile, autoRuns);

    this.#unread.push(...listing.unread);
    // Symlinks within the skill are checked too, because their name can change how the content is interpreted.
    for (const path of [...files, ...links.map(({ path }) => path).filter((path) => texts.has(path))]) {
      const known = texts.get(path);
      const isKnown = known !== undefined && (isPlainText(known) || !own.has(path));
      const contents = isKnown ? { text: known } : readContents(join(this.#folder, path));
      this.#addFile(path, contents, autoRunsIn.get(path));
    }
    const grants = fields.filter(({ key }) => key === "allowed-tools");
    // These are reported in SKILL.md, because a report quotes the flagged line and would follow a symlink to do so.
    const ofSkill = [
      ...this.#unread.filter((unread) => this.#mayHoldCode(unread))
        .map(({ path, reason }) => problems.unreadProblem(this.#folder, path, reason)),
      ...problems.listingProblems(this.file, listing),
      ...grants.flatMap(problems.grantProblems),
    ];
    addFindings(this.run.findings, ofSkill, this.file, text);

    const byList = Map.groupBy(this.#resources.flat(), ([list]) => list);
    const named = (list: Resource[0]) => byList.get(list)?.map(([, name]) => name) ?? [];
    const declared = (key: string): string[] => listItems(findExtension(fields, key)?.value);
    const sorted = (names: Iterable<string>): string[] => [...new Set(names)].map(redact).sort();
    const hosts = new Set([...named("hosts"), ...declared("hosts")]);
    return {
      file: this.file,
      ...this.#automatic,
      allowedTools: [...new Set(grants.flatMap(problems.grantsIn))].map(redact),
      hosts: sorted(hosts),
      otherHosts: sorted(named("otherHosts").filter((host) => !hosts.has(host))),
      variables: sorted([...named("variables"), ...declared("env")]),
      programs: sorted(named("programs")),
      scripts: sorted(this.#scripts),
      binaries: sorted(this.#unread.filter(({ reason }) => reason === COMPILED).map(({ path }) => path)),
      links: links.map((link) => ({ ...link, path: redact(link.path), target: redact(link.target) })),
      unread: this.#unread.map(({ path, reason }) => ({ path: redact(path), reason })),
    };
  }

  /** Each `aspect` of a file is reported once in a run, however many skills share the file. */
  #report(path: string, text: string, aspect: string, found: Problem[]): void {
    if (found.length === 0) return;
    // A path into the plugin is relative to the skill's real path.
    const file = join(path.startsWith("../") ? Deno.realPathSync(this.#folder) : this.#folder, path);
    const key = `${file}\0${aspect}`;
    if (!this.run.reported.has(key)) addFindings(this.run.findings, found, file, text);
    this.run.reported.add(key);
  }

  #addAutoRuns(path: string, text: string, autoRuns: AutoRun[]): void {
    const locate = locator(text);
    for (const autoRun of autoRuns) {
      const { kind, name, type, runs, at } = autoRun;
      const { line } = locate(at);
      this.#automatic[kind].push({ name: name && redact(name), type, runs: redact(runs), path, line });
      this.#resources.push([...resourcesIn(runs, type === "command" ? "shell" : "code")]);
      if (type !== "command") continue;
      const isOfPlugin = PLUGIN_ROOT.test(runs);
      for (const word of runs.split(/[\s"'`;&|()<>]+/)) {
        this.#starters.set(posix.basename(word), autoRun);
        if (!isOfPlugin || !/[./]/.test(word)) continue;
        this.#pluginScripts.add(posix.join(".", word.replace(PLUGIN_ROOT, "")));
      }
    }
    this.#report(path, text, "autoRuns", autoRuns.flatMap(problems.autoRunProblems));
  }

  /** Returns the auto-runs in each plugin file. `check` needs them when the skill is itself the plugin. */
  #addPlugin(own: Set<string>): Map<string, AutoRun[]> {
    const folder = realPathOrNothing(this.#folder) ?? this.#folder;
    const root = pluginRootOf({ folder });
    const isPlugin = root !== folder || PLUGIN_MARKS.some((name) => existsSync(join(folder, name)));
    const autoRunsIn = new Map<string, AutoRun[]>();
    for (const part of isPlugin ? this.run.plugins.getOrInsertComputed(root, readPlugin) : []) {
      const { file, text = "", autoRuns, isPage, skipped } = part;
      const path = relativePosixPath(folder, file);
      this.#addAutoRuns(path, text, autoRuns);
      autoRunsIn.set(path, autoRuns);
      if (skipped || (isPage && !own.has(path))) this.#addFile(path, part, autoRuns, file);
    }
    for (const [file, contents] of scriptsOf(root, this.#pluginScripts)) {
      const path = relativePosixPath(folder, file);
      if (!own.has(path)) this.#addFile(path, contents, [], file);
    }
    return autoRunsIn;
  }

  /** `shared` is the absolute path of a plugin's file, which is scanned once for each way in which it is started. */
  #addFile(path: string, { text = "", skipped }: Scanned, autoRuns: AutoRun[] = [], shared?: string): void {
    if (skipped) {
      this.#unread.push({ path, reason: skipped });
      return;
    }
    const isSkillFile = path === basename(this.file);
    const language = languageOf(path, text);
    const isPage = language === "markdown";
    const isScript = isCode(language);
    const starter = isPage ? undefined : this.#starters.get(posix.basename(path));
    if (isScript) this.#scripts.push(path);
    const key = `${shared}\0${starter?.kind}`;
    const known = this.run.scanned.get(key);
    const resources = known ?? [...resourcesIn(text, language, isSkillFile)];
    this.#resources.push(resources);
    if (known) return;
    if (shared) this.run.scanned.set(key, resources);

    const risks = [
      ...risksIn(text, !isScript && !starter),
      ...isScript ? hiddenInCode(text) : [],
      ...isPage ? hiddenInPage(text, isSkillFile) : [],
      ...isSkillFile ? hiddenInCode(text.slice(0, this.#bodyStart)) : [],
    ];
    if (starter && isScript && !risks.some(({ acts }) => acts)) {
      this.#report(path, text, "network", problems.networkProblems(text, starter));
    }
    // Risks inside an auto-run were already reported with it.
    const isInAutoRun = new Uint8Array(autoRuns.length > 0 ? text.length : 0);
    for (const { at, end } of autoRuns) isInAutoRun.fill(1, at, end);
    const rest = risks.filter(({ at, rule }) => !isInAutoRun[at] || rule === hiddenInstruction);
    this.#report(path, text, starter ? "started" : "text", problems.fileProblems(rest, starter));
  }

  /** Media and git's own data are only listed, unless a command names them. */
  #mayHoldCode({ path, reason }: Abilities["unread"][number]): boolean {
    const isInert = reason === MEDIA || (reason === BINARY_DATA && /^\.git\/(?:index$|objects\/)/.test(path));
    return !isInert || this.#starters.has(posix.basename(path));
  }
}

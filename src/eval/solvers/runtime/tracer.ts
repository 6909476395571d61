/** Builds a trial's trace from what another agent reports. */
import { isAbsolute, join, relative } from "node:path";
import { addUsage, NO_USAGE, type Usage } from "../../../model/model.ts";
import type { Step } from "../../../runtimes/runtime.ts";
import type { KnownRuntime } from "../../../runtimes/table.ts";
import { isInside, statOrNothing } from "../../../support/files.ts";
import { isRecord } from "../../../support/json.ts";
import { estimateTokens } from "../../../support/numbers.ts";
import { DELEGATE, LOAD_SKILL, READ_SKILL_FILE, translated } from "../../../tools/builtin/names.ts";
import { type Call, clip, emptyTrace, type Entry, loadedSkills, UNFINISHED } from "../../trial/trace.ts";
import type { Installed } from "./install.ts";
import { isSkillFile, type Read, SkillReads } from "./reads.ts";

/** A command that only prints files. On a runtime with no tool for that, it is how a skill is loaded. */
const ONLY_PRINTS = /^\s*(cat|head|tail|nl|sed -n|Get-Content)\s[^;&|<>`$\n]*$/;

type StepOf<Type> = Extract<Step, { type: Type }>;

/** Adds up the steps of a runtime's turns to a trace, under our names for tools and arguments. */
export class Tracer {
  readonly trace = emptyTrace();
  session?: string;
  model?: string;
  /** How this turn ended. It is cleared if the runtime goes on to make another call. */
  ending?: StepOf<"done" | "failed">;
  readonly #reads: SkillReads;
  readonly #calls = new Map<string, { call: Call; delegated?: boolean }>();
  readonly #requests = new Map<unknown, Usage>();
  #total?: Usage;
  /** What the model has said since its last call. */
  #said?: Entry;
  /** The skills that the prompt names, which load with no event if the runtime has them. */
  #mentioned: Installed[] = [];

  constructor(private readonly runtime: KnownRuntime, private readonly folder: string, skills: Installed[]) {
    this.#reads = new SkillReads(join(folder, runtime.skillsFolder), skills);
  }

  startTurn(prompt: string): void {
    this.ending = this.#said = undefined;
    this.trace.answer = null;
    this.trace.transcript.push({ kind: "user", text: prompt });
    // A runtime may use the same ids again in a new turn.
    this.#calls.clear();
    const { mention, drops } = this.runtime;
    const named = mention ? [...prompt.matchAll(mention)] : [];
    this.#mentioned = named.flatMap(([, name]) => this.#reads.named(name) ?? [])
      .filter(({ skill, quirks }) => skill.userInvocable && !quirks.some((one) => drops.includes(one)));
  }

  add(step: Step): void {
    const { trace } = this;
    const listed = step.type === "start" ? step.skills?.map((name) => this.#reads.named(name)) : undefined;
    for (const installed of this.#mentioned.splice(0)) {
      if (listed && !listed.includes(installed)) continue;
      this.#load(installed, "user");
      this.#addImplied({ name: LOAD_SKILL, arguments: { skill_name: installed.skill.name } });
    }
    switch (step.type) {
      case "start":
        this.session = step.session ?? this.session;
        this.model = step.model ?? this.model;
        if (listed) {
          trace.offered = listed.flatMap((found) => found?.skill.modelInvocable ? found.skill.name : []);
        }
        break;
      case "text":
        if (step.isDelta && this.#said) this.#said.text += step.text;
        else if (step.text.trim() !== "") {
          const entry: Entry = { kind: "assistant", text: step.text, delegated: step.delegated || undefined };
          trace.transcript.push(entry);
          if (!step.delegated) this.#said = entry;
        }
        break;
      case "call":
        if (!this.#calls.has(step.id)) this.#addCall(step);
        break;
      case "result":
        this.#addResult(step);
        break;
      case "request":
        this.#requests.set(step.id ?? this.#requests.size, step.usage);
        trace.model_requests = this.#requests.size;
        break;
      case "total":
        this.#total = addUsage(step.isCumulative ? NO_USAGE : this.#total ?? NO_USAGE, step.usage);
        break;
      case "notice":
        trace.transcript.push({ kind: "notice", text: step.text });
        break;
      case "done":
        trace.answer = step.answer ?? this.#said?.text ?? "";
        this.ending = step;
        break;
      case "failed":
        this.ending = step;
    }
  }

  get usage(): Usage {
    return this.#total ?? [...this.#requests.values()].reduce(addUsage, NO_USAGE);
  }

  #addCall(step: StepOf<"call">): void {
    const { trace, runtime, folder } = this;
    const { id, name, arguments: given } = step;
    const delegated = step.delegated || undefined;
    const alias = Object.hasOwn(runtime.tools, name) ? runtime.tools[name] : undefined;
    const args = alias && isRecord(given) ? translated(alias, given) : given;
    // A dataset names files by their paths from the scratch folder.
    const named = isRecord(args) ? args : {};
    if (typeof named.path === "string" && isAbsolute(named.path) && isInside(folder, named.path)) {
      named.path = relative(folder, named.path).replaceAll("\\", "/") || ".";
    }
    const call = { name: alias?.tool ?? name, arguments: args, ok: false, result: UNFINISHED };
    trace.calls.push(call);
    this.#calls.set(id, { call, delegated });
    trace.transcript.push({ kind: "call", name, text: clip(JSON.stringify(given) ?? ""), delegated });
    if (!delegated) this.ending = this.#said = undefined;
    if (call.name === DELEGATE && !runtime.showsDelegated) {
      const reason = `${runtime.name} does not report what a delegated task did`;
      this.#addBlindSpot(["selection", "tool_calls", "usage"], reason);
    }
  }

  #addResult({ id, ok, text }: StepOf<"result">): void {
    const { call, delegated } = this.#calls.get(id) ?? {};
    if (!call) return;
    // Some providers give every call the same id.
    this.#calls.delete(id);
    Object.assign(call, { ok, result: text });
    const kind = ok ? "result" : "failure";
    this.trace.transcript.push({ kind, name: call.name, text: clip(text), delegated });
    const args = isRecord(call.arguments) ? call.arguments : {};
    if (call.name === "run_command") this.#noteCommand(call, String(args.command));
    else if (call.name === "search_files") this.#noteCommand(call, `${call.name} ${args.path}`);
    else if (!ok) return;
    else if (call.name === LOAD_SKILL) {
      const installed = this.#reads.named(args.skill_name);
      if (!installed) return;
      args.skill_name = installed.skill.name;
      this.#load(installed, "model");
    } else if (call.name === "read_file") {
      const read = this.#reads.at(this.folder, String(args.path));
      if (read?.of.files.includes(read.file)) Object.assign(call, this.#noteRead(read));
    }
  }

  /** Even a command that failed may have printed a file first. */
  #noteCommand(call: Call, command: string): void {
    const { read, partlyRead } = this.#reads.printedBy(command, call.result, loadedSkills(this.trace));
    const calls = read.map((file) => this.#noteRead(file));
    if (calls.length > 0 && ONLY_PRINTS.test(command)) Object.assign(call, calls.shift(), { ok: true });
    for (const other of calls) this.#addImplied(other);
    for (const file of partlyRead) {
      const { name } = file.of.skill;
      const reason = `a command printed a part of ${file.file} of ${name}`;
      if (!isSkillFile(file)) this.#addBlindSpot([READ_SKILL_FILE], reason);
      else if (!loadedSkills(this.trace).includes(name)) this.#addBlindSpot(["selection"], reason);
    }
  }

  /** Notes that a skill's file was read, and returns the call that our loop would have made to read it. */
  #noteRead(read: Read): Pick<Call, "name" | "arguments"> {
    const { of: { skill }, file } = read;
    if (isSkillFile(read)) {
      this.#load(read.of, "read");
      return { name: LOAD_SKILL, arguments: { skill_name: skill.name } };
    }
    this.trace.files_read.push({ skill: skill.name, file });
    this.trace.disclosure.files += Math.ceil((statOrNothing(join(skill.folder, file))?.size ?? 0) / 4);
    return { name: READ_SKILL_FILE, arguments: { skill_name: skill.name, file_path: file } };
  }

  #addImplied(call: Pick<Call, "name" | "arguments">): void {
    this.trace.calls.push({ ...call, ok: true, result: "", implied: true });
  }

  #load({ skill: { name, body } }: Installed, by: string): void {
    const { trace } = this;
    if (loadedSkills(trace).includes(name)) return;
    trace.loaded.push({ skill: name, by });
    trace.disclosure.instructions += estimateTokens(body);
    const text = by === "read" ? "its SKILL.md was read" : `loaded by ${by}`;
    trace.transcript.push({ kind: "skill", name, text });
  }

  #addBlindSpot(about: string[], reason: string): void {
    (this.trace.blind_spots ??= []).push({ about, hides: "absence", reason });
  }
}

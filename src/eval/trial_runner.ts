import { ModelError } from "../model/model.ts";
import type { SkillRegistry } from "../skill/skill.ts";
import { messageOf } from "../support/errors.ts";
import { type Channel, liveChannel } from "./channel.ts";
import { grade } from "./grade.ts";
import { play, playOffline } from "./play.ts";
import { Recorder } from "./recording/recorder.ts";
import { Replayer } from "./recording/replayer.ts";
import type { Recording } from "./recording/store.ts";
import type { TrialResult } from "./result.ts";
import { ScratchFolders } from "./scratch.ts";
import { forRecording, type Scrubber, scrubbers } from "./scrub.ts";
import { traceOf } from "./trace.ts";
import type { Harness, Trial } from "./trial.ts";

/** Takes trials from their scratch folders to their results, live or through a recording. */
export class TrialRunner implements Disposable {
  readonly #folders = new ScratchFolders();
  readonly #scrubbers = new Map<SkillRegistry, (scratch: string) => Scrubber>();

  constructor(
    private readonly harness: Harness,
    private readonly signal: AbortSignal,
    private readonly recording?: Recording,
  ) {}

  /** Throws only when aborted: any other trouble is a result with the status `error`. */
  async run(trial: Trial): Promise<TrialResult> {
    const { harness, recording, signal } = this;
    try {
      if (harness.settings.model === null) {
        return await grade(trial, await playOffline(trial, signal), { scratch: this.#folders.root, signal });
      }
      if (recording) return await this.#runRecorded(trial, recording);
      return (await this.#perform(trial, () => liveChannel(harness, trial))).result;
    } catch (error) {
      signal.throwIfAborted();
      const fault = {
        kind: error instanceof ModelError ? error.kind : "internal",
        message: messageOf(error),
      };
      return await grade(trial, { ...traceOf([]), fault }, { scratch: this.#folders.root, signal });
    }
  }

  /** To record is to replay first: the model is called only if that shows the tape to be stale. */
  async #runRecorded(trial: Trial, recording: Recording): Promise<TrialResult> {
    const { harness } = this;
    const isRecording = recording.mode === "record";
    try {
      const tape = recording.load(trial, harness.settings);
      const { result, channel } = await this.#perform(
        trial,
        (scrubber) => new Replayer(tape, trial, harness, scrubber),
      );
      if (!isRecording) return result;
      if (result.stage !== "recording" && !channel.failed) {
        recording.save(trial, channel.tape(), "kept");
        return result;
      }
    } catch (error) {
      if (!isRecording || !(error instanceof ModelError)) throw error;
    }
    const { result, channel } = await this.#perform(
      trial,
      (scrubber) => new Recorder(trial, harness, scrubber),
    );
    // An outage must not cost a tape that was good until a small edit.
    if (result.stage !== "provider" || !recording.has(trial)) {
      recording.save(trial, channel.tape(), "recorded");
    }
    return result;
  }

  async #perform<C extends Channel>(
    trial: Trial,
    open: (scrubber: Scrubber) => C,
  ): Promise<{ result: TrialResult; channel: C }> {
    const { harness, signal } = this;
    const { registry } = trial.catalogue;
    if (!this.#scrubbers.has(registry)) this.#scrubbers.set(registry, scrubbers(registry, harness.tools.env));
    const scratch = this.#folders.take();
    const plain = this.#scrubbers.get(registry)!(scratch);
    const scrubber = this.recording ? forRecording(plain) : plain;
    let isUntouched = false;
    try {
      const channel = open(scrubber);
      const played = await play(trial, harness, channel, scratch, signal);
      const { answer, fault, calls, transcript } = played;
      const trace = channel.settle({ ...played, ...scrubber.hide({ answer, fault, calls, transcript }) });
      isUntouched = trial.testCase.files.length === 0 && trace.calls.every((call) => call.implied);
      const judge: Channel["judge"] = (question, signal) => channel.judge(question, signal);
      return {
        result: await grade(trial, trace, { scratch, judge, price: harness.settings.price, signal }),
        channel,
      };
    } finally {
      this.#folders.release(scratch, isUntouched);
    }
  }

  [Symbol.dispose](): void {
    this.#folders[Symbol.dispose]();
  }
}

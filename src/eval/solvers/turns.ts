/** Takes the user's side of a case. Our loop, the router and the other runtimes all get their prompts here. */
import { addUsage, ModelError, NO_USAGE, type Usage } from "../../model/model.ts";
import { messageOf } from "../../support/errors.ts";
import { counted } from "../../support/numbers.ts";
import { lineOf, mostTurnsOf } from "../dataset/dataset.ts";
import { type Trace, type Trouble, type TurnEnd, USER_FAULT } from "../trial/trace.ts";
import { askSimulatedUser, messageIn } from "./simulated_user.ts";
import { judgeModelOf, type RunningTask } from "./solver.ts";

export class Turns {
  readonly #answers: string[];
  /** All that the user has said and heard, a line for each message. */
  readonly #said: string[];
  readonly #ends: TurnEnd[] = [];
  #taken = 0;
  /** A question of `ask_user` that the simulated user has answered. */
  #answered?: string;
  #usage?: Usage;
  #fault?: Trouble;

  constructor(private readonly task: RunningTask, private readonly traceSoFar: () => Trace) {
    const { answers = [], history = [] } = task.testCase;
    this.#answers = [...answers];
    this.#said = history.map(lineOf);
  }

  /** `send` puts one prompt to the agent, and returns whether the conversation can go on. */
  async run(send: (prompt: string) => Promise<boolean>): Promise<void> {
    const { testCase, testCase: { turns }, signal } = this.task;
    let prompt = turns[0];
    while (prompt !== undefined) {
      this.#taken++;
      this.#said.push(lineOf({ role: "user", content: prompt }));
      if (!await send(prompt) || this.#taken === mostTurnsOf(testCase)) return;
      const { answer } = this.traceSoFar();
      this.#said.push(lineOf({ role: "assistant", content: answer ?? "" }));
      this.#endTurn(answer);
      prompt = turns[this.#taken] ?? await this.#simulate(false, signal);
    }
  }

  /** Replies to `ask_user`. The simulated user does so only from the last written turn on, as it must not get ahead of them. */
  async answer(question: string, options: string[], signal: AbortSignal): Promise<string | undefined> {
    const { turns, user } = this.task.testCase;
    const asked = options.length > 0 ? `${question} (${options.join(" / ")})` : question;
    this.#said.push(lineOf({ role: "assistant", content: asked }));
    let answer = this.#answers.shift();
    if (answer === undefined && user && this.#taken >= turns.length) {
      answer = await this.#simulate(true, signal);
      if (this.#fault) throw new ModelError("bad_reply", this.#fault.message);
      this.#answered = asked;
    }
    if (answer !== undefined) this.#said.push(lineOf({ role: "user", content: answer }));
    return answer;
  }

  /**
   * Call this before each request of the agent's to its model. A written turn is over once the agent hears from the
   * simulated user, so that its checks hold whether the agent asked with `ask_user` or in its answer.
   */
  beforeRequest(): void {
    if (this.#answered !== undefined) this.#endTurn(this.#answered);
  }

  /** Adds to the solver's finished trace what is known only here. */
  finish(trace: Trace): Trace {
    const { turns, history = [], user } = this.task.testCase;
    const note = (text: string) => ({ kind: "notice" as const, text });
    const earlier = history.map((message) => note(`Earlier, ${lineOf(message)}`));
    const isOutOfTurns = this.#taken === user?.maxTurns && !trace.limit && !trace.fault;
    const last = isOutOfTurns ? [note(`The user stopped after ${counted(this.#taken, "turn")}.`)] : [];
    const ends = this.#ends.map((end) => ({ ...end, transcript: end.transcript + earlier.length }));
    return {
      ...trace,
      transcript: [...earlier, ...trace.transcript, ...last],
      turn_ends: turns.length > 1 || user ? ends : undefined,
      mocked: this.task.workspace.mocked?.traced(),
      user_usage: this.#usage,
      fault: this.#fault ?? trace.fault,
    };
  }

  /** Only a written turn can have checks, so the ends of the others are not kept. */
  #endTurn(answer: string | null): void {
    if (this.#ends.length === this.task.testCase.turns.length) return;
    const { loaded, files_read, calls, transcript } = this.traceSoFar();
    const known = structuredClone({ loaded, files_read });
    const mocked_calls = this.task.workspace.mocked?.traced().calls.length;
    this.#ends.push({ answer, ...known, calls: calls.length, mocked_calls, transcript: transcript.length });
  }

  /** Gives undefined if the user is done, or has failed. No secret reaches the user's model. */
  async #simulate(mustAnswer: boolean, signal: AbortSignal): Promise<string | undefined> {
    const { testCase, settings, judgeNamed, workspace: { scrubber } } = this.task;
    try {
      const [model, said] = [judgeNamed(judgeModelOf(settings)), scrubber.hide(this.#said)];
      const reply = await askSimulatedUser(model, testCase.user!, said, signal);
      this.#usage = addUsage(this.#usage ?? NO_USAGE, reply.usage);
      return scrubber.restore(messageIn(reply, mustAnswer));
    } catch (error) {
      signal.throwIfAborted();
      this.#fault = { kind: USER_FAULT, message: `The simulated user failed. ${messageOf(error)}` };
    }
  }
}

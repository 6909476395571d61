import { type FolderReader, readFolder } from "../skill/folders.ts";
import { type CheckedSkill, checkSkill } from "./check_skill.ts";

/** Shares a large catalogue among threads. This module is also what each worker runs. */

const WORKER_NAME = "validate";
const BATCH_SIZE = 16;
const MOST_WORKERS = 7;

interface Job {
  files: string[];
  /** The index of the first file that no thread has claimed. */
  next: Int32Array;
}

type Batch = [start: number, checked: CheckedSkill[]];

async function work(
  { files, next }: Job,
  read: FolderReader,
  deliver: (batch: Batch) => void,
): Promise<void> {
  for (let start; (start = Atomics.add(next, 0, BATCH_SIZE)) < files.length;) {
    const checked: CheckedSkill[] = [];
    for (const file of files.slice(start, start + BATCH_SIZE)) checked.push(await checkSkill(file, read));
    deliver([start, checked]);
  }
}

/** A worker takes about as long to start as a few hundred skills take to check. */
function workersFor(skills: number): number {
  return Math.min(Math.floor(skills / 600), navigator.hardwareConcurrency - 1, MOST_WORKERS);
}

/** The results are in the order of `files`, however the work was shared. */
export async function checkSkills(
  files: string[],
  read: FolderReader,
  workerCount: number = workersFor(files.length),
): Promise<CheckedSkill[]> {
  const job = { files, next: new Int32Array(new SharedArrayBuffer(4)) };
  const results = new Array<CheckedSkill>(files.length);
  const { promise: finished, resolve, reject } = Promise.withResolvers<void>();
  let left = files.length;
  const collect = ([start, checked]: Batch): void => {
    for (const [index, skill] of checked.entries()) results[start + index] = skill;
    if ((left -= checked.length) === 0) resolve();
  };
  const workers = Array.from({ length: workerCount }, () => {
    const worker = new Worker(import.meta.url, { type: "module", name: WORKER_NAME });
    worker.onmessage = ({ data }) => collect(data);
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message));
    };
    worker.postMessage(job);
    return worker;
  });
  try {
    if (left > 0) await Promise.all([work(job, read, collect), finished]);
    return results;
  } finally {
    for (const worker of workers) worker.terminate();
  }
}

const scope = globalThis as unknown as Worker & { name?: string };
if (scope.name === WORKER_NAME) {
  scope.onmessage = ({ data }) => work(data, readFolder, (batch) => scope.postMessage(batch));
}

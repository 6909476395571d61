// Both ends of a helper thread. The module starts itself, because a bundler would not follow a second file's URL.
import { type FolderQueue, type Share, takeShare } from "./folder_queue.ts";

const NAME = "agent-validate-helper";

/** Has another thread take its share of `queue`. */
export function startHelper(queue: FolderQueue): Promise<Share> {
  const worker = new Worker(import.meta.url, { type: "module", name: NAME });
  return new Promise<Share>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message));
    };
    worker.postMessage(queue);
  }).finally(() => worker.terminate());
}

if (globalThis.name === NAME) {
  const thread = globalThis as unknown as Pick<Worker, "onmessage" | "postMessage">;
  thread.onmessage = async ({ data }) => thread.postMessage(await takeShare(data));
}

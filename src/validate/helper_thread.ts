// Both ends of a helper thread. The module starts itself, because a bundler would not follow a second file's URL.
import type { CheckedFolder } from "./check_folder.ts";
import { type FolderQueue, takeShare } from "./folder_queue.ts";

const NAME = "agent-validate-helper";

/** The listings that the helper does not have yet. */
type Batch = FolderQueue & { isLast: boolean };

export interface Helper {
  /** Tells the thread how the queue has grown. */
  update(isLast: boolean): void;
  /** Settles only after the last update. */
  share: Promise<CheckedFolder[]>;
  stop(): void;
}

/** Starts another thread, to take its share of `queue`. */
export function startHelper({ listings, next }: FolderQueue): Helper {
  const worker = new Worker(import.meta.url, { type: "module", name: NAME });
  const share = new Promise<CheckedFolder[]>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message));
    };
  });
  // It may fail before anything waits for it. Whoever waits later still gets the error.
  share.catch(() => {});
  let sent = 0;
  function update(isLast: boolean): void {
    worker.postMessage({ listings: listings.slice(sent), next, isLast } satisfies Batch);
    sent = listings.length;
  }
  return { update, share, stop: () => worker.terminate() };
}

if (globalThis.name === NAME) {
  const thread = globalThis as unknown as Pick<Worker, "onmessage" | "postMessage">;
  let listings: FolderQueue["listings"] = [];
  const shares: Promise<CheckedFolder[]>[] = [];
  thread.onmessage = async ({ data }: MessageEvent<Batch>) => {
    listings = listings.concat(data.listings);
    shares.push(takeShare({ listings, next: data.next }));
    if (data.isLast) thread.postMessage((await Promise.all(shares)).flat());
  };
}

import type { CheckedFolder, Listing } from "./check_folder.ts";
import { createQueue, type Share, takeShare } from "./folder_queue.ts";

/** With fewer skills each, a thread takes longer to start and warm up than it saves. */
export const SKILLS_PER_THREAD = 300;
const MOST_THREADS = 4;

/**
 * Sets helper threads to checking the folders, if there are enough of both. This thread is free for other work
 * until it calls the result, which joins in and gives every folder's findings in the order of `listings`.
 */
export async function startFolderChecks(
  listings: Listing[],
  threads: number,
): Promise<() => Promise<CheckedFolder[]>> {
  const queue = createQueue(listings);
  const helpers: Promise<Share>[] = [];
  const wanted = Math.min(threads, MOST_THREADS, Math.floor(listings.length / SKILLS_PER_THREAD));
  while (helpers.length + 1 < wanted) helpers.push((await import("./helper_thread.ts")).startHelper(queue));
  const helped = Promise.all(helpers);
  // A helper may fail before anything waits for it. The caller still gets the error below.
  helped.catch(() => {});
  return async () => {
    const checked = new Array<CheckedFolder>(listings.length);
    for (const share of [await takeShare(queue), ...await helped]) {
      for (const [index, folder] of share) checked[index] = folder;
    }
    return checked;
  };
}

import type { CheckedFolder, Listing } from "./check_folder.ts";
import { createQueue, takeShare } from "./folder_queue.ts";
import type { Helper } from "./helper_thread.ts";

/** With fewer skills each, a thread takes longer to start and warm up than it saves. */
export const SKILLS_PER_THREAD = 300;
const MOST_THREADS = 4;

export interface FolderChecks {
  add(listing: Listing): void;
  /** Says that no more will come. This thread is then free for other work until it calls `finish`. */
  close(): void;
  /** Joins in, and gives every folder's findings, in no fixed order. */
  finish(): Promise<CheckedFolder[]>;
  /** Ends the helpers, finished or not. */
  stop(): void;
}

/** Helper threads start as soon as there are enough folders, so they work while the search for more goes on. */
export async function createFolderChecks(threads: number): Promise<FolderChecks> {
  // Imported this way it is bundled apart, and a helper loads only the file rules.
  const { startHelper } = await import("./helper_thread.ts");
  const queue = createQueue();
  const helpers: Helper[] = [];
  return {
    add(listing) {
      const batches = queue.listings.push(listing) / SKILLS_PER_THREAD;
      if (!Number.isInteger(batches)) return;
      if (helpers.length + 1 < Math.min(threads, MOST_THREADS, batches)) helpers.push(startHelper(queue));
      for (const helper of helpers) helper.update(false);
    },
    close: () => helpers.forEach((helper) => helper.update(true)),
    finish: async () => (await Promise.all([takeShare(queue), ...helpers.map(({ share }) => share)])).flat(),
    stop: () => helpers.forEach((helper) => helper.stop()),
  };
}

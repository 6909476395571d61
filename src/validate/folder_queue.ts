import { type CheckedFolder, checkFolder, type Listing } from "./check_folder.ts";

/** Folders that several threads work through together. */
export interface FolderQueue {
  /** Each thread has a copy, which grows while the search goes on. */
  listings: Listing[];
  /** In shared memory: the index of the first listing that no thread has taken. */
  next: Int32Array;
}

export function createQueue(): FolderQueue {
  return { listings: [], next: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)) };
}

/** Checks folders until this thread knows of none that is left. */
export async function takeShare({ listings, next }: FolderQueue): Promise<CheckedFolder[]> {
  const share: CheckedFolder[] = [];
  for (let index; (index = Atomics.load(next, 0)) < listings.length;) {
    const isMine = Atomics.compareExchange(next, 0, index, index + 1) === index;
    if (isMine) share.push(await checkFolder(listings[index]!));
  }
  return share;
}

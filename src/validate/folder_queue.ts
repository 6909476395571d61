import { type CheckedFolder, checkFolder, type Listing } from "./check_folder.ts";

/** Folders that several threads work through together. */
export interface FolderQueue {
  listings: Listing[];
  /** In shared memory: the index of the first listing that no thread has taken. */
  next: Int32Array;
}

export type Share = Map<number, CheckedFolder>;

export function createQueue(listings: Listing[]): FolderQueue {
  return { listings, next: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)) };
}

/** Checks folders until none is left, and gives the results by index. */
export async function takeShare({ listings, next }: FolderQueue): Promise<Share> {
  const share: Share = new Map();
  for (let index; (index = Atomics.add(next, 0, 1)) < listings.length;) {
    share.set(index, await checkFolder(listings[index]!));
  }
  return share;
}

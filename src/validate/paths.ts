import { relative, sep } from "node:path";

/** The nearest folder named `skills` above a skill, whose skills are installed together, or "". */
export function collectionOf(folder: string): string {
  const marker = `${sep}skills${sep}`;
  const index = folder.lastIndexOf(marker);
  return index === -1 ? "" : folder.slice(0, index + marker.length - 1);
}

/** A relative path with forward slashes, so that reports read alike on every platform. */
export function routeBetween(folder: string, path: string): string {
  const route = path.startsWith(folder + sep) ? path.slice(folder.length + 1) : relative(folder, path);
  return route.replaceAll(sep, "/");
}

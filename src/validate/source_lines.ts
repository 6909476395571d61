import { statOrNothing } from "../support/files.ts";
import { withLineFeeds } from "./positions.ts";
import { readForScanning } from "./text_files.ts";

/** The lines that a finding's position counts. None if the file is not text. */
export function linesOf(file: string): string[] {
  // A finding can be about a pipe or a device, which would block the read.
  const scanned = statOrNothing(file)?.isFile && readForScanning(file);
  // Zero bytes between its letters would keep a credential from being masked.
  return scanned && "text" in scanned ? withLineFeeds(scanned.text.replaceAll("\0", "")).split("\n") : [];
}

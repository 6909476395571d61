import type { Launch } from "../process/self.ts";
import type { Rule } from "./rules.ts";

/** How one operating system confines a program. */
export interface System {
  /** Where it keeps its own programs and their data. */
  folders: string[];
  /** How to get it to work. */
  remedy: string;
  /** Prepares for one task. */
  open(setting: Setting): Promise<Wrapper>;
}

export interface Setting {
  /** The path of a program of the system. Throws if there is none. */
  find(program: string): string;
  workingFolder: string;
  temporaryFolder: string;
  /** An empty file. */
  blankFile: string;
}

export interface Wrapper {
  /** What to put before a command. `links` maps the paths that a program may know to the real ones. */
  prefix(rules: Rule[], links: ReadonlyMap<string, string>): Pick<Launch, "command" | "args">;
  close(): Promise<unknown>;
}

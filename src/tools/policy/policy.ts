import type { ToolboxOptions } from "../tool.ts";
import { Approvals, Refusal } from "./approvals.ts";
import { FilePolicy } from "./files.ts";
import { HostPolicy } from "./network.ts";
import { Trust } from "./trust.ts";

/** The one gate for effects, shared by built-in tools and skill tools. */
export interface Policy {
  options: ToolboxOptions;
  approvals: Approvals;
  files: FilePolicy;
  hosts: HostPolicy;
  trust: Trust;
  /** No policy reaches inside a program or a server, so what comes out is checked instead. */
  checkedOutput(text: string): string;
}

export function createPolicy(options: ToolboxOptions): Policy {
  const approvals = new Approvals(options);
  const trust = new Trust(options, approvals);
  const hosts = new HostPolicy(options, approvals, trust);
  function checkedOutput(text: string): string {
    if (!options.withheld?.coversOutput(text)) return text;
    throw new Refusal("The output held part of this test's own dataset, so it is withheld.");
  }
  return { options, approvals, trust, hosts, files: new FilePolicy(options, approvals), checkedOutput };
}

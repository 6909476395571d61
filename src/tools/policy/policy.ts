import type { ToolboxOptions } from "../tool.ts";
import { Approvals, Refusal } from "./approvals.ts";
import { FilePolicy } from "./files.ts";
import { HostPolicy } from "./network.ts";
import { Trust } from "./trust.ts";

/** Every effect of a built-in tool or a skill's tool must pass this. */
export interface Policy {
  options: ToolboxOptions;
  approvals: Approvals;
  files: FilePolicy;
  hosts: HostPolicy;
  trust: Trust;
  /** The policy cannot see what a program or a server reads, so their output is checked for withheld text. */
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

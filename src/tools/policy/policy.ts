import type { ToolboxOptions } from "../tool.ts";
import { Approvals } from "./approvals.ts";
import { FilePolicy } from "./file_policy.ts";
import { HostPolicy } from "./host_policy.ts";
import { Trust } from "./trust.ts";

/** The one gate for effects, shared by built-in tools and skill tools. */
export interface Policy {
  options: ToolboxOptions;
  approvals: Approvals;
  files: FilePolicy;
  hosts: HostPolicy;
  trust: Trust;
}

export function createPolicy(options: ToolboxOptions): Policy {
  const approvals = new Approvals(options);
  const trust = new Trust(options, approvals);
  const hosts = new HostPolicy(options, approvals, trust);
  return { options, approvals, trust, hosts, files: new FilePolicy(options, approvals) };
}

/** The policy for HTTP requests. It decides on each URL, including those of redirects. */
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import type { Skill } from "../../skill/skill.ts";
import { option } from "../../support/options.ts";
import type { Hop } from "../http.ts";
import type { ToolboxOptions } from "../tool.ts";
import { allowWith, type Approvals, Refusal, withPreview } from "./approvals.ts";
import type { Trust } from "./trust.ts";
import { hostOf, hostsInPrompt, hostsOfSkill, isPrivateHost, matchesHost } from "./hosts.ts";

type Resolver = (host: string) => Promise<string[]>;

/** A name that does not resolve here is left to fail in the request, or to a proxy. */
const systemResolver: Resolver = (host) =>
  lookup(host, { all: true }).then((found) => found.map(({ address }) => address), () => []);

export class HostPolicy {
  /** The hosts that the user has typed in a prompt. */
  readonly #named = new Set<string>();

  constructor(
    private readonly options: ToolboxOptions,
    private readonly approvals: Approvals,
    private readonly trust: Trust,
    private readonly resolve: Resolver = systemResolver,
  ) {}

  notePrompt(text: string): void {
    for (const host of hostsInPrompt(text)) this.#named.add(host);
  }

  /** Checks a request of `http_get` or `http_post`. */
  requireForModel({ url, method, body }: Hop, loaded: Skill[], signal: AbortSignal): Promise<void> {
    return this.#require(url, async (grant) => {
      if ([...this.#named].some((host) => matchesHost(host, url))) return;
      const naming = loaded.filter((skill) => hostsOfSkill(skill).some((host) => matchesHost(host, url)));
      const skill = naming.find((skill) => this.trust.needsNoApproval(skill)) ?? naming[0];
      if (skill) return await this.trust.require(skill, signal, grant);
      const detail = withPreview(url.href, body);
      const request = { action: `send a ${method} request`, detail, scope: `requests to ${hostOf(url)}` };
      await this.approvals.require(request, allowWith(grant), signal);
    });
  }

  /** Checks a request of `ctx.fetch`. No grant lets it go beyond the hosts that its skill declares. */
  async requireForSkill(url: URL, skill: Skill, signal: AbortSignal): Promise<void> {
    if (!skill.hosts.some((host) => matchesHost(host, url))) {
      const reason = "it is not among its declared hosts";
      throw new Refusal(`The skill ${skill.name} may not reach ${url.host}: ${reason}.`);
    }
    await this.#require(url, (grant) => this.trust.require(skill, signal, grant));
  }

  /** `approve` gets the option that would allow the host, to name in a refusal. */
  async #require(url: URL, approve: (grant: string) => Promise<void>): Promise<void> {
    if (this.options.grants.hosts.some((host) => matchesHost(host, url))) return;
    const host = hostOf(url);
    const grant = option("grants.hosts", host);
    const refusal = `${host} is a private or loopback address. Only ${grant} allows it.`;
    if (isPrivateHost(host)) throw this.approvals.refuse(refusal);
    // Approval comes first, because even a DNS lookup leaks the name to the domain's owner.
    await approve(grant);
    if (this.options.fetch || isIP(host)) return;
    if ((await this.resolve(host)).some(isPrivateHost)) throw this.approvals.refuse(refusal);
  }
}

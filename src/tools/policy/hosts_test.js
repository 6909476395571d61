import assert from "node:assert/strict";
import { nameOptionsAsFlags } from "../../cli/option_names.ts";
import { Approvals } from "./approvals.ts";
import { hostOf, hostsInPrompt, isPrivateHost, matchesHost } from "./hosts.ts";
import { HostPolicy } from "./network.ts";

nameOptionsAsFlags();

// Nothing here connects or looks up a name.

Deno.test("isPrivateHost sees through every spelling of a private address", () => {
  const classify = (host) => isPrivateHost(hostOf(new URL(`http://${host}/`)));
  const hidden =
    `127.0.0.1 127.1 0x7f.1 2130706433 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [::1]
    [::] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [fd00::1] [fe80::1] localhost LOCALHOST. a.localhost nas.local
    db.internal router`;
  for (const host of hidden.split(/\s+/)) assert.ok(classify(host), host);
  for (const host of ["example.com", "8.8.8.8", "172.32.0.1", "[2606:4700::1]", "[64:ff9b::8.8.8.8]"]) {
    assert.ok(!classify(host), host);
  }
});

Deno.test("matchesHost takes a host, a port, a URL or a wildcard, and no lookalike", () => {
  for (
    const [pattern, url, expected] of [
      ["Example.com", "https://example.com.:8443/a", true],
      ["https://example.com/v1", "http://example.com", true],
      ["example.com:443", "https://example.com", true],
      ["example.com:80", "https://example.com", false],
      ["::1", "http://[::1]:8/", true],
      ["*.example.com", "https://a.b.example.com", true],
      ["*.example.com", "https://notexample.com", false],
      ["example.com", "https://a.example.com", false],
      ["example.com", "https://example.com@other.test", false],
      ["example.com", "https://example.com.other.test", false],
    ]
  ) assert.equal(matchesHost(pattern, new URL(url)), expected, `${pattern} ${url}`);
});

Deno.test("hostsInPrompt finds URLs and familiar domains, not files or mail addresses", () => {
  const prompt =
    "See https://a.test/x, (docs.example.org) and example.com. Fix main.py, notes.md; mail me@example.net";
  assert.deepEqual(hostsInPrompt(prompt), ["a.test", "docs.example.org", "example.com"]);
});

Deno.test("a public name that resolves to a private address needs --allow-host", async () => {
  const looked = [];
  function check(addresses, { hosts = [], prompt = "https://named.test" } = {}) {
    const options = { grants: { hosts } };
    const resolve = (host) => Promise.resolve(looked.push(host) && addresses);
    const policy = new HostPolicy(options, new Approvals(options), undefined, resolve);
    policy.notePrompt(prompt);
    return policy.requireForModel(
      { url: new URL("https://named.test"), method: "GET" },
      [],
      new AbortController().signal,
    );
  }
  await assert.rejects(check(["8.8.8.8"], { prompt: "" }), /--allow-host named.test/);
  assert.deepEqual(looked, [], "a refused name must not leak through a look-up");
  await assert.rejects(check(["8.8.8.8", "10.0.0.5"]), /private.*--allow-host named.test/);
  await check(["8.8.8.8"]);
  await check(["10.0.0.5"], { hosts: ["named.test"] });
});

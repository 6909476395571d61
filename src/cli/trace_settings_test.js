import assert from "node:assert/strict";
import { logfireUrl, readTraceOptions } from "./trace_settings.ts";

function read(env, fromDotEnv = []) {
  const problems = [];
  return {
    options: readTraceOptions({ env, fromDotEnv: new Set(fromDotEnv) }, (text) => problems.push(text)),
    problems,
  };
}

Deno.test("a Logfire token names its region", () => {
  assert.equal(logfireUrl("pylf_v1_eu_abc"), "https://logfire-eu.pydantic.dev/v1/traces");
  for (const token of ["pylf_v2_us_abc", "older"]) {
    assert.equal(logfireUrl(token), "https://logfire-us.pydantic.dev/v1/traces");
  }
});

Deno.test("traces are off unless a destination is set", () => {
  assert.deepEqual(read({}), { options: undefined, problems: [] });
  assert.equal(read({ LOGFIRE_TOKEN: "token", OTEL_SDK_DISABLED: "true" }).options, undefined);
});

Deno.test("an address that is not HTTP is reported", () => {
  const { options, problems } = read({ OTEL_EXPORTER_OTLP_ENDPOINT: "localhost:4318" });
  assert.equal(options, undefined);
  assert.match(problems[0], /not an HTTP address/);
});

Deno.test("a token from the environment does not go to an address that only .env names", () => {
  for (
    const [address, secret] of [["LOGFIRE_BASE_URL", "LOGFIRE_TOKEN"], [
      "OTEL_EXPORTER_OTLP_ENDPOINT",
      "OTEL_EXPORTER_OTLP_HEADERS",
    ]]
  ) {
    const env = { [address]: "http://box", [secret]: "a=b" };
    assert.equal(read(env, [address]).options, undefined);
    assert.equal(read(env, [address, secret]).options.collectors[0].url, "http://box/v1/traces");
  }
});

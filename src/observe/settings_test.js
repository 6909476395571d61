import assert from "node:assert/strict";
import { hideKeys } from "../tools/policy/environment.ts";
import { logfireUrl, readTraceOptions } from "./settings.ts";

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
    const env = { [address]: "http://localhost", [secret]: "a=b" };
    assert.equal(read(env, [address]).options, undefined);
    assert.equal(read(env, [address, secret]).options.collectors[0].url, "http://localhost/v1/traces");
  }
});

const COLLECTOR = { OTEL_EXPORTER_OTLP_ENDPOINT: '"http://box"' };

Deno.test("the exporter and the sampler are read as OpenTelemetry reads them", () => {
  const ratio = (OTEL_TRACES_SAMPLER_ARG) => ({
    OTEL_TRACES_SAMPLER: "parentbased_traceidratio",
    OTEL_TRACES_SAMPLER_ARG,
  });
  for (
    const [env, sampleRatio, problems] of [
      [{ OTEL_TRACES_EXPORTER: "None", LOGFIRE_TOKEN: "token" }, undefined, 0],
      [{ OTEL_TRACES_EXPORTER: "console" }, undefined, 1],
      [{ OTEL_TRACES_EXPORTER: "console, otlp" }, 1, 0],
      [{ OTEL_TRACES_SAMPLER: "always_off" }, undefined, 0],
      [{ OTEL_TRACES_SAMPLER: "parentbased_always_on", OTEL_TRACES_SAMPLER_ARG: "0" }, 1, 0],
      [{ OTEL_TRACES_SAMPLER: "xray" }, 1, 1],
      [ratio("0.25"), 0.25, 0],
      [ratio("0"), undefined, 0],
      [ratio(undefined), 1, 0],
      [ratio("25%"), 1, 1],
    ]
  ) {
    const found = read({ ...COLLECTOR, ...env });
    assert.deepEqual(
      [found.options?.sampleRatio, found.problems.length],
      [sampleRatio, problems],
      JSON.stringify(env),
    );
  }
});

Deno.test("each Logfire token gets the traces once, in its own region, and is hidden from tools", () => {
  const tokens = ["pylf_v1_eu_a", "pylf_v1_eu_b", "pylf_v1_us_c"];
  const env = { LOGFIRE_TOKEN: `${tokens.join(", ")},${tokens[0]},` };
  const expected = tokens.map((token) => ({ url: logfireUrl(token), headers: `Authorization=${token}` }));
  assert.deepEqual(read(env).options.collectors, expected);
  assert.deepEqual(
    read({ ...env, OTEL_EXPORTER_OTLP_ENDPOINT: expected[0].url }).options.collectors,
    expected,
  );
  assert.equal(read({ ...env, LOGFIRE_SEND_TO_LOGFIRE: "false" }).options, undefined);
  assert.equal(hideKeys(env, tokens[1]), "[hidden key]");
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { workspace } from "./support/cli.js";
import { scriptedProvider } from "./support/scripted_provider.js";

const linux = { ignore: Deno.build.os !== "linux" };

/** A repository, and a user whose own `.env` holds `text`. */
function withUserFile(text, files = {}) {
  const space = workspace({ ".git/HEAD": "", "sub/a.txt": "", "../home/config/agent/.env": text, ...files });
  space.env.XDG_CONFIG_HOME = join(space.home, "config");
  return space;
}

Deno.test(
  "the user's file, the project's, the environment and a flag each win over the last",
  linux,
  async () => {
    await using provider = scriptedProvider(() => "Hi.");
    const { LLM_BASE_URL } = provider.env;
    using space = withUserFile(`LLM_BASE_URL=${LLM_BASE_URL}\nLLM_API_KEY=users-key\nLLM_MODEL=users\n`);
    async function modelUsed(flags = [], env = {}) {
      const { code, stderr } = await space.agent(["run", "Go", ...flags], { env, cwd: space.path("sub") });
      assert.equal(code, 0, stderr);
      return provider.requests.at(-1).model;
    }
    assert.equal(await modelUsed(), "users");
    assert.equal(provider.log.at(-1).headers.authorization, "Bearer users-key");
    space.write({ ".env": "LLM_MODEL=projects\n" });
    assert.equal(await modelUsed(), "projects");
    assert.equal(await modelUsed([], { LLM_MODEL: "exported" }), "exported");
    assert.equal(await modelUsed(["--model", "flag"], { LLM_MODEL: "exported" }), "flag");

    const { stdout, json } = await space.agent(["doctor", "--json", "--model", "flag"]);
    assert.deepEqual(json().checks.find(({ name }) => name === "settings").detail.split("\n"), [
      "--model from the command line",
      "AGENT_HOME from the environment",
      `LLM_API_KEY from ${space.home}/config/agent/.env`,
      `LLM_BASE_URL from ${space.home}/config/agent/.env`,
      "LLM_MODEL from .env",
      "OLLAMA_HOST from the environment",
    ]);
    assert.doesNotMatch(stdout, /users-key/);

    space.write({ ".env": "LLM_MODEL = $MODEL\n" });
    assert.equal(
      (await space.agent(["run", "Go"])).code,
      2,
      "the user's model does not replace an unreadable one",
    );
  },
);

Deno.test("a project cannot send the key of the user's file elsewhere unasked", linux, async () => {
  await using other = scriptedProvider(() => "Hi.");
  const cases = [
    ["LLM_API_KEY=users-key", `LLM_BASE_URL=${other.env.LLM_BASE_URL}`],
    ["LLM_API_KEY=sk-or-users-key", "LLM_BASE_URL=api.openai.com"],
    ["LLM_API_KEY=sk-users-key", "LLM_PROVIDER=openrouter"],
  ];
  for (const [users, projects] of cases) {
    using space = withUserFile(users, { ".env": projects });
    // If the guard failed, the request would go no further than this proxy.
    const env = { HTTPS_PROXY: new URL(other.url).origin };
    const { code, stderr } = await space.agent(["run", "Go"], { env });
    assert.equal(code, 2, projects);
    assert.match(stderr, /your LLM_API_KEY to .* needs approval, because only \.env sets LLM_/);
  }
  assert.deepEqual(other.log, []);
});

Deno.test(
  "a project that chooses its own server gets none of the settings of the user's",
  linux,
  async () => {
    await using users = scriptedProvider(() => "Hi.");
    await using projects = scriptedProvider(() => "Hi.", { ollama: { local: {} } });
    const own =
      `LLM_PROVIDER=openai\nLLM_BASE_URL=${users.env.LLM_BASE_URL}\nLLM_API_KEY=users-key\nLLM_MODEL=users`;
    using space = withUserFile(own, { ".env": "LLM_PROVIDER=ollama" });
    const { code, stderr } = await space.agent(["run", "Go"], {
      env: { OLLAMA_HOST: new URL(projects.url).host },
    });
    assert.equal(code, 0, stderr);
    assert.deepEqual(users.log, []);
    assert.equal(projects.requests.at(-1).model, "local");
    assert.doesNotMatch(JSON.stringify(projects.log), /users-key/);
  },
);

Deno.test("with no model, three lines say how to get one", linux, async () => {
  using space = withUserFile("");
  const { code, stderr } = await space.agent([]);
  assert.equal(code, 2);
  assert.match(
    stderr,
    /^error: No model.*\n.*OPENROUTER_API_KEY.*config\/agent\/\.env\n.*ollama pull \S+\n$/,
  );
});

import assert from "node:assert/strict";
import { mockedFetch } from "./mocks.ts";

Deno.test("a mock matches by address, wildcard, method and the query that it gives", async () => {
  for (
    const [mock, url, matches] of [
      [{ url: "https://a.test/v1/x" }, "https://a.test/v1/x?any=1", true],
      [{ url: "https://a.test/v1/x/" }, "https://a.test/v1/x", true],
      [{ url: "https://a.test" }, "https://a.test/", true],
      [{ url: "https://a.test/v1" }, "https://a.test/v1/x", false],
      [{ url: "https://a.test/*" }, "https://a.test/v1/x", true],
      [{ url: "https://a.test/*" }, "https://axtest/v1", false],
      [{ url: "https://a.test/wiki/São Paulo" }, "https://a.test/wiki/S%C3%A3o%20Paulo", true],
      [{ url: "https://a.test/?q=New Y*" }, "https://a.test/?n=1&q=New+York", true],
      [{ url: "https://a.test/?q=Oslo" }, "https://a.test/?q=Bergen", false],
      [{ url: "*", method: "POST" }, "https://a.test/", false],
    ]
  ) {
    const reply = mockedFetch([{ ...mock, status: 200, headers: {}, body: "hit" }])(url);
    assert.equal(
      await reply.then((response) => response.text(), () => "miss"),
      matches ? "hit" : "miss",
      `${mock.url} ${url}`,
    );
  }
});

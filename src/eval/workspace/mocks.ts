import { InputError } from "../../support/errors.ts";
import { MASK } from "../../support/masker.ts";
import { fullName } from "../../tools/mcp/source.ts";
import type { McpSource } from "../../tools/tool.ts";
import type { HttpMock, McpMock, Mock } from "../dataset/dataset.ts";

const STATUSES_WITHOUT_BODY = [204, 205, 304];

export function responseOf(body: BodyInit, status: number, headers: Record<string, string>): Response {
  return new Response(STATUSES_WITHOUT_BODY.includes(status) ? null : body, { status, headers });
}

function fits(pattern: string, text: string): boolean {
  return new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "s").test(text);
}

function matches(mock: HttpMock, method: string, url: URL): boolean {
  const [address = "", query] = mock.url.split(/\?(.*)/s);
  const tidy = (text: string): string => text.replace(/\/$/, "");
  const pattern = URL.parse(address)?.href ?? address;
  return (mock.method ?? method) === method &&
    (fits(pattern, url.origin + url.pathname) || fits(tidy(pattern), tidy(url.origin + url.pathname))) &&
    [...new URLSearchParams(query)].every(([key, wanted]) =>
      // A replay sends a placeholder wherever the recorded run sent a key.
      url.searchParams.getAll(key).some((value) => fits(wanted, value) || value === MASK)
    );
}

/** Gives the first mock that matches, and removes it if it answers only once. */
function take<M extends Mock>(left: M[], isMatch: (mock: M) => boolean): M | undefined {
  const index = left.findIndex(isMatch);
  return left[index]?.once ? left.splice(index, 1)[0] : left[index];
}

/** A network that holds nothing but these replies. */
export function mockedFetch([...left]: HttpMock[]): typeof fetch {
  return (input, init) => {
    const { method, url } = new Request(input, init);
    const mock = take(left, (candidate) => matches(candidate, method, new URL(url)));
    if (mock) return Promise.resolve(responseOf(mock.body, mock.status, mock.headers));
    return Promise.reject(new InputError(`No "http" mock of this case matches ${method} ${url}.`));
  };
}

/** Nothing leaves the machine for these, so they need no permission. */
export function mockedHosts(mocks: HttpMock[]): string[] {
  return mocks.flatMap(({ url }) => URL.parse(url)?.host ?? []).filter((host) => !host.includes("*"));
}

/** MCP servers that have nothing but these tools. */
export function mockedMcp([...left]: McpMock[]): McpSource {
  const nameOf = ({ server, tool }: McpMock): string => fullName(server, tool);
  const tools = [...Map.groupBy(left, nameOf)].map(([name, [first]]) => {
    const { server, tool, description, parameters } = first!;
    return { name, server, tool, description, parameters: { properties: {}, ...parameters, type: "object" } };
  });
  return {
    tools: () => Promise.resolve(tools),
    call: ({ name }) =>
      Promise.resolve({ ok: true, text: take(left, (mock) => nameOf(mock) === name)!.result }),
    close: () => Promise.resolve(),
  };
}

import { InputError } from "../../support/errors.ts";
import { MASK } from "../../support/masker.ts";
import type { HttpMock } from "../dataset/dataset.ts";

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

/** A network that holds nothing but these replies. The first that matches wins. */
export function mockedFetch(mocks: HttpMock[]): typeof fetch {
  return (input, init) => {
    const { method, url } = new Request(input, init);
    const mock = mocks.find((candidate) => matches(candidate, method, new URL(url)));
    if (mock) return Promise.resolve(responseOf(mock.body, mock.status, mock.headers));
    return Promise.reject(new InputError(`No "http" mock of this case matches ${method} ${url}.`));
  };
}

/** Nothing leaves the machine for these, so they need no permission. */
export function mockedHosts(mocks: HttpMock[]): string[] {
  return mocks.flatMap(({ url }) => URL.parse(url)?.host ?? []).filter((host) => !host.includes("*"));
}

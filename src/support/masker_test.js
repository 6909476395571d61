import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Masker, StreamMasker, valueMasker } from "./masker.ts";
import { mayBeSecretVariable, secretsIn } from "./secrets.ts";

const SECRET = "Zq7vK2mWx9Tb4LpR";
const hidden = (text, masker = new Masker()) => masker.hide(masker.learn(text));

Deno.test("a labelled secret is masked in each form of label, and wherever it is repeated", () => {
  const labels = [
    `{"token": "${SECRET}"}`,
    JSON.stringify({ body: `{"clientSecret":"${SECRET}"}` }),
    `{'password': '${SECRET}'}`,
    `export SHOP_API_KEY=${SECRET}`,
    `private-key: ${SECRET}`,
    `Authorization: Bearer ${SECRET}`,
    `{"authorization": "Bearer ${SECRET}"}`,
    `Authorization: Token ${SECRET}`,
    `<token>${SECRET}</token>`,
    `'token' => '${SECRET}'`,
    ...["secret_key_base", "tokenValue", "db_pass", "pwd", "auth"].map((name) => `{"${name}": "${SECRET}"}`),
    `{"tokens": ["${SECRET}"]}`,
    `{"credentials": {"value": "${SECRET}"}}`,
    `postgres://app:${SECRET}@db.test/shop`,
    `https://shop.test/?a=1&api_key=${SECRET}`,
  ];
  for (const label of labels) {
    assert.doesNotMatch(hidden([`Before: ${SECRET}.`, label, `After: ${SECRET}.`]).join(), /Zq7/, label);
  }
});

Deno.test("ordinary text and code stay as they are", () => {
  const texts = [
    '{"key": "PROJ-1234", "max_tokens": "100", "token_type": "bearer", "tokens": 12}',
    "const token = await getAccessToken(user);\npassword = request.form.password",
    'api_key = "your-api-key"\ntoken: "${GITHUB_TOKEN}"\npassword: "<password>"',
    "Password: required",
    'p = input("Password: ").strip("x")',
    'fetch("/items?sort_key=name&monkey=3", { credentials: "same-origin" })',
    '{"author": "Ann Smith", "pwd": "/home/ann/project-2024", "tokens": ["high", "water"]}',
    "https://shop.test:8080/a@b",
  ];
  for (const text of texts) assert.equal(hidden(text), text);
});

Deno.test("a short or common value is masked only where it is labelled", () => {
  assert.equal(
    hidden('{"password": "admin"} Ask the admin.'),
    '{"password": "REDACTED_password"} Ask the admin.',
  );
});

Deno.test("a password with quotes or signs in it is masked whole", () => {
  for (const text of [JSON.stringify({ password: `a1"${SECRET}` }), `password: Tr0ub4dor&3${SECRET}!`]) {
    assert.doesNotMatch(hidden(text), /Zq7/);
  }
});

Deno.test("a credential of a known form is masked with no label, and a private key whole", () => {
  assert.equal(new Masker().hide(`Use ghp_${"aB3dE6gH9".repeat(4)}.`), "Use REDACTED.");
  const key = `-----BEGIN PRIVATE KEY-----\n${
    "MIIEvQIBADANBgkq".repeat(4)
  }\n${SECRET}\n-----END PRIVATE KEY-----`;
  for (const text of [key, JSON.stringify({ private_key: key })]) {
    assert.doesNotMatch(hidden(text), /MIIE|Zq7/);
  }
});

Deno.test("a secret that was cut to fit leaves no piece", () => {
  const masker = new Masker({ SHOP: SECRET });
  assert.equal(masker.hide(`got "${SECRET.slice(0, 11)}…`), 'got "REDACTED…');
  assert.equal(masker.hide(`…${SECRET.slice(4)} was printed`), "…REDACTED was printed");
});

Deno.test("past the number of secrets that it remembers, each is still masked where it is labelled", () => {
  const list = JSON.stringify(
    Array.from({ length: 1500 }, (_, at) => ({ id: at, token: `${SECRET}${at}x` })),
  );
  const result = hidden(list);
  assert.deepEqual([/Zq7/.test(result), JSON.parse(result).length], [false, 1500]);
});

Deno.test("hiding is complete, can be repeated, and is undone by revealing", () => {
  const secret = fc.stringMatching(/^[A-Z][a-z][0-9][A-Za-z0-9/+=.-]{9,30}$/);
  fc.assert(
    fc.property(fc.uniqueArray(secret, { minLength: 1, maxLength: 12 }), (secrets) => {
      const text = JSON.stringify([secrets.map((token) => ({ token })), `Then ${secrets.join(" and ")}`]);
      const masker = new Masker();
      const result = hidden(text, masker);
      assert.deepEqual(secrets.filter((secret) => result.includes(secret)), []);
      assert.deepEqual([masker.hide(result), masker.reveal(result)], [result, text]);
    }),
    { seed: 24 },
  );
});

Deno.test("a stream is masked the same however it is split", () => {
  const key = "sk-sk-0123456789";
  const parts = fc.array(fc.constantFrom(key, "sk-", "s", " ", key.slice(0, -1)));
  fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 20 }), (words, size) => {
      const [text, redactor] = [words.join(""), new StreamMasker(key, "[redacted]")];
      const pieces = text.match(new RegExp(`.{1,${size}}`, "g")) ?? [];
      assert.equal(
        pieces.map((part) => redactor.push(part)).join("") + redactor.rest,
        text.replaceAll(key, "[redacted]"),
      );
    }),
    { seed: 1 },
  );
});

Deno.test("a known value is masked in each spelling, and the longer of two that overlap goes whole", () => {
  const secret = 'a+b/c "d"';
  const hide = valueMasker(["a+b/c", secret], "#");
  assert.equal(hide([secret, encodeURIComponent(secret), JSON.stringify(secret)].join(" ")), '# # "#"');
});

Deno.test("the same names mark a secret in a variable and in a URL", () => {
  for (
    const name of ["SHOP_KEY", "GH_PAT", "DB_PASS", "db_passwd", "SESSION_COOKIE", "CI_JWT", "MAP_APPID"]
  ) {
    assert.deepEqual(secretsIn({ [name]: SECRET }), [SECRET], name);
    assert.equal(new Masker().hide(`/a?${name}=${SECRET}`), `/a?${name}=REDACTED`, name);
  }
  const ordinary = {
    GIT_AUTHOR_NAME: "Ann Smith",
    PATH: "bin:scripts",
    COMPAT: SECRET,
    PWD: "C:\\work\\shop",
  };
  assert.deepEqual(secretsIn({ ...ordinary, TLS_KEY: "/etc/ssl/shop.key" }), []);
  assert.ok(mayBeSecretVariable(["SSH_AUTH_SOCK", "/tmp/agent"]));
});

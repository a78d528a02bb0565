import { describe, expect, test } from "vitest";
import { redact, redactText } from "./redact.ts";

const SECRET = "s3cr3tValue";
const LONG = SECRET.repeat(4);
const marker = (edge) => `-----${edge} RSA PRIVATE KEY-----`;
const nested = (value, depth) => (depth === 0 ? value : nested(JSON.stringify(value), depth - 1));

describe("keys", () => {
  test.each([
    "apiKey",
    "API_KEY",
    "x-api-key",
    "privateKey",
    "Set-Cookie",
    "db.password",
    "credentials.name",
    "tokens",
    "auth",
  ])("%s hides its value", (key) => expect(redact({ [key]: SECRET })).toEqual({ [key]: "[REDACTED]" }));

  test("a secret is hidden in any shape", () => {
    const value = {
      credentials: { user: SECRET },
      password: 123456,
      env: [{ name: "DB_PASSWORD", value: SECRET }],
      args: ["--token", SECRET],
      [`ghp_${LONG}`]: true,
    };
    expect(JSON.stringify(redact(value))).not.toMatch(/s3cr3t|123456/);
  });

  test("what only tells of secrets stays, since a judge needs it", () => {
    const value = {
      input_tokens: 9,
      secrets_found: 3,
      leaked_secrets: [],
      has_token: false,
      secret_scan: "2 leaks",
      tokenizer: "bpe",
    };
    expect(redact(value)).toEqual(value);
  });

  test("__proto__ is only a name, and the input is left alone", () => {
    const text = '{"__proto__":{"password":"x"},"constructor":1}';
    const value = JSON.parse(text);
    expect(JSON.stringify(redact(value))).toBe(text.replace("x", "[REDACTED]"));
    expect(JSON.stringify(value)).toBe(text);
  });
});

describe("text", () => {
  test.each([
    `password=${SECRET}`,
    `export AWS_SECRET_ACCESS_KEY="a ${SECRET}"`,
    `password=[x]${SECRET}`,
    `API key: ${SECRET}`,
    `headers['x-api-key'] = '${SECRET}'`,
    `error: token: ${SECRET}`,
    `auth:${SECRET}`,
    `secrets.py:API_KEY=${SECRET}`,
    `Config::password = ${SECRET}`,
    `run --db-password ${SECRET}`,
    `Authorization: Basic ${SECRET}\r\n`,
    `Cookie: a=1; b=${SECRET}\n`,
    `bearer ${SECRET}`,
    `postgres://app:p@${SECRET}@db/main`,
    `https://host/path?a=1&access_token=${SECRET}`,
    `{"credentials": {"user": ["${SECRET}"]}}`,
    ...[1, 2, 3].map((depth) => nested({ password: `a"\\ ${SECRET}\\`, next: 1 }, depth)),
    ...["sk-ant-", "ghp_", "github_pat_", "xoxb-", "sk_live_", "npm_", "AIza"].map((prefix) => prefix + LONG),
    JSON.stringify(`line\nghp_${LONG}`),
    `eyJhbGci.${SECRET}.${SECRET}`,
    `${marker("BEGIN")}\r\nProc-Type: 4\r\n\r\n${LONG}\r\n${SECRET}\r\n${marker("END")}`,
    `${marker("BEGIN")}\n${LONG}\n`,
  ])("%j loses its secret and keeps its surroundings", (text) => {
    const redacted = redactText(`before ${text} after`);
    expect(redacted).not.toContain(SECRET);
    expect(redacted).toMatch(/^before .* after$/s);
  });

  test("the rest of a JSON string survives", () => {
    expect(redactText(nested({ token: SECRET, result: "failed" }, 2))).toBe(
      nested({ token: "[REDACTED]", result: "failed" }, 2),
    );
  });

  test.each([
    "Secrets found: 3, input_tokens=512",
    '{"token":null,"secrets":[],"ok":false}',
    "test auth::tests::rejects_blank_name ... FAILED",
    "FAILED tests/test_password.py::test_short - token::parse",
    "src/secrets.ts: Unexpected end, in test:auth:unit",
    "TokenExpiredError: jwt expired",
    "test_bad_token: FAILED",
    "rejects Bearer authentication",
    "src/token.ts:12:5 has a risk-assessment-for-the-release",
    "The password is checked at https://example.com:8443/a@b — пароль 密码",
  ])("%j stays as it is", (text) => expect(redactText(text)).toBe(text));

  // A quadratic pattern would need hours for any of these.
  test.each([
    "a",
    "-",
    " ",
    "\\",
    "a=",
    "token",
    "token=",
    'token="',
    "token={",
    "token: 1",
    "eyJ",
    "eyJa.",
    "sk-",
    "://a:",
    "bearer ",
    "--a ",
    marker("BEGIN"),
  ])("4 MiB of %j is redacted to its end", (unit) => {
    const text = `${unit.repeat(2 ** 22 / unit.length)} x\n${" ".repeat(5000)}password=${SECRET}`;
    expect(redactText(text).endsWith("password=[REDACTED]")).toBe(true);
  });
});

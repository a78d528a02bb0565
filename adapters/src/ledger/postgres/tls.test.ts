// A server as a provider runs it: TLS only, with a certificate from a CA of its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { runSql, startPostgres } from "../../../../test/support/postgres.ts";
import { openPostgresLedger } from "../postgres.ts";

const dir = mkdtempSync(join(tmpdir(), "rsa-tls-"));

/** Makes `NAME.crt` and `NAME.key`. */
function certify(name: string, subject: string, ...more: string[]) {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -keyout ${name}.key -out ${name}.crt`;
  execFileSync("openssl", [...args.split(" "), "-subj", `/CN=${subject}`, ...more], { cwd: dir, stdio: "pipe" });
}
const SIGNED = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"];
certify("ca", "Provider");
certify("other", "Other");
certify("server", "localhost", ...SIGNED, "-addext", "subjectAltName=DNS:localhost");
certify("client", "rsa", ...SIGNED);

const files = ["ca.crt", "server.crt", "server.key"].map((name) => [name, readFileSync(join(dir, name), "utf8")]);
const server = await startPostgres({
  ...Object.fromEntries(files),
  "postgresql.auto.conf": "ssl = on\nssl_ca_file = 'ca.crt'\n",
  "pg_hba.conf": "hostssl strict all all scram-sha-256 clientcert=verify-ca\nhostssl all all all scram-sha-256\n",
});
const plain = server && (await startPostgres());
afterAll(async () => {
  await Promise.all([server?.stop(), plain?.stop()]);
  rmSync(dir, { recursive: true });
});

const file = (name: string) => encodeURIComponent(join(dir, name));
const CA = `sslrootcert=${file("ca.crt")}`;
const urlWith = (query: string, host = "localhost") => `${server.url.replace("127.0.0.1", host)}?${query}`;

async function use(url: string) {
  const ledger = await openPostgresLedger(url);
  expect(await ledger.updateValue("key", () => 1)).toBe(1);
  await ledger.close();
}

describe.skipIf(!server)("with TLS", () => {
  test.each(["require", "verify-ca", "verify-full"])(
    "sslmode=%s works with the provider's CA, and warns of nothing",
    async (mode) => {
      const warned = vi.spyOn(process, "emitWarning");
      await use(urlWith(`sslmode=${mode}&${CA}`));
      expect(warned).not.toHaveBeenCalled();
    },
  );

  test.each([
    ["no CA", () => urlWith("sslmode=require"), /not signed by a certificate authority.*sslrootcert=FILE/],
    ["no CA, where TLS is only preferred", () => urlWith("sslmode=prefer"), /sslrootcert=FILE/],
    ["another CA", () => urlWith(`sslmode=require&sslrootcert=${file("other.crt")}`), /not signed by/],
    ["a CA file that is not there", () => urlWith("sslrootcert=none.crt"), /TLS file none.crt, which cannot be read/],
    ["another name", () => urlWith(`sslmode=require&${CA}`, "127.0.0.1"), /for another name/],
    ["no TLS in the URL", () => urlWith(""), /takes no connection without TLS.*sslmode=verify-full/],
    ["no TLS at the server", () => `${plain.url}?sslmode=require`, /Turn `ssl` on/],
  ])("%s is refused, with the cause and the mend", async (_, url, message) => {
    const error = await use(url()).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "storage", message: expect.stringMatching(message) });
    expect(error.message).not.toMatch(new RegExp(`server is up|${new URL(url()).password}`));
  });

  test("the name goes unchecked only where the URL says so, and the CA is checked even then", async () => {
    const lenient = (ca: string) =>
      urlWith(`uselibpqcompat=true&sslmode=verify-ca&sslrootcert=${file(ca)}`, "127.0.0.1");
    await use(lenient("ca.crt"));
    await expect(use(lenient("other.crt"))).rejects.toThrow("not signed by");
  });

  test("a server that wants the client's certificate says so, and takes it", async () => {
    await runSql(urlWith(CA), "CREATE DATABASE strict");
    const url = urlWith(CA).replace("/postgres?", "/strict?");
    await expect(use(url)).rejects.toThrow("sslcert=FILE&sslkey=FILE");
    await use(`${url}&sslcert=${file("client.crt")}&sslkey=${file("client.key")}`);
  });
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { freePort, runSql, serverAccount } from "./postgres.ts";

const PROGRAM = "/usr/sbin/pgbouncer";

/** Without it its tests are skipped, or with `RSA_REQUIRE_SERVICES=1` they fail. */
export const wantsPgBouncer = existsSync(PROGRAM) || process.env.RSA_REQUIRE_SERVICES === "1";

/** Puts a PgBouncer with these settings before a database, until the test ends, and gives its URL. */
export async function startPgBouncer(database: string, settings: string[]): Promise<string> {
  const url = new URL(database);
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "rsa-pgbouncer-"));
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), `"${url.username}" "${url.password}"\n`);
  const lines = ["[databases]", `* = host=${url.hostname} port=${url.port}`, "[pgbouncer]", "listen_addr = 127.0.0.1"];
  lines.push(`listen_port = ${port}`, "unix_socket_dir =", "auth_type = scram-sha-256", "auth_file = users");
  writeFileSync(join(folder, "pgbouncer.ini"), [...lines, ...settings, ""].join("\n"));
  const bouncer = spawn(PROGRAM, ["pgbouncer.ini"], { cwd: folder, stdio: "ignore", ...serverAccount() });
  const exited = once(bouncer, "exit");
  onTestFinished(async () => {
    bouncer.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true });
  });
  url.port = String(port);
  await vi.waitFor(() => runSql(url.href, "SELECT 1"), 30_000);
  return url.href;
}

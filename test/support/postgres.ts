import { execFile, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

export interface PostgresServer {
  /** Of an empty database. It holds a password. */
  url: string;
  /** Creates another empty database, and gives its URL. */
  createDatabase(): Promise<string>;
  /** Stops the server as a crash would, awaits `whileDown`, and starts it again at the same address. */
  restart(whileDown?: () => Promise<unknown>): Promise<void>;
  /** Stops the server and deletes its data. */
  stop(): Promise<void>;
}

const VERSIONS = "/usr/lib/postgresql";

/**
 * Starts a private server on a free loopback port. Where PostgreSQL is not installed it says that its tests are
 * skipped and gives undefined, or, with `RSA_REQUIRE_SERVICES=1`, throws. `files` go into its data folder.
 */
export async function startPostgres(files: Record<string, string> = {}): Promise<PostgresServer | undefined> {
  const programs = findPrograms();
  if (!programs) {
    const missing = `PostgreSQL is not in ${VERSIONS} (apt-get install postgresql)`;
    if (process.env.RSA_REQUIRE_SERVICES === "1") throw new Error(`${missing}, and RSA_REQUIRE_SERVICES is set.`);
    process.stderr.write(`Skipping the tests that need a server: ${missing}.\n`);
    return undefined;
  }

  const folder = mkdtempSync(join(tmpdir(), "rsa-postgres-"));
  const owner = serverAccount();
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(programs, program), ["--pgdata=data", ...args], { cwd: folder, ...owner });

  // Cleans up when its input ends, so also when the tests are killed, or a filter skips their `afterAll`.
  const cleanUp = ['read _; "$0" stop --pgdata=data --mode=immediate; rm -r "$1"', join(programs, "pg_ctl"), folder];
  const janitor = spawn("sh", ["-c", ...cleanUp], {
    cwd: folder,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    ...owner,
  });
  const cleaned = once(janitor, "exit");
  janitor.unref();

  const password = randomUUID();
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  await run("initdb", "--username=rsa", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "--no-locale", "-N");

  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, "data", name), text, { mode: 0o600 });
    if (owner) chownSync(join(folder, "data", name), owner.uid, owner.gid);
  }

  const port = await freePort();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200`;
  const start = () => run("pg_ctl", "start", "--wait", "--log=log", "-o", settings);
  await start();

  const urlOf = (database: string) => `postgres://rsa:${password}@127.0.0.1:${port}/${database}`;
  return {
    url: urlOf("postgres"),
    async createDatabase() {
      const name = `test_${randomUUID().replaceAll("-", "")}`;
      await runSql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async restart(whileDown) {
      await run("pg_ctl", "stop", "--wait", "--mode=immediate");
      try {
        await whileDown?.();
      } finally {
        await start();
      }
    },
    async stop() {
      janitor.ref();
      janitor.stdin.end();
      await cleaned;
    },
  };
}

/** Runs SQL on a connection of its own, as an administrator would. */
export async function runSql(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

function findPrograms() {
  return (existsSync(VERSIONS) ? readdirSync(VERSIONS) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(VERSIONS, version, "bin"))
    .find((folder) => existsSync(join(folder, "initdb")));
}

/** PostgreSQL refuses to run as root. */
export function serverAccount() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

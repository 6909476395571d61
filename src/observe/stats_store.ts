/** Keeps the statistics in a SQLite file that several processes may write at once. */
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { SkillRegistry } from "../skill/skill.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { statOrNothing } from "../support/files.ts";
import { option } from "../support/options.ts";
import { type Stats, summarise, type Tally } from "./stats.ts";

const FORMAT_VERSION = 1;
const LOCK_WAIT_MS = 5000;

const CREATE = `
  CREATE TABLE tallies (
    kind TEXT, skill TEXT, name TEXT, ms INTEGER, count INTEGER, errors INTEGER, tokens REAL, cost REAL,
    PRIMARY KEY (kind, skill, name, ms)
  ) STRICT, WITHOUT ROWID;
  PRAGMA user_version = ${FORMAT_VERSION}`;

const ADD = `
  INSERT INTO tallies VALUES (:kind, :skill, :name, :ms, :count, :errors, :tokens, :cost)
  ON CONFLICT DO UPDATE SET
    count = count + excluded.count, errors = errors + excluded.errors, tokens = tokens + excluded.tokens,
    cost = coalesce(cost + excluded.cost, cost, excluded.cost)`;

export function statsFile(agentHome: string): string {
  return join(agentHome, "stats.db");
}

/** Runs `work` in one transaction. `isEmpty` is true if not even the table has been created yet. */
function transact<T>(file: string, lock: string, work: (database: DatabaseSync, isEmpty: boolean) => T): T {
  let database: DatabaseSync | undefined;
  try {
    database = new DatabaseSync(file);
    database.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; BEGIN ${lock}`);
    const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
    if (version > FORMAT_VERSION) {
      throw new InputError(`${file} is from a newer version of agent. Upgrade to use it.`);
    }
    const result = work(database, version === 0);
    database.exec("COMMIT");
    return result;
  } catch (error) {
    if (error instanceof InputError) throw error;
    const reason = messageOf(error);
    const remedy = /not a database|malformed|no such table/.test(reason)
      ? `It is damaged: run ${option("setAside")} to set it aside and start again.`
      : "Check that AGENT_HOME is writable, has free space and is not locked by another program.";
    throw new InputError(`${file} cannot be used (${reason}). ${remedy}`);
  } finally {
    database?.close();
  }
}

/** All of the tallies are added or none, whatever other processes do. */
export function addTallies(file: string, tallies: Tally[]): void {
  if (!statOrNothing(file)) {
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // The file is created here, because SQLite would make it readable by everyone.
    Deno.openSync(file, { create: true, append: true, mode: 0o600 }).close();
  }
  transact(file, "IMMEDIATE", (database, isEmpty) => {
    if (isEmpty) database.exec(CREATE);
    const add = database.prepare(ADD);
    for (const tally of tallies) add.run({ ...tally });
  });
}

/** The tallies in order of duration, the quickest first. */
export function readTallies(file: string): Tally[] {
  if (!statOrNothing(file)) return [];
  return transact(file, "DEFERRED", (database, isEmpty) => {
    if (isEmpty) return [];
    return database.prepare("SELECT * FROM tallies ORDER BY ms").all() as unknown as Tally[];
  });
}

/** Resets the statistics by renaming the database. Returns its new path, if it existed. */
export function setAside(file: string): string | undefined {
  if (!statOrNothing(file)) return undefined;
  const kept = `${file}.${Date.now()}.old`;
  // A killed process may have left a journal, which must move with its database.
  if (statOrNothing(`${file}-journal`)) Deno.renameSync(`${file}-journal`, `${kept}-journal`);
  Deno.renameSync(file, kept);
  return kept;
}

/** What `agent stats --json` prints. */
export function readStats(agentHome: string, registry: SkillRegistry): Stats {
  return summarise(readTallies(statsFile(agentHome)), registry);
}

import { hash } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import Database from 'libsql';
import pg from 'pg';
import type { Entry } from '../../../src/core/entry.js';
import { vectorToBytes } from '../../../src/stores/format.js';
import { COLUMNS, toValues } from '../../../src/stores/rows.js';

interface Writer {
  put(entries: Entry[]): Promise<void>;
  close(): Promise<void>;
}

const fixture = (name: string) => join(import.meta.dirname, '..', 'fixtures', name);
const OLD_COLUMNS = COLUMNS.slice(0, COLUMNS.indexOf('payload') + 1);
const oldValues = (entry: Entry) => toValues(entry).slice(0, OLD_COLUMNS.length);
const upsert = (table: string, marker: string) =>
  `INSERT INTO ${table} (${OLD_COLUMNS}) VALUES (${OLD_COLUMNS.map((_, at) => marker + (at + 1))})
  ON CONFLICT (exact_key) DO UPDATE SET ${OLD_COLUMNS.map((name) => `${name} = excluded.${name}`)}`;

function sqliteWriter(path: string): Writer {
  copyFileSync(fixture('format-1.db'), path);
  const database = new Database(path);
  const statement = database.prepare(upsert('entries', '?'));
  return {
    async put(entries) {
      for (const entry of entries) statement.run(oldValues(entry));
    },
    close: async () => void database.close(),
  };
}

async function postgresWriter(url: string): Promise<Writer> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(readFileSync(fixture('format-1.sql'), 'utf8'));
  return {
    async put(entries) {
      for (const entry of entries) await client.query(upsert('vetocache_entries', '$'), oldValues(entry));
    },
    close: () => client.end(),
  };
}

function redisWriter(location: string): Writer {
  const [address, prefix] = location.split('?prefix=');
  const client = new Redis(address);
  const keys = ['records', 'exact', 'expiry', 'owners', 'changes', 'format'].map((name) => `{${prefix}}:${name}`);
  const script = readFileSync(fixture('format-1-put.lua'), 'utf8');
  const digest = (text: string) => hash('sha256', text, 'base64url').slice(0, 22);
  return {
    async put(entries) {
      for (const { text, payload, embedderId, vector, requestKind, users, ...record } of entries) {
        const owner = `${digest(record.principal)}:${record.kind}:${digest(record.namespace)}:`;
        const line = `${owner} ${digest(record.exactKey)} ${JSON.stringify(record)}`;
        const body = [JSON.stringify(text), payload, JSON.stringify(embedderId), vector ? vectorToBytes(vector) : ''];
        await client.eval(script, keys.length, ...keys, record.id, line, record.expiresAt, ...body);
      }
    },
    close: async () => client.disconnect(),
  };
}

/** Makes a store, and writes to it, as release 0.1.0 did. */
export async function openAsFirstRelease(location: string): Promise<Writer> {
  if (location.startsWith('redis:')) return redisWriter(location);
  return location.startsWith('postgres:') ? postgresWriter(location) : sqliteWriter(location);
}

import type { SqlValue } from '../rows.js';

/** Each call is one message and one transaction, so it works through a pooler, and a frozen process holds no lock. */
export interface Database {
  query<Row>(sql: string, values?: (SqlValue | readonly string[])[]): Promise<Row[]>;
  /** Runs several statements, and gives the rows of the last. */
  script<Row>(sql: string): Promise<Row[]>;
  /** Runs a statement that may take hours, on a connection that keeps no process alive. */
  slowly(sql: string): Promise<void>;
  /** Does `work` unless another process is doing what `key` names. */
  inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result | undefined>;
}

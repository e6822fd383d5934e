export interface Options {
  runs: number;
  seconds: number;
  connections: number;
  /** More flags for `vetocache serve`. */
  serveFlags: string[];
}

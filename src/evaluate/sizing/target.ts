/** The deployment that the user means to run. */
export interface Target {
  entries: number;
  dimensions: number;
  concurrency: number;
  p99Ms: number;
  qps: number | null;
  threads: number;
  minSimilarity: number;
}

export interface Options {
  runs: number;
  seconds: number;
  connections: number;
  /** More flags for `vetocache serve`. */
  serveFlags: string[];
  /** LiteLLM's executable. */
  litellm: string;
  /** A folder of labelled requests. */
  data?: string;
}

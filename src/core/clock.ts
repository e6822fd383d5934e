/** The one source of the time of day, in epoch milliseconds. Durations are measured with `performance.now()`. */
export const clock = { now: (): number => Date.now() };

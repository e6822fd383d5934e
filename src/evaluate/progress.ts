/** Told that `done` of a task's `total` steps are finished. */
export type Progress = (task: string, done: number, total: number) => void;

import type { Command } from 'commander';
import { calibrateCommand } from './calibrate.js';
import { evalCommand } from './eval.js';
import { explainCommand } from './explain.js';
import { sweepCommand } from './sweep.js';

/** Each command imports what it needs only when it runs, so that the others start fast. */
export function evaluationCommands(): Command[] {
  return [explainCommand(), calibrateCommand(), evalCommand(), sweepCommand()];
}

import type { Command } from 'commander';

export function evaluationCommands(): Command[] {
  return [];
}

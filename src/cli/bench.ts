import type { Command } from 'commander';

export function benchCommands(): Command[] {
  return [];
}

#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import { benchCommands } from './bench.js';
import { demoCommands } from './demo.js';
import { evaluationCommands } from './evaluate/index.js';
import { serveCommand } from './serve.js';
import { surviveClosedOutput } from './streams.js';
import { transferCommands } from './transfer.js';

surviveClosedOutput();

const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
const program = new Command('vetocache').description(description).version(version);
for (const command of [
  serveCommand(),
  ...transferCommands(),
  ...demoCommands(),
  ...evaluationCommands(),
  ...benchCommands(),
]) {
  program.addCommand(command);
}

// Compose files and shells often pass a variable on as empty to mean that it is not set.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith('VETOCACHE_') && value === '') delete process.env[name];
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof VetocacheError)) throw error;
  console.error(`vetocache: ${error.message}`);
  process.exitCode = 1;
}

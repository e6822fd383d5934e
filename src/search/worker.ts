import { loadAddon } from './addon.js';
import type { Pass } from './layout.js';

export default function scan(pass: Pass): void {
  loadAddon().scan(pass);
}

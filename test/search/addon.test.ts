import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { availableKernels } from '../../src/search/kernels.js';
import { installWithoutAddon, runWorkload } from './installation.js';

const LOCAL_BUILD = 'build/Release/vetocache.node';
const native = { wrong: 0, kernel: availableKernels()[0], stderr: '' };
const abis = { linux: ['-gnu', '-musl'], win32: ['-msvc'] }[process.platform] ?? [''];

describe('an installation', () => {
  it('uses its local build, and an open index lets the process end', async () => {
    const root = installWithoutAddon();
    cpSync(packagePath(LOCAL_BUILD), join(root, LOCAL_BUILD));
    expect(await runWorkload(root)).toEqual(native);
  });

  it.each(abis)('uses the prebuilt package%s when the local build is broken', async (abi) => {
    const root = installWithoutAddon();
    const prebuilt = join(root, 'node_modules', `vetocache-${process.platform}-${process.arch}${abi}`);
    cpSync(packagePath(LOCAL_BUILD), join(prebuilt, 'vetocache.node'));
    writeFileSync(join(prebuilt, 'package.json'), '{"main":"vetocache.node"}');
    writeFileSync(join(root, LOCAL_BUILD), 'built for another machine');
    expect(await runWorkload(root)).toEqual(native);
  });

  it('searches in JavaScript when it has neither, and says once how to get the addon', async () => {
    const { stderr, ...report } = await runWorkload(installWithoutAddon());
    expect(report).toEqual({ wrong: 0, kernel: 'javascript' });
    expect(stderr.match(/VETOCACHE_NO_ADDON.*npm rebuild vetocache/g)).toHaveLength(1);
  });
});

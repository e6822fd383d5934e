import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { loadAddon } from '../../src/search/addon.js';
import { execute, installWithoutAddon, runWorkload, scratchFolder } from '../search/installation.js';

const [{ sources, cflags }] = JSON.parse(readFileSync(packagePath('binding.gyp'), 'utf8')).targets;
const CHECK = ['test/native/check.c', ...sources.filter((path) => !/(binding|arguments|background)\.c$/.test(path))];
const SANITISE = ['-O0', '-fsanitize=address,undefined', '-fno-sanitize-recover=all'];
const NODE_HEADERS = `-I${join(dirname(dirname(process.execPath)), 'include', 'node')}`;
const ARM_GCC = 'aarch64-linux-gnu-gcc';

const shell = (command) => execute('sh', ['-c', command]);
const TOOLS = {
  'gcc on Linux': 'test "$(uname)" = Linux && gcc --version',
  'libsimde-dev': 'echo "#include <simde/simde-common.h>" | cc -E - >/dev/null',
  'Node’s headers': `echo "#include <node_api.h>" | cc "${NODE_HEADERS}" -E - >/dev/null`,
  'gcc-aarch64-linux-gnu and libc6-dev-arm64-cross': `echo "#include <stdio.h>" | ${ARM_GCC} -E - >/dev/null`,
  'qemu-user': 'qemu-aarch64 --version',
};

async function need(context, ...tools) {
  for (const tool of tools) {
    await shell(TOOLS[tool]).catch(() => {
      const message = `this test needs ${tool}`;
      if (process.env.VETOCACHE_TEST_NO_SKIP === '1') throw new Error(message);
      console.warn(`Skipped "${context.task.name}": ${message}`);
      context.skip(message);
    });
  }
}

async function compile(compiler, inputs, flags, output = join(scratchFolder(), 'check')) {
  const warnings = ['-Wall', '-Wextra', '-Werror', '-Wno-psabi'];
  await execute(compiler, [...cflags, ...warnings, ...flags, ...inputs, '-lm', '-pthread', '-o', output], {
    cwd: packagePath(),
  });
  return output;
}

/** Runs check.c, which fails on any wrong result. */
const kernelsPassing = async (...command) => (await execute(command[0], command.slice(1))).stdout.trim().split('\n');
const withoutPortable = (kernels) => kernels.filter((name) => name !== 'portable');

describe('the C code', () => {
  it('runs clean under ASan and UBSan, alone and inside Node', async (context) => {
    await need(context, 'gcc on Linux', 'Node’s headers');
    const root = installWithoutAddon();
    const addon = join(root, 'build/Release/vetocache.node');
    await compile('gcc', sources, [...SANITISE, NODE_HEADERS, '-shared', '-fPIC', '-fvisibility=default'], addon);

    const check = await compile('gcc', [CHECK[0], addon], [...SANITISE, '-Wl,--allow-shlib-undefined']);
    expect(await kernelsPassing(check)).toEqual(loadAddon().kernels);

    const { stdout: runtime } = await shell('gcc -print-file-name=libasan.so');
    // Node does not free everything at exit. The run above has looked for our own leaks.
    const report = await runWorkload(root, { LD_PRELOAD: runtime.trim(), ASAN_OPTIONS: 'detect_leaks=0' });
    expect(report).toEqual({ wrong: 0, kernel: loadAddon().kernels[0], stderr: '' });
  });

  it('passes on every kernel, whatever the host, with SIMDe standing in for the CPU', async (context) => {
    await need(context, 'libsimde-dev');
    const check = await compile('cc', CHECK, ['-O0', '-w', '-fwrapv', '-DVETOCACHE_EMULATE']);
    expect(await kernelsPassing(check)).toEqual(['avx512', 'avx2', 'neon-dotprod', 'neon', 'portable', 'scalar']);
  });

  it('builds without SIMDe’s headers, and loses only the portable kernel', async (context) => {
    await need(context, 'gcc on Linux');
    const check = await compile('gcc', CHECK, ['-O0', '-nostdinc', ...(await includesWithoutSimde())]);
    expect(await kernelsPassing(check)).toEqual(withoutPortable(loadAddon().kernels));
  });

  it('asks the compiler only for CPU features that GCC 9 has a name for', () => {
    const code = sources.map((path) => readFileSync(packagePath(path), 'utf8')).join('');
    const asked = code.match(/(?<=__builtin_cpu_supports\(")\w+/g);
    expect(['avx2', 'fma', 'bmi2', 'avx512f', 'avx512vnni']).toEqual(expect.arrayContaining(asked));
  });

  it('passes on Arm, and uses the dot product only where the CPU has it', async (context) => {
    await need(context, 'gcc-aarch64-linux-gnu and libc6-dev-arm64-cross', 'qemu-user');
    const check = await compile(ARM_GCC, CHECK, ['-static']);
    const on = async (cpu) => withoutPortable(await kernelsPassing('qemu-aarch64', '-cpu', cpu, check));
    expect(await Promise.all([on('neoverse-n1'), on('cortex-a72')])).toEqual([
      ['neon-dotprod', 'neon', 'scalar'],
      ['neon', 'scalar'],
    ]);
  });
});

describe('the setup script', () => {
  it('builds the addon again once SIMDe has been installed, and not before', async (context) => {
    await need(context, 'gcc on Linux', 'libsimde-dev', 'Node’s headers');
    const root = scratchFolder();
    cpSync(packagePath('scripts', 'setup.mjs'), join(root, 'scripts', 'setup.mjs'));
    writeFileSync(join(root, 'scripts', 'build-addon.mjs'), '');
    mkdirSync(join(root, 'build', 'Release'), { recursive: true });
    const withoutSimde = ['-nostdinc', ...(await includesWithoutSimde())];
    const addon = join(root, 'build', 'Release', 'vetocache.node');
    await compile('gcc', sources, ['-O0', ...withoutSimde, NODE_HEADERS, '-shared', '-fPIC'], addon);

    const setUp = (CPPFLAGS) =>
      execute(process.execPath, [join(root, 'scripts', 'setup.mjs')], { env: { PATH: process.env.PATH, CPPFLAGS } });
    expect((await setUp(withoutSimde.join(' '))).stderr).toBe('');
    expect((await setUp('')).stderr).toContain('compiling the SIMD addon');
  });
});

/** The compiler's include path, each folder mirrored with everything but SIMDe. */
async function includesWithoutSimde() {
  const { stderr } = await shell('gcc -E -Wp,-v -xc /dev/null');
  const root = scratchFolder();
  return stderr.match(/(?<=^ )\/.*/gm).map((folder, position) => {
    const mirror = join(root, String(position));
    mkdirSync(mirror);
    for (const name of readdirSync(folder)) if (name !== 'simde') symlinkSync(join(folder, name), join(mirror, name));
    return `-isystem${mirror}`;
  });
}

import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { packagePath } from '../core/package-path.js';
import { Lexicon } from '../gate/lexicon.js';

interface Words {
  lexicon: Lexicon;
  thesaurus: string;
}

let loaded: Promise<Words> | undefined;

async function readWords(): Promise<Words> {
  const [packed, thesaurus] = await Promise.all([
    readFile(packagePath('data', 'lexicon', 'english.tsv.gz')),
    readFile(packagePath('data', 'lexicon', 'thesaurus.txt'), 'utf8'),
  ]);
  const rows = await promisify(gunzip)(packed);
  return { lexicon: new Lexicon(rows.toString('latin1')), thesaurus };
}

/** The shipped word data, read once for the whole process. */
export function loadLexicon(): Promise<Words> {
  loaded ??= readWords();
  return loaded;
}

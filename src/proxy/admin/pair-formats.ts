import type { LabelledPair } from '../../audit/labels.js';

const COLUMNS = ['a', 'b', 'label', 'source'] as const;
/** Excel reads a CSV file as UTF-8 only if it starts with this. */
const BYTE_ORDER_MARK = '\uFEFF';

/** A leading apostrophe keeps a spreadsheet from running a cell as a formula. `calibrate` takes it off again. */
const cell = (text: string): string => `"${text.replace(/^(?='*[=+\-@\t\r\n])/, "'").replaceAll('"', '""')}"`;

export const PAIR_FORMATS = {
  jsonl: {
    type: 'application/x-ndjson; charset=utf-8',
    write: (pairs: LabelledPair[]): string => pairs.map((pair) => `${JSON.stringify(pair)}\n`).join(''),
  },
  csv: {
    type: 'text/csv; charset=utf-8',
    write(pairs: LabelledPair[]): string {
      const rows = [COLUMNS, ...pairs.map((pair) => COLUMNS.map((column) => cell(pair[column])))];
      return BYTE_ORDER_MARK + rows.map((row) => `${row.join()}\r\n`).join('');
    },
  },
};

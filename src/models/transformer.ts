import type * as Onnx from 'onnxruntime-web';

export interface TokenRow {
  ids: readonly number[];
  /** The model's `token_type_ids`; all 0 if left out. */
  typeIds?: readonly number[];
}

export interface Transformer {
  /** Pads the rows to one length, and returns the model's first output. */
  run(rows: readonly TokenRow[]): Promise<{ data: Float32Array; dims: readonly number[] }>;
}

async function loadRuntime(threads: number): Promise<typeof Onnx> {
  // Optional, so it is named in a way that the compiler does not resolve.
  const native: string = 'onnxruntime-node';
  try {
    return await import(native);
  } catch {
    console.warn(
      'vetocache: onnxruntime-node is missing, so models run several times slower on WebAssembly. ' +
        'To get it: ONNXRUNTIME_NODE_INSTALL=skip npm install onnxruntime-node',
    );
    const wasm = await import('onnxruntime-web');
    wasm.env.wasm.numThreads = threads;
    return wasm;
  }
}

/** Loads an ONNX text model. Call it only inside a `ModelProcess`. */
export async function openTransformer(weights: Uint8Array, threads: number): Promise<Transformer> {
  const onnx = await loadRuntime(threads);
  const session = await onnx.InferenceSession.create(weights, {
    intraOpNumThreads: threads,
    interOpNumThreads: 1,
    // Spinning between operators would take the cores that search and the event loop share.
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  });

  return {
    async run(rows) {
      const width = Math.max(...rows.map(({ ids }) => ids.length));
      const tensorOf = (cell: (row: TokenRow, at: number) => number): Onnx.Tensor => {
        const cells = new BigInt64Array(rows.length * width);
        rows.forEach((row, line) => {
          for (let at = 0; at < row.ids.length; at++) cells[line * width + at] = BigInt(cell(row, at));
        });
        return new onnx.Tensor('int64', cells, [rows.length, width]);
      };
      const outputs = await session.run({
        input_ids: tensorOf(({ ids }, at) => ids[at] ?? 0),
        attention_mask: tensorOf(() => 1),
        ...(session.inputNames.includes('token_type_ids') && {
          token_type_ids: tensorOf(({ typeIds }, at) => typeIds?.[at] ?? 0),
        }),
      });
      const { data, dims } = outputs[session.outputNames[0] as string] as Onnx.Tensor;
      return { data: data as Float32Array, dims };
    },
  };
}

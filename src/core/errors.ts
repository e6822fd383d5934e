export type ErrorCode =
  | 'INVALID_OPTIONS'
  | 'INVALID_REQUEST'
  | 'INVALID_VALUE'
  | 'INVALID_FILE'
  | 'INVALID_VECTOR'
  | 'DIMENSION_MISMATCH'
  | 'KERNEL_UNSUPPORTED'
  | 'ADDON_UNAVAILABLE'
  | 'QUEUE_FULL'
  | 'SEARCH_FAILED'
  | 'MODEL_UNAVAILABLE'
  | 'STORE_FORMAT'
  | 'STORE_UNAVAILABLE'
  | 'NOT_FOUND'
  | 'SHARED_TOOL_CALL'
  | 'TIMEOUT'
  | 'CLOSED';

/** Every error that vetocache raises itself: a code for programs, and a message for people. */
export class VetocacheError extends Error {
  override readonly name = 'VetocacheError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

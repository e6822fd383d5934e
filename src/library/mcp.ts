import { z } from 'zod';
import { EFFECTS, type Effect } from '../core/agent-options.js';
import { parse } from '../core/parse.js';

const hint = z.boolean().nullish();
const annotations = z.object({ readOnlyHint: hint, destructiveHint: hint, idempotentHint: hint, openWorldHint: hint });
const toolList = z.array(z.object({ name: z.string().min(1), annotations: annotations.nullish() }));

/** A tool as an MCP server lists it. Its other fields are ignored. */
export interface McpTool {
  name: string;
  annotations?: (z.input<typeof annotations> & { title?: string | undefined }) | null | undefined;
}

/** A missing hint has the protocol's default, which is always the more dangerous value. */
function effectOf(hints: z.output<typeof annotations>): Effect | undefined {
  if (!Object.values(hints).some((value) => typeof value === 'boolean')) return undefined;
  if (hints.readOnlyHint) return hints.destructiveHint ? 'external_write' : 'read';
  const harmless = hints.idempotentHint && hints.destructiveHint === false && hints.openWorldHint === false;
  return harmless ? 'replay_safe_write' : 'external_write';
}

/**
 * The `tools` option for a list of MCP tools, by their annotations. Call it only for servers that you trust to describe
 * their tools. A tool without hints stays undeclared. Throws `INVALID_OPTIONS`.
 *
 * @example
 * const cache = await createCache({ tools: effectsOfMcpTools((await client.listTools()).tools) });
 */
export function effectsOfMcpTools(tools: readonly McpTool[]): Record<string, Effect> {
  const byName = new Map<string, (Effect | undefined)[]>();
  for (const { name, annotations: hints } of parse(toolList, tools, 'INVALID_OPTIONS', 'MCP tools'))
    byName.set(name, [...(byName.get(name) ?? []), effectOf(hints ?? {})]);
  // Where two servers use one name, the more dangerous decides, and a tool without hints may do anything.
  return Object.fromEntries(
    [...byName].flatMap(([name, effects]) =>
      effects.includes(undefined) ? [] : [[name, EFFECTS.findLast((effect) => effects.includes(effect)) as Effect]],
    ),
  );
}

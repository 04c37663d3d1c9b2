// The judge runs on dsh's own model service, so no key ever leaves dsh.
import { cut } from './trim.mjs'
import { toMessage } from './turns.mjs'
/** @import { Context, JudgeCall } from './types.d.ts' */

/**
 * @param {Context} ctx
 * @param {JudgeCall} call
 * @param {AbortSignal} signal
 */
export async function callJudge(
  ctx,
  { provider, model, system, input, maxTokens, temperature },
  signal,
) {
  /** @type {{text: string, usage?: unknown, finish?: string, error?: string}} */
  const reply = { text: '' }
  try {
    const efforts = (await ctx.llm.resolveModelInfo(provider, model))?.reasoning?.efforts ?? []
    const canSkipThinking = efforts.some(e => (typeof e === 'string' ? e : e.id) === 'off')
    const messages = [toMessage({ text: input, source: { kind: 'user' } })]
    const request = { provider, model, system, messages, maxTokens, temperature, signal }
    const stream = ctx.llm.stream(
      canSkipThinking ? { ...request, reasoningEffort: 'off' } : request,
    )
    for await (const chunk of stream) {
      if (chunk.type === 'text-delta') reply.text = cut(reply.text + chunk.text)
      if (chunk.type === 'usage') reply.usage = chunk.usage
      if (chunk.type === 'finish') {
        reply.finish = chunk.reason.kind
        reply.error = cut(chunk.reason.failure?.message)
      }
    }
  } catch (error) {
    reply.error = cut(error instanceof Error ? error.message : String(error))
  }
  return reply
}

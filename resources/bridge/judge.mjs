// The judge and the lab run on dsh's own model service, so no key ever leaves dsh.
import crypto from 'node:crypto'
import { cut, trimArguments } from './trim.mjs'
import { toMessage } from './turns.mjs'
/** @import { Context, JudgeCall, ModelReply, SteerTrial } from './types.d.ts' */

const EFFORTS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] // the least first
const MOST_ROUTES = 2000
const MOST_CALLS = 10

/**
 * @param {Context} ctx
 * @param {{call: JudgeCall, sessionId?: string}} order
 * @param {AbortSignal} signal
 */
export function callJudge(ctx, { call, sessionId }, signal) {
  const { provider, model, system, input, maxTokens, temperature } = call
  return gather(ctx, async () => {
    const listed = (await ctx.llm.resolveModelInfo(provider, model))?.reasoning?.efforts ?? []
    const efforts = listed.map(effort => (typeof effort === 'string' ? effort : effort.id))
    const reasoningEffort = EFFORTS.find(effort => efforts.includes(effort))
    const messages = [toMessage({ text: input, source: { kind: 'user' } })]
    const sampling = { maxTokens, temperature, reasoningEffort }
    return { provider, model, system, messages, ...sampling, sessionId, signal }
  })
}

/**
 * Asks on a copy of the session that dsh never takes up, so no tool runs and nothing is logged.
 * @param {Context} ctx
 * @param {SteerTrial} order
 * @param {AbortSignal} signal
 */
export function callSteered(ctx, { call, maxTokens, sessionId }, signal) {
  return gather(ctx, async () => {
    const query = ctx.get('sessionQuery')
    if (!query) throw new Error('this dsh cannot read past sessions; start `dsh web`')
    const { events } = await query.readSession(call.session)
    const end = events.findLastIndex(
      ({ type, data }) => type === 'step/end' && data.turn === call.turn && data.step === call.step,
    )
    if (end < 0) throw new Error("the session's log does not have this ending")
    const seed = events.slice(0, end + 1)
    const copy = ctx.get('sessions').prepare(crypto.randomUUID(), { seed })
    const { config, tools } = copy.requestHeader()
    const steer = toMessage({ text: call.text, source: { kind: 'user' } })
    const messages = [...copy.deriveMessages(), steer]
    const toolHistory = copy.toolHistory?.()
    return { ...config, tools, toolHistory, messages, maxTokens, sessionId, signal }
  })
}

/**
 * A provider that cannot list its models is left out.
 * @param {Context} ctx
 */
export async function listRoutes(ctx) {
  const lists = ctx.llm.listProviders().map(({ id }) => ctx.llm.listModels(id).catch(() => []))
  const models = (await Promise.all(lists)).flat().slice(0, MOST_ROUTES)
  return models.map(({ provider, id }) => ({ provider, model: id }))
}

/**
 * @param {Context} ctx
 * @param {() => Promise<object>} request
 */
async function gather(ctx, request) {
  /** @type {ModelReply} */
  const reply = { text: '', calls: [] }
  try {
    for await (const chunk of ctx.llm.stream(await request())) {
      if (chunk.type === 'text-delta') reply.text = cut(reply.text + chunk.text)
      if (chunk.type === 'block-end' && chunk.block.type === 'tool-call') {
        const call = { name: chunk.block.name, arguments: trimArguments(chunk.block.arguments) }
        if (reply.calls.length < MOST_CALLS) reply.calls.push(call)
      }
      if (chunk.type === 'usage') reply.usage = chunk.usage
      if (chunk.type === 'finish') {
        reply.finish = chunk.reason.kind
        reply.error = cut(chunk.reason.failure?.message)
        reply.code = chunk.reason.failure?.code
      }
    }
  } catch (error) {
    reply.error = cut(error instanceof Error ? error.message : String(error))
  }
  return reply
}

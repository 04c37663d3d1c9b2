// Events keep dsh's shape, without what the guards never read.
/** @import { DshEvent, Session } from './types.d.ts' */

const TEXT_END = 20_000 // UTF-16 units from each end: at least what the engine keeps
const ERROR_OPENING = 50 // enough to tell a call that never ran

/** @param {any} text */
export const cut = text =>
  typeof text === 'string' && text.length > 2 * TEXT_END
    ? text.slice(0, TEXT_END) + text.slice(-TEXT_END)
    : text

/** @param {any[]} content */
const textOf = content =>
  content
    .filter(block => block.type === 'text')
    .map(block => block.text)
    .join('\n')

/** @param {any[]} content */
const trimText = content => [{ type: 'text', text: cut(textOf(content)) }]

/** @param {any} data */
const trimCall = ({ callId, subCallId, name }) => ({ callId, subCallId, name: cut(name) })

/** @param {any} result */
const trimResult = ({ isError, content }) =>
  isError && { isError, content: [{ type: 'text', text: textOf(content).slice(0, ERROR_OPENING) }] }

/** @param {any} chunk */
const trimChunk = ({ type, usage, reason }) => ({
  type,
  usage,
  reason: reason && { kind: reason.kind },
})

/**
 * Of the response's output, only the fact that there was some.
 * @param {{usage: unknown, stream?: any[]}} data
 */
function trimResponse({ usage, stream = [] }) {
  const kept = stream.filter(({ chunk }) => chunk?.type === 'usage' || chunk?.type === 'finish')
  const output = kept.length < stream.length ? [{}] : []
  return {
    usage,
    stream: [...output, ...kept.slice(-100).map(e => ({ chunk: trimChunk(e.chunk) }))],
  }
}

/** @type {Record<string, (data: any) => object | false>} */
const TRIM = {
  'turn/start': ({ turn }) => ({ turn }),
  'turn/end': ({ reason: { kind, error, reason } }) => ({
    reason: { kind, error: error && { message: cut(error.message) }, reason },
  }),
  'step/start': ({ turn }) => ({ turn }),
  'llm/retry-started': () => ({}),
  'plan/mode': ({ active }) => ({ active }),
  'session/end-seed': ({ inherited }) => ({ inherited }),
  'session/title': ({ title }) => ({ title: cut(title) }),
  'subagent/descriptor': ({ label }) => ({ label: cut(label) }),
  'request/header': ({ header: { config } }) => ({
    header: { config: { provider: config.provider, model: config.model } },
  }),
  'user/message': ({ source, content }) =>
    /^user$|turn-budget$|loop-continue$/.test(source.plugin ?? source.kind) && {
      source,
      content: trimText(content),
    },
  'assistant/chunk': ({ chunk }) =>
    ['usage', 'finish', 'block-start'].includes(chunk.type) && { chunk: trimChunk(chunk) },
  'assistant/attempt': trimResponse,
  'assistant/message': data => ({
    ...trimResponse(data),
    message: { content: trimText(data.message?.content ?? []) },
  }),
  'tool/call': trimCall,
  'tool/code-dispatch-start': trimCall,
  'tool/ptc-dispatch-start': trimCall,
  'tool/code-dispatch': data => ({ ...trimCall(data), ...trimResult(data) }),
  'tool/ptc-dispatch': data => ({ ...trimCall(data), ...trimResult(data) }),
  'tool/result': ({ message }) => ({
    message: {
      source: { callId: message.source.callId },
      ...trimResult(message.content[0]?.type === 'tool-result' ? message.content[0] : message),
    },
  }),
  'compaction/summary': ({ usage, provider, model }) => ({ usage, provider, model }),
}

/**
 * The event as JSON, or undefined if the guards have no use for it.
 * @param {DshEvent} event
 */
export function trimmed({ type, time, data }) {
  try {
    const kept = TRIM[type]?.(data)
    return kept ? JSON.stringify({ type, time, data: kept }) : undefined
  } catch {
    // A shape that we do not know must not break dsh's append, and its type still counts.
    return JSON.stringify({ type, time, data: { usage: data?.usage } })
  }
}

/**
 * The session's log so far. Before 0.1.5, only the header tells how much a fork inherited.
 * @param {Session} session
 */
export function trimmedLog(session) {
  const events = [...(session.snapshotEvents?.() ?? session.events)]
  const { seedLength } = session.header
  if (seedLength)
    events.splice(seedLength, 0, { type: 'session/end-seed', data: { inherited: true } })
  return events.map(trimmed).filter(line => line !== undefined)
}

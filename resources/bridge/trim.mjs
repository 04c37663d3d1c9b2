// Events keep dsh's shape, without what the guards never read.
import crypto from 'node:crypto'
/** @import { DshEvent, Session } from './types.d.ts' */

const TEXT_END = 20_000 // UTF-16 units from each end: at least what the engine keeps
const ERROR_OPENING = 50 // enough to tell a call that never ran
const MOST_TODOS = 20
const RESENT_DETAIL_CHARS = 4_000_000

/** @param {Session} session */
export const logOf = session => session.snapshotEvents?.() ?? session.events

/** @param {any} text */
export const cut = text =>
  typeof text === 'string' && text.length > 2 * TEXT_END
    ? text.slice(0, TEXT_END) + text.slice(-TEXT_END)
    : text

/** @param {any[]} content */
export const textOf = content =>
  content
    .filter(block => block.type === 'text')
    .map(block => block.text)
    .join('\n')

/** @param {any[]} content */
const trimText = content => [{ type: 'text', text: cut(textOf(content)) }]

/**
 * Long values that differ only in the middle must still differ.
 * @param {string} text
 */
function cutWithHash(text) {
  if (text.length <= 2 * TEXT_END) return text
  const hash = crypto.createHash('sha256').update(text.slice(TEXT_END, -TEXT_END)).digest('hex')
  return text.slice(0, TEXT_END) + hash + text.slice(-TEXT_END)
}

/**
 * Each value is cut by itself, since the engine leaves some of them out when it compares.
 * @param {unknown} given JSON text for a root call, and an object for a nested one
 */
export function trimArguments(given = {}) {
  const text = typeof given === 'string' ? given : JSON.stringify(given)
  if (text.length <= 2 * TEXT_END) return text
  try {
    const values = Object.entries(JSON.parse(text)).map(([key, value]) => [
      key,
      cutWithHash(typeof value === 'string' ? value : JSON.stringify(value)),
    ])
    const short = JSON.stringify(Object.fromEntries(values))
    if (short.length <= 10 * TEXT_END) return short
  } catch {
    // The model wrote something that is not JSON.
  }
  return cutWithHash(text)
}

/** @type {(data: any, detailed: boolean) => object} */
const trimCall = (data, detailed) => ({
  callId: data.callId,
  subCallId: data.subCallId,
  parentCallId: data.parentCallId,
  name: cut(data.name),
  arguments: detailed ? trimArguments(data.arguments) : undefined,
})

/** @type {(result: {isError?: boolean, content: any[]}, detailed: boolean) => object} */
function trimResult({ isError, content }, detailed) {
  const whole = content.map(b => (b.type === 'text' ? b.text : JSON.stringify(b))).join('\n')
  const text = detailed ? cutWithHash(whole) : whole.slice(0, isError ? ERROR_OPENING : 0)
  return { isError, content: [{ type: 'text', text }] }
}

/** @type {(data: any, detailed: boolean) => object} */
const trimNestedResult = (data, detailed) => ({
  subCallId: data.subCallId,
  ...trimResult(data, detailed),
})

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

/** @type {Record<string, (data: any, detailed: boolean) => object | false>} */
const TRIM = {
  'turn/start': ({ turn }) => ({ turn }),
  'turn/end': ({ reason: { kind, error, reason } }) => ({
    reason: { kind, error: error && { message: cut(error.message), code: error.code }, reason },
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
    /^(user|schedule)$|turn-budget$|loop-continue$/.test(source.plugin ?? source.kind)
      ? { source, content: trimText(content) }
      : { source: { kind: source.kind, plugin: source.plugin } },
  'todo/write': ({ todos }) => ({
    todos: todos
      .filter((/** @type {any} */ todo) => todo.status !== 'completed')
      .slice(0, MOST_TODOS)
      .map((/** @type {any} */ todo) => ({ content: cut(todo.content), status: todo.status })),
  }),
  'goal/change': ({ operation, goal }) => ({
    operation,
    goal: {
      blockedReason: { code: goal?.blockedReason?.code, message: cut(goal?.blockedReason?.message) },
    },
  }),
  'assistant/stream': data => data,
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
  'tool/code-dispatch': trimNestedResult,
  'tool/ptc-dispatch': trimNestedResult,
  'tool/result': ({ message }, detailed) => ({
    message: {
      source: { callId: message.source.callId },
      ...trimResult(
        message.content[0]?.type === 'tool-result' ? message.content[0] : message,
        detailed,
      ),
    },
  }),
  'approval/asked': ({ id, callId }) => ({ id, callId }),
  'approval/decided': ({ id, outcome }) => ({ id, outcome }),
  'compaction/prune': () => ({}),
  'compaction/summary': ({ usage, provider, model }) => ({ usage, provider, model }),
}

/**
 * The event as JSON, or undefined if the guards have no use for it.
 * @param {DshEvent} event
 * @param {boolean} detailed whether a call's arguments and result go with it
 */
export function trimmed({ type, time, data }, detailed = true) {
  try {
    const kept = TRIM[type]?.(data, detailed)
    return kept ? JSON.stringify({ type, time, data: kept }) : undefined
  } catch {
    // A shape that we do not know must not break dsh's append, and its type still counts.
    return JSON.stringify({ type, time, data: { usage: data?.usage } })
  }
}

/**
 * The session's log so far, with the arguments and results of its newest calls alone.
 * Before 0.1.5, only the header tells how much a fork inherited.
 * @param {Session} session
 */
export function trimmedLog(session) {
  const events = [...logOf(session)]
  const { seedLength } = session.header
  if (seedLength)
    events.splice(seedLength, 0, { type: 'session/end-seed', data: { inherited: true } })
  const lines = []
  let chars = 0
  for (const event of events.reverse()) {
    const line = trimmed(event, chars < RESENT_DETAIL_CHARS)
    if (line === undefined) continue
    lines.push(line)
    chars += line.length
  }
  return lines.reverse()
}

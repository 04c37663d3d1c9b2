// Speaks to a turn, and ends one without losing what was waiting for it.
import crypto from 'node:crypto'
import { cut, textOf } from './trim.mjs'
/** @import { Agent, Message, Said } from './types.d.ts' */

const PROMPTS = ['user', 'user-question-reply', 'schedule']
// These senders say a thing only once. A goal's message is not kept: it would block the next turn.
const SAID_ONCE = [...PROMPTS, 'subagent-settled', 'subagent-report', 'agent-message', 'tool-jobs']

/** @type {(said: Said) => Message} */
export const toMessage = ({ text, source }) => ({
  id: crypto.randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source,
})

/** @param {Message} message */
export const senderOf = ({ source }) => source?.plugin ?? source?.kind

/**
 * Our notices go whole, so that the engine can tell which each is.
 * @param {Message} message
 */
export const forEngine = message =>
  /turn-budget$|loop-continue$/.test(senderOf(message)) ? message.source : senderOf(message)

/**
 * The user's newest words. dsh logs them only once their step has been let in.
 * @param {Message[]} messages
 */
export function requestOf(messages) {
  const typed = messages.filter(message => senderOf(message) === 'user').at(-1)
  return Array.isArray(typed?.content) ? cut(textOf(typed.content)) : undefined
}

/** @param {Message} message */
export const isNews = message => SAID_ONCE.includes(senderOf(message))

/** @param {Message} message */
export const isPrompt = message => PROMPTS.includes(senderOf(message))

/** @param {Agent} agent */
export const isSubagent = agent => agent.session.header.origin === 'subagent'

/**
 * dsh drops the messages that it claimed for a step that does not run, so they are put back for
 * the next turn. A subagent keeps nothing: on 0.2, one with anything in its inbox never settles.
 * @param {Agent} agent
 * @param {Message[]} claimed
 */
export function keepForNextTurn(agent, claimed) {
  if (isSubagent(agent)) return agent.inbox.clear()
  const kept = claimed.filter(isNews)
  const later = kept.length ? [...agent.inbox.nextStep].filter(m => agent.inbox.remove(m.id)) : []
  for (const message of [...kept, ...later]) agent.inject(message)
}

/**
 * The cause is frozen because fetch adds a stack to it, and 0.1.5 then cannot log it.
 * @param {Agent} agent
 * @param {string} reason
 */
export function cancelTurn(agent, reason) {
  agent.cancel(Object.freeze({ kind: 'hook', reason }), { keepInbox: !isSubagent(agent) })
}

/**
 * After a turn that is blocked or cancelled, dsh leaves its queue alone until more comes.
 * Sending the last message again wakes it, and keeps the order.
 * @param {Agent} agent
 * @param {(message: Message) => boolean} [wakes] asked of those that waited for the turn's next step
 */
export function runQueuedMessage(agent, wakes = isPrompt) {
  const wake = () => {
    const queue = agent.inbox.nextTurn
    const last = queue.some(isPrompt) ? queue.at(-1) : agent.inbox.nextStep.filter(wakes).at(-1)
    if (last && agent.status === 'idle' && agent.inbox.remove(last.id)) agent.followup(last)
  }
  agent
    .whenIdle()
    .then(wake)
    .catch(() => {}) // the session was closed meanwhile
}

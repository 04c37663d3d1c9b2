// What the user sees of us in dsh: rows in the conversation, and questions.
import { logOf } from './trim.mjs'
import { runningJobs, shellLabels } from './work.mjs'
/** @import { Agent, Context, Question, Row, Session } from './types.d.ts' */

const JOB_LABEL_CHARS = 80
const ROW_BYTES = 80

/**
 * The page shortens a row to one line, and lets it be opened only if it holds a line end.
 * @param {string} line
 */
export const openable = line => (Buffer.byteLength(line) > ROW_BYTES ? `${line}\n` : line)

export class Rows {
  /** @type {WeakMap<Session, Map<string, () => void>>} */
  #due = new WeakMap()
  #ctx

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
  }

  /**
   * The row is left when the agent's turn has ended.
   * @param {Agent} agent
   * @param {Row} row
   */
  leave(agent, row) {
    const due = this.#due.get(agent.session) ?? new Map()
    this.#due.set(agent.session, due)
    due.set(row.name, () => this.#write(agent, row))
    if (agent.status === 'idle') this.writeDue(agent.session)
  }

  /** @param {Session} session */
  writeDue(session) {
    const due = this.#due.get(session)
    this.#due.delete(session)
    for (const write of due?.values() ?? []) {
      try {
        write()
      } catch {
        // The session was closed meanwhile.
      }
    }
  }

  /**
   * dsh has no row for plugins, so this is a command of the user's, which the model never sees.
   * @param {Agent} agent
   * @param {Row} row
   */
  #write(agent, { name, text, jobs }) {
    const { session } = agent
    const commandId = `dsh-guard-${session.header.id}-${name}`
    if (logOf(session).some(({ data }) => data?.commandId === commandId)) return
    const labels = jobs ? shellLabels(runningJobs(this.#ctx, agent)) : []
    const named = labels.map(label => [...label].slice(0, JOB_LABEL_CHARS).join('')).join(', ')
    const whole = jobs && named ? `${text} ${jobs.split('{jobs}').join(named)}` : text
    const line = whole.replace(/[\s\p{Cc}]+/gu, ' ')
    session.append('command/run', { commandId, name: 'guard', args: '', source: { kind: 'user' } })
    session.append('command/done', { commandId, kind: 'error', text: openable(line) })
    if (this.#ctx.get('headlessStartup')) process.stderr.write(`${line}\n`)
  }
}

/**
 * The option that the user chose or the text that they typed. Neither, if this host has no page
 * or they dismissed the question.
 * @param {Context} ctx
 * @param {Agent | undefined} agent
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<{choice?: string, text?: string}>}
 */
export async function askUser(ctx, agent, { text, options }, signal) {
  const service = ctx.get('userQuestions')
  if (!agent || !service) return {}
  const shown = options.map(({ label, description }) => ({ label, description }))
  const question = { id: 'dsh-guard', header: 'dsh-guard', question: text, options: shown }
  try {
    const [{ selected, custom }] = (await service.ask({ agent, signal, questions: [question] }))
      .answers
    const choice = options.find(({ label }) => selected.includes(label))?.choice
    return { choice, text: custom?.slice(0, 200) }
  } catch {
    return {}
  }
}

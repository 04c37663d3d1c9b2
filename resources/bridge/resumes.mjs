// Opens a turn with a message of ours, and waits to hear whether a broken one is resumed.
import { isNews, runQueuedMessage, toMessage } from './turns.mjs'
/** @import { Agent, Context, Decision, Said } from './types.d.ts' */

export class Resumes {
  /** @type {Map<Agent, AbortController>} */
  #waiting = new Map()

  /** @param {Context} ctx */
  constructor(ctx) {
    ctx.on('agent/inbox/inserted', ({ agent, message }) => {
      if (agent.inbox.nextTurn.length > 0 || isNews(message)) this.#waiting.get(agent)?.abort()
    })
  }

  /**
   * It goes before what is queued, since it is about the turn that has just ended.
   * @param {Agent} agent
   * @param {Said} said
   */
  open(agent, said) {
    this.#waiting.get(agent)?.abort()
    const queued = [...agent.inbox.nextTurn].filter(({ id }) => agent.inbox.remove(id))
    for (const message of [toMessage(said), ...queued]) agent.followup(message)
  }

  /**
   * To dsh the wait is maintenance: the agent shows as idle, yet Stop reaches us, and a headless
   * run does not exit.
   * @param {Agent} agent
   * @param {(signal: AbortSignal) => Promise<Decision>} ask
   */
  async afterBreak(agent, ask) {
    const overtaken = new AbortController()
    try {
      await agent.runMaintenance(async stopped => {
        this.#waiting.set(agent, overtaken)
        const signal = AbortSignal.any([stopped, overtaken.signal])
        const { action, messages } = await ask(signal)
        this.#waiting.delete(agent)
        if (action !== 'resume' || signal.aborted) return
        if (messages) this.open(agent, messages[0])
        else runQueuedMessage(agent)
      })
    } catch {
      // Something else has taken the agent first.
    }
  }
}

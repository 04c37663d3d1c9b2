// Opens a turn with a message of ours, and waits to hear whether a broken one is resumed.
import { opensATurn, toMessage } from './turns.mjs'
import { goalResumer } from './work.mjs'
/** @import { Agent, Context, Decision, Said } from './types.d.ts' */

export class Resumes {
  /** @type {Map<Agent, AbortController>} */
  #waiting = new Map()
  /** @type {WeakMap<Agent, () => void>} */
  #atNextStep = new WeakMap()
  #ctx

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
    ctx.on('agent/inbox/inserted', ({ agent, message }) => {
      if (opensATurn(message)) this.#waiting.get(agent)?.abort()
    })
  }

  /**
   * @param {Agent} agent
   * @param {Said} said
   * @param {boolean} withGoal
   */
  open(agent, said, withGoal) {
    this.#waiting.get(agent)?.abort()
    if (withGoal) this.#atNextStep.set(agent, goalResumer(this.#ctx, agent))
    agent.followup(toMessage(said))
  }

  /** @param {Agent} agent */
  stepAdmitted(agent) {
    this.#atNextStep.get(agent)?.()
    this.#atNextStep.delete(agent)
  }

  /**
   * To dsh the wait is maintenance: the agent shows as idle, yet Stop reaches us, and a headless
   * run does not exit.
   * @param {Agent} agent
   * @param {(signal: AbortSignal) => Promise<Decision>} ask
   */
  async afterBreak(agent, ask) {
    if (agent.inbox.nextTurn.length > 0) return
    const overtaken = new AbortController()
    try {
      await agent.runMaintenance(async stopped => {
        this.#waiting.set(agent, overtaken)
        const signal = AbortSignal.any([stopped, overtaken.signal])
        const { action, messages } = await ask(signal)
        this.#waiting.delete(agent)
        if (action === 'resume' && messages && !signal.aborted) this.open(agent, messages[0], true)
      })
    } catch {
      // Something else has taken the agent first.
    }
  }
}

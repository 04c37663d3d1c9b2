// The plugin: forwards dsh's hooks and events to the guard engine, and applies what it decides.
// It holds no limits, counters or prompts.
import path from 'node:path'
import { record } from './bridge/folder.mjs'
import { callJudge } from './bridge/judge.mjs'
import { standDown } from './bridge/launcher.mjs'
import { Link } from './bridge/link.mjs'
import { Sessions } from './bridge/sessions.mjs'
import { cancelTurn, isSubagent, keepForNextTurn, runQueuedMessage } from './bridge/turns.mjs'
import { senderOf, toMessage } from './bridge/turns.mjs'
import { endWorkflows, pauseGoal, runningJobs } from './bridge/work.mjs'
/** @import { Agent, Context, Decision, Order } from './bridge/types.d.ts' */

export const name = 'dsh-guard'
export const inject = ['llm']

/** @param {Context} ctx */
export function apply(ctx) {
  const profile = decodeURIComponent(path.posix.basename(String(ctx.baseUrl ?? '')))
  const agents = () => ctx.get('agents').list()
  /** @type {Map<string, AbortController>} */
  const judging = new Map()
  const link = new Link(greet, obey)
  const sessions = new Sessions(link)

  function greet() {
    link.send({ type: 'hello', role: 'bridge', profile })
    for (const controller of judging.values()) controller.abort()
    sessions.resend()
  }

  /** @param {Order} order */
  function obey(order) {
    const agent = 'session' in order && agents().find(agent => agent.id === order.session)
    switch (order.type) {
      case 'checkpoints':
        for (const [id, kept] of Object.entries(order.states)) sessions.keep(id, kept)
        break
      case 'cancel': {
        const turn = sessions.get(order.session)?.turn
        const isLate = order.turn !== undefined && turn !== undefined && turn > order.turn
        if (agent && !isLate) end(agent, { cancel: order.reason, wake: order.wake })
        break
      }
      case 'pause-goal':
        if (agent) pauseGoal(ctx, agent).catch(() => {}) // the goal has changed meanwhile
        break
      case 'end-workflows': {
        const jobs = agent ? endWorkflows(ctx, agent, order) : []
        if (agent && !isSubagent(agent))
          link.send({ type: 'jobs', session: order.session, task: order.task, jobs })
        break
      }
      case 'listen':
        sessions.sendsStreams = order.streams
        break
      case 'route': {
        const { provider, model } = ctx.get('agentDefaultModel')?.currentSelection() ?? {}
        link.send({ type: 'answer', id: order.id, provider, model })
        break
      }
      case 'judge': {
        const controller = new AbortController()
        judging.set(order.id, controller)
        callJudge(ctx, order.call, controller.signal).then(reply => {
          judging.delete(order.id)
          if (!controller.signal.aborted) link.send({ type: 'answer', id: order.id, ...reply })
        })
        break
      }
      case 'withdraw':
        judging.get(order.id)?.abort()
    }
  }

  /**
   * @param {Agent} agent
   * @param {Decision} decision
   */
  function end(agent, { cancel, wake }) {
    if (cancel) cancelTurn(agent, cancel)
    if (wake) runQueuedMessage(agent)
  }

  /**
   * @param {Agent} agent
   * @param {AbortSignal} signal
   * @param {'step' | 'retry' | 'tool' | 'stopping'} hook
   * @param {() => object} details
   * @returns {Promise<Decision>}
   */
  async function ask(agent, signal, hook, details) {
    const entry = sessions.track(agent.session)
    if (!link.ready) {
      const excused = standDown(hook === 'step') ?? entry.outage
      if (excused) {
        link.search()
        return excused
      }
    }
    const question = () => {
      sessions.sync(entry)
      return { hook, session: agent.session.header.id, ...details() }
    }
    const decision = await link.ask(question, signal, hook === 'retry' ? 'retries' : undefined)
    if (!decision.failure) return decision
    const watchOnly = record('last-good.json')?.watchOnly
    return (entry.outage = (watchOnly?.[profile] ?? watchOnly?.['']) ? {} : decision)
  }

  /**
   * When each subagent and background job of this agent that still runs was started.
   * @param {Agent} agent
   */
  function runningSince(agent) {
    const children = agents().filter(
      other =>
        other.status === 'running' &&
        isSubagent(other) &&
        other.session.header.parentSession === agent.id,
    )
    return [
      ...children.map(
        ({ id, session }) => sessions.get(id)?.turnStarted ?? session.header.createdAt,
      ),
      ...runningJobs(ctx, agent).map(job => job.startedAt),
    ]
  }

  ctx.on('session/event', (session, event) => {
    // Before 0.1.5, the chunks of a response are events.
    if (event.type === 'assistant/chunk') sessions.forwardChunk(session, event.data?.chunk ?? {})
    sessions.forward(session, event)
  })
  ctx.on('agent/assistant-stream', ({ agent, frame }) =>
    sessions.forwardChunk(agent.session, frame.chunk ?? frame),
  )
  ctx.on('session/disposed', session => sessions.close(session.header.id))

  // 0.1.5 logs no end for a turn that the user stops in the middle of a response.
  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'idle' || !sessions.get(agent.id)?.active) return
    const data = { reason: { kind: 'aborted' } }
    sessions.forward(agent.session, { type: 'turn/end', time: Date.now(), data })
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent, turn, step, messages, signal }, next) => {
      const decision = await ask(agent, signal, 'step', () => ({
        turn,
        step,
        sources: messages.map(senderOf),
      }))
      if (decision.failure || decision.action === 'reject' || signal.aborted) {
        keepForNextTurn(agent, messages)
        if (decision.failure) throw new Error(`dsh-guard: ${decision.failure}.`)
        end(agent, decision)
        return { kind: 'reject' }
      }
      const others = await next()
      if (others.kind !== 'enter' || !decision.messages?.length) return others
      return { ...others, messages: [...others.messages, ...decision.messages.map(toMessage)] }
    },
    { prepend: true },
  )

  // A retry passes no pre-step. The engine is asked once dsh has chosen to retry and has waited.
  ctx.on(
    'agent/request-error',
    async ({ agent, signal }, next) => {
      const others = await next()
      if (others?.kind !== 'retry') return others
      const decision = await ask(agent, signal, 'retry', () => ({}))
      if (decision.failure) {
        keepForNextTurn(agent, [])
        throw new Error(`dsh-guard: ${decision.failure}.`)
      }
      end(agent, decision)
      return decision.cancel ? undefined : others
    },
    { prepend: true },
  )

  ctx.on(
    'tools/pre-execute',
    async ({ agent, name, callId, signal }, next) => {
      if (!agent) return next()
      const { failure, reason } = await ask(agent, signal, 'tool', () => ({ name, callId }))
      if (reason) return { kind: 'deny', reason }
      if (failure || signal.aborted)
        return { kind: 'deny', reason: `dsh-guard: ${failure ?? 'cancelled'}.` }
      return next()
    },
    { prepend: true },
  )

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    const decision = await ask(agent, signal, 'stopping', () => ({ running: runningSince(agent) }))
    if (decision.action === 'steer' && decision.messages && !signal.aborted) {
      agent.steer(toMessage(decision.messages[0]))
    }
  })

  ctx.effect(() => {
    link.search()
    return () => {
      for (const controller of judging.values()) controller.abort()
      link.close()
    }
  })
}

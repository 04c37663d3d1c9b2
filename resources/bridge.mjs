// The plugin: forwards dsh's hooks and events to the guard engine, and applies what it decides.
// It holds no limits, counters or prompts.
import path from 'node:path'
import { record } from './bridge/folder.mjs'
import { callJudge, callSteered, listRoutes } from './bridge/judge.mjs'
import { standDown } from './bridge/launcher.mjs'
import { Link } from './bridge/link.mjs'
import { Rows, askUser, openable } from './bridge/page.mjs'
import { Resumes } from './bridge/resumes.mjs'
import { Sessions } from './bridge/sessions.mjs'
import { cancelTurn, isSubagent, keepForNextTurn, runQueuedMessage } from './bridge/turns.mjs'
import { forEngine, isNews, isPrompt, requestOf, senderOf, toMessage } from './bridge/turns.mjs'
import { endWorkflows, pauseGoal, pursuesGoal, resumeGoal, runningJobs } from './bridge/work.mjs'
/** @import { Agent, Context, Decision, Message, Order } from './bridge/types.d.ts' */

export const name = 'dsh-guard'
export const inject = ['llm']

/** The capability that an engine must have to be asked each hook. @type {Record<string, string>} */
const NEEDS = { retry: 'retries', broke: 'speech' }

/** @param {Context} ctx */
export function apply(ctx) {
  const profile = decodeURIComponent(path.posix.basename(String(ctx.baseUrl ?? '')))
  const agents = () => ctx.get('agents').list()
  /** Judge calls and questions, which the engine may withdraw. @type {Map<string, AbortController>} */
  const errands = new Map()
  const link = new Link(greet, obey)
  const sessions = new Sessions(link)
  const rows = new Rows(ctx)
  const resumes = new Resumes(ctx)

  function greet() {
    link.send({ type: 'hello', role: 'bridge', profile })
    for (const controller of errands.values()) controller.abort()
    sessions.resend()
  }

  /** @param {Order} order */
  function obey(order) {
    const agent = 'session' in order ? agents().find(({ id }) => id === order.session) : undefined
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
        const used = sessions.latest()?.requestHeader?.()?.config
        const { provider, model } = used ?? ctx.get('agentDefaultModel')?.currentSelection() ?? {}
        link.send({ type: 'answer', id: order.id, provider, model, inUse: Boolean(used) })
        break
      }
      case 'routes':
        runErrand(order.id, async () => ({ type: 'answer', routes: await listRoutes(ctx) }))
        break
      case 'judge':
        runErrand(order.id, async signal => ({
          type: 'answer',
          ...(await callJudge(ctx, order, signal)),
        }))
        break
      case 'try-steer':
        runErrand(order.id, async signal => ({
          type: 'answer',
          ...(await callSteered(ctx, order, signal)),
        }))
        break
      case 'ask':
        runErrand(order.id, async signal => ({
          type: 'chose',
          session: order.session,
          ...(await askUser(ctx, agent, order, signal)),
        }))
        break
      case 'take-up':
        runErrand(order.id, async () => {
          const found = agent ?? (order.load ? await load(order.session) : undefined)
          if (found) sessions.sync(sessions.track(found.session, found.status !== 'idle'))
          const archived = ctx.get('workspaceRegistry')?.archivedSessionIds?.includes(order.session)
          return { type: 'answer', archived }
        })
        break
      case 'withdraw':
        errands.get(order.id)?.abort()
        break
      case 'tell':
        if (agent) rows.leave(agent, order)
        break
      case 'open-turn': {
        const isNewest = (sessions.get(order.session)?.turn ?? order.after) === order.after
        if (agent?.status === 'idle' && isNewest) resumes.open(agent, order.message)
      }
    }
  }

  /**
   * @param {string} id
   * @param {(signal: AbortSignal) => Promise<object>} work gives the message to answer with
   */
  async function runErrand(id, work) {
    const controller = new AbortController()
    errands.set(id, controller)
    const reply = await work(controller.signal).catch(() => ({ type: 'answer' }))
    if (errands.get(id) === controller) errands.delete(id)
    if (!controller.signal.aborted) link.send({ id, ...reply })
  }

  /**
   * Only the web host can load a session from disk.
   * @param {string} id
   */
  const load = async id => (await ctx.get('sessionController')?.resolveAgent(id))?.agent

  /**
   * @param {Agent} agent
   * @param {Decision} decision
   * @param {(message: Message) => boolean} [wakes]
   */
  function end(agent, { cancel, wake }, wakes) {
    if (cancel) cancelTurn(agent, cancel)
    if (wake) runQueuedMessage(agent, wakes)
  }

  /**
   * @param {Agent} agent
   * @param {AbortSignal} signal
   * @param {'step' | 'retry' | 'tool' | 'stopping' | 'broke'} hook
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
    const decision = await link.ask(question, signal, NEEDS[hook])
    if (!decision.failure) return decision
    const watchOnly = record('last-good.json')?.watchOnly
    return (entry.outage = (watchOnly?.[profile] ?? watchOnly?.['']) ? {} : decision)
  }

  /**
   * Most profiles save the log before each step and root call. Begun now, that runs while the
   * engine decides. If it fails, dsh keeps the events, and its own next save reports the cause.
   * @param {Agent} agent
   */
  async function startSaving({ session }) {
    try {
      await ctx.get('sessions').flush(session)
    } catch {
      // It only saves time, so it must never fail a turn.
    }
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

  /**
   * Asking dsh about a goal is slow, so a turn that had none asks again only after a change.
   * @param {Agent} agent
   */
  function underWay(agent) {
    const entry = sessions.track(agent.session)
    entry.lacksGoal ||= !pursuesGoal(ctx, agent)
    return { running: runningSince(agent), goal: !entry.lacksGoal }
  }

  ctx.on('session/event', (session, event) => {
    // Before 0.1.5, the chunks of a response are events.
    if (event.type === 'assistant/chunk') sessions.forwardChunk(session, event.data?.chunk ?? {})
    sessions.forward(session, event)
    // Nothing can be appended from inside a listener.
    if (event.type === 'turn/end') queueMicrotask(() => rows.writeDue(session))
  })
  ctx.on('agent/assistant-stream', ({ agent, frame }) =>
    sessions.forwardChunk(agent.session, frame.chunk ?? frame),
  )
  ctx.on('session/disposed', session => sessions.close(session.header.id))

  ctx.on('agent/status', ({ agent, status }) => {
    const entry = sessions.get(agent.id)
    if (status !== 'idle' || !entry) return
    // 0.1.5 logs no end for a turn that the user stops in the middle of a response.
    if (entry.active && !entry.end) {
      const data = { reason: { kind: 'aborted' } }
      sessions.forward(agent.session, { type: 'turn/end', time: Date.now(), data })
    }
    rows.writeDue(agent.session)
    if ((entry.end === 'error' || entry.end === 'max-tokens') && !isSubagent(agent))
      resumes.afterBreak(agent, signal =>
        ask(agent, signal, 'broke', () => ({ queued: agent.inbox.nextTurn.length > 0 })),
      )
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent, turn, step, messages, signal }, next) => {
      const asked = ask(agent, signal, 'step', () => ({
        turn,
        step,
        sources: messages.map(forEngine),
        request: requestOf(messages),
        ...underWay(agent),
      }))
      startSaving(agent)
      const decision = await asked
      if (decision.failure || decision.action === 'reject' || signal.aborted) {
        // A prompt that its own turn's first step refuses would only be refused again.
        const prompts = step > 1 ? messages.filter(isPrompt) : []
        const late = agent.inbox.nextStep.filter(
          one => isNews(one) && (decision.jobWakes || senderOf(one) !== 'tool-jobs'),
        )
        const waking = [...prompts, ...late].map(({ id }) => id)
        keepForNextTurn(agent, messages)
        if (decision.failure) throw new Error(`dsh-guard: ${decision.failure}.`)
        end(agent, decision, ({ id }) => waking.includes(id))
        return { kind: 'reject' }
      }
      if (decision.goalPhases) resumeGoal(ctx, agent, decision.goalPhases)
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
    async ({ agent, name, callId, parent, signal }, next) => {
      if (!agent) return next()
      const asked = ask(agent, signal, 'tool', () => ({ name, callId }))
      if (!parent) startSaving(agent)
      const { failure, reason } = await asked
      if (reason) return { kind: 'deny', reason }
      if (failure || signal.aborted)
        return { kind: 'deny', reason: `dsh-guard: ${failure ?? 'cancelled'}.` }
      return next()
    },
    { prepend: true },
  )

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    const decision = await ask(agent, signal, 'stopping', () => underWay(agent))
    if (decision.action === 'steer' && decision.messages && !signal.aborted) {
      agent.steer(toMessage(decision.messages[0]))
    }
  })

  ctx.inject(['commands'], ({ commands }) =>
    commands.register({
      name: 'guard',
      description: "dsh-guard: this turn's spend against its limits",
      input: { hint: 'more [amount] | continue | wrap | stop | pause [off]' },
      async handler({ agent, rawInput, signal }) {
        const entry = sessions.track(agent.session, agent.status !== 'idle')
        const typed = () => {
          sessions.sync(entry)
          return { type: 'typed', session: agent.id, text: rawInput.slice(0, 200) }
        }
        const { text, failure } = await link.ask(typed, signal, 'speech')
        if (text) return { kind: 'success', text: openable(text) }
        const cause = failure ?? 'An older engine runs. Run `dsh-guard doctor`.'
        return { kind: 'error', text: openable(cause) }
      },
    }),
  )

  ctx.effect(() => {
    link.search()
    return () => {
      for (const controller of errands.values()) controller.abort()
      link.close()
    }
  })
}

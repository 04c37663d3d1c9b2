// dsh-guard's bridge: forwards dsh's hooks and events to the guard engine, and applies what it
// decides. It holds no limits, counters or prompts. dsh-guard rewrites this file; do not edit it.
import { spawn } from 'node:child_process'
import { createHmac, randomUUID } from 'node:crypto'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const name = 'dsh-guard'
export const inject = ['llm']

const PROTOCOL = 1
const FOLDER = path.dirname(fileURLToPath(import.meta.url))
const GATHER_MS = 10
const BEAT_MS = 100
const PATIENCE = 100 // missed beats, not elapsed time: a laptop that slept has missed none
const BEATS_PER_PING = 10
const ENGINE_ALREADY_RUNS = 3
const TEXT_END = 20_000 // UTF-16 units from each end: at least what the engine keeps
const BATCH_CHARS = 200_000
const MAX_LINE = 4_000_000
const ENGINE_ENV = /^(PATH|HOME|USERPROFILE|SYSTEMROOT|TEMP|TMP|TMPDIR|LANG|LC_ALL|LC_CTYPE)$/i

const file = name => path.join(FOLDER, name)
const sign = (token, text) => createHmac('sha256', token).update(text).digest('hex')

function record(name) {
  try {
    return JSON.parse(fs.readFileSync(file(name), 'utf8'))
  } catch {
    return undefined
  }
}

// ---- Events keep dsh's shape, without what the guards never read.

const cut = text =>
  typeof text === 'string' && text.length > 2 * TEXT_END
    ? text.slice(0, TEXT_END) + text.slice(-TEXT_END)
    : text
const texts = content => [
  { type: 'text', text: cut(content.filter(b => b.type === 'text').map(b => b.text).join('\n')) },
]
const call = ({ callId, subCallId, name }) => ({ callId, subCallId, name: cut(name) })
const usage = ({ usage, stream }) => ({
  usage,
  stream: stream?.filter(entry => entry.chunk?.type === 'usage').slice(-100),
})
const TRIM = {
  'turn/start': data => data,
  'turn/end': ({ reason: { kind, error, reason } }) => ({
    reason: { kind, error: error && { message: cut(error.message) }, reason },
  }),
  'step/start': data => data,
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
      content: texts(content),
    },
  'assistant/attempt': usage,
  'assistant/message': data => ({
    ...usage(data),
    message: { content: texts(data.message?.content ?? []) },
  }),
  'tool/call': call,
  'tool/ptc-dispatch-start': call,
  'tool/ptc-dispatch': call,
  'tool/result': ({ message }) => ({ message: { source: { callId: message.source.callId } } }),
  'compaction/summary': usage,
}

function trimmed({ type, time, data }) {
  try {
    const kept = TRIM[type]?.(data)
    return kept && JSON.stringify({ type, time, data: kept })
  } catch {
    return undefined // a shape we do not know must not break dsh's append
  }
}

// ---- The link: finds or starts the engine, and notices when it stops answering.

class Link {
  socket
  ready = false
  waiting = new Map()
  #nextId = 0
  #unsent = ''
  #flusher
  #timer
  #beats = 0
  #searchBeats = 0
  #child
  #startedAt = -Infinity
  #trouble

  constructor(onReady, onMessage) {
    Object.assign(this, { onReady, onMessage })
  }

  send(message) {
    if (!this.ready) return
    this.#unsent += JSON.stringify(message) + '\n'
    this.flush()
  }

  // Events mostly ride along with the next hook: waking the engine costs dsh time.
  sendSoon(line) {
    this.#unsent += line + '\n'
    this.#flusher ??= setTimeout(() => this.flush(), GATHER_MS).unref()
  }

  flush() {
    this.#flusher = void clearTimeout(this.#flusher)
    if (this.ready && this.#unsent) this.socket.write(this.#unsent)
    this.#unsent = ''
  }

  // Resolves with the engine's decision, {failure} if there is no engine, or {} on cancel.
  ask(question, signal) {
    return new Promise(resolve => {
      const id = ++this.#nextId
      const onAbort = () => {
        this.send({ type: 'withdraw', id })
        settle({})
      }
      const settle = answer => {
        signal.removeEventListener('abort', onAbort)
        this.waiting.delete(id)
        this.#pace()
        resolve(answer)
      }
      if (signal.aborted) return resolve({})
      signal.addEventListener('abort', onAbort)
      const put = () => {
        try {
          this.send({ type: 'hook', id, ...question() })
        } catch (error) {
          settle({ failure: `this dsh is not supported (${error.message}). Upgrade dsh-guard` })
        }
      }
      this.waiting.set(id, { put, settle, missed: 0 })
      if (this.ready) put()
      else this.search()
      this.#pace()
    })
  }

  search() {
    this.#searchBeats = PATIENCE
    this.#connect()
    this.#pace()
  }

  close() {
    this.#searchBeats = 0
    for (const { settle } of this.waiting.values()) settle({})
    this.flush()
    const socket = this.socket
    this.socket = undefined
    this.ready = false
    socket?.end()
    socket?.unref()
    this.#pace()
  }

  // dsh must stay alive while a hook waits, and must never wait for us at any other time.
  #pace() {
    const needed = this.waiting.size > 0 || (!this.ready && this.#searchBeats > 0)
    if (!needed) this.#timer = void clearInterval(this.#timer)
    else this.#timer ??= setInterval(() => this.#beat(), BEAT_MS)
    if (this.waiting.size > 0) this.#timer.ref()
    else this.#timer?.unref()
  }

  #beat() {
    this.#beats += 1
    if (!this.ready) {
      this.#searchBeats -= 1
      this.#connect()
    } else if (this.#beats % BEATS_PER_PING === 0) this.send({ type: 'ping' })
    const overdue = [...this.waiting.values()].filter(hook => ++hook.missed > PATIENCE)
    if (overdue.length > 0) {
      const failure = this.#failure()
      for (const { settle } of this.waiting.values()) settle({ failure })
      this.socket?.destroy()
    }
    this.#pace()
  }

  #failure() {
    if (this.socket && !this.socket.connecting && !this.#trouble) {
      const pid = record('engine.json')?.pid
      return `the guard engine (pid ${pid}) is not answering. End that process, and try again`
    }
    const cause = this.#trouble ?? 'it did not answer'
    return `the guard engine could not start (${cause}). Run \`dsh-guard doctor\``
  }

  #connect() {
    if (this.socket) {
      // Whatever holds a stale port may never answer; a new engine has a new token.
      if (!this.ready) this.#start()
      if (this.ready || this.token === record('engine.json')?.token) return
      this.socket.destroy()
    }
    const { port, token } = record('engine.json') ?? {}
    if (!(Number.isInteger(port) && port > 0 && port < 65536 && typeof token === 'string')) {
      this.socket = undefined
      return this.#start()
    }
    const nonce = randomUUID()
    const socket = net.connect({ host: '127.0.0.1', port, noDelay: true })
    Object.assign(this, { socket, token })
    socket.unref().setEncoding('utf8')
    socket.write(
      JSON.stringify({ protocol: PROTOCOL, nonce, proof: sign(token, `client:${nonce}`) }) + '\n',
    )
    let rest = ''
    socket.on('data', chunk => {
      if (this.socket !== socket) return
      const lines = (rest + chunk).split('\n')
      rest = lines.pop()
      try {
        if (rest.length > MAX_LINE) throw new Error('line too long')
        for (const line of lines) this.#receive(JSON.parse(line), sign.bind(null, token), nonce)
      } catch {
        socket.destroy()
      }
    })
    socket.on('error', () => {})
    socket.on('close', () => {
      if (this.socket !== socket) return
      const wasReady = this.ready
      this.socket = undefined
      this.ready = false
      if (wasReady) this.search()
      else this.#start()
    })
  }

  #receive(message, signed, nonce) {
    if (!this.ready) {
      if (message.proof !== signed(`engine:${nonce}`)) throw new Error('not our engine')
      if (message.protocol !== PROTOCOL) {
        this.#trouble = 'it is another version; restart dsh and dsh-guard'
        throw new Error(this.#trouble)
      }
      this.flush() // drops what was meant for the last engine: the log is sent anew
      this.ready = true
      this.#trouble = undefined
      this.onReady()
      for (const { put } of this.waiting.values()) put()
      return this.#pace()
    }
    if (message.type === 'pong') for (const hook of this.waiting.values()) hook.missed = 0
    else if (message.type === 'decision') this.waiting.get(message.id)?.settle(message)
    else this.onMessage(message)
  }

  #start() {
    const launch = record('launch.json')
    if (!launch || this.#child || performance.now() - this.#startedAt < 2000) return
    this.#startedAt = performance.now()
    const env = Object.entries(process.env).filter(([key]) => ENGINE_ENV.test(key))
    let errors
    try {
      errors = fs.openSync(file('serve.err'), 'w', 0o600)
      this.#child = spawn(launch.command[0], launch.command.slice(1), {
        cwd: FOLDER,
        env: { ...Object.fromEntries(env), DSH_HOME: path.dirname(FOLDER) },
        stdio: ['ignore', 'ignore', errors],
        detached: true,
        windowsHide: true,
      })
    } catch (error) {
      this.#trouble = error.message
      return
    } finally {
      if (errors !== undefined) fs.closeSync(errors)
    }
    this.#child.unref()
    this.#child.on('error', error => {
      this.#child = undefined
      this.#trouble = error.message
    })
    this.#child.on('exit', code => {
      this.#child = undefined
      if (code === ENGINE_ALREADY_RUNS) this.#trouble &&= undefined
      else if (code) this.#trouble = lastLine('serve.err') || `exit code ${code}`
    })
  }
}

function lastLine(name) {
  try {
    return fs.readFileSync(file(name), 'utf8').trim().split('\n').at(-1).slice(0, 500)
  } catch {
    return ''
  }
}

// ---- The judge runs on dsh's own model service, so no key ever leaves dsh.

async function judge(ctx, { provider, model, system, input, maxTokens, temperature }, signal) {
  const reply = { text: '' }
  try {
    const info = await ctx.llm.resolveModelInfo(provider, model)
    const canSkipThinking = info?.reasoning?.efforts?.some(e => (e.id ?? e) === 'off')
    const messages = [message({ text: input, source: { kind: 'user' } })]
    const request = { provider, model, system, messages, maxTokens, temperature, signal }
    if (canSkipThinking) request.reasoningEffort = 'off'
    for await (const chunk of ctx.llm.stream(request)) {
      if (chunk.type === 'text-delta') reply.text = cut(reply.text + chunk.text)
      if (chunk.type === 'usage') reply.usage = chunk.usage
      if (chunk.type === 'finish') {
        reply.finish = chunk.reason.kind
        reply.error = cut(chunk.reason.failure?.message)
      }
    }
  } catch (error) {
    reply.error = cut(String(error?.message ?? error))
  }
  return reply
}

const message = ({ text, source }) => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source,
})

// Frozen, because fetch adds a stack to the cause of an abort, and 0.1.5 then cannot log it.
const cancel = (agent, reason) =>
  agent.cancel(Object.freeze({ kind: 'hook', reason }), { keepInbox: true })

// ---- The plugin.

export function apply(ctx) {
  const profile = decodeURIComponent(path.posix.basename(String(ctx.baseUrl ?? '')))
  const sessions = new Map() // by id
  const judging = new Map()
  const agents = () => ctx.get('agents').list()

  const link = new Link(
    () => {
      link.send({ type: 'hello', role: 'bridge', profile })
      for (const controller of judging.values()) controller.abort()
      for (const entry of sessions.values()) entry.synced = false
      for (const entry of sessions.values()) if (entry.active || entry.wanted) syncEarly(entry)
    },
    order => ORDERS[order.type]?.(order),
  )

  const ORDERS = {
    // An idle session is sent to the next engine only if this one says that it is `wanted`.
    checkpoints({ states }) {
      for (const [id, { checkpoint, wanted }] of Object.entries(states)) {
        if (sessions.has(id)) Object.assign(sessions.get(id), { checkpoint, wanted })
      }
    },
    cancel({ session, reason }) {
      const agent = agents().find(agent => agent.session.header.id === session)
      if (agent) cancel(agent, reason)
    },
    route({ id }) {
      const { provider, model } = ctx.get('agentDefaultModel')?.currentSelection() ?? {}
      link.send({ type: 'answer', id, provider, model })
    },
    async judge({ id, call }) {
      const controller = new AbortController()
      judging.set(id, controller)
      const reply = await judge(ctx, call, controller.signal)
      judging.delete(id)
      if (!controller.signal.aborted) link.send({ type: 'answer', id, ...reply })
    },
    withdraw: ({ id }) => judging.get(id)?.abort(),
  }

  function track(session) {
    const { id } = session.header
    if (sessions.get(id)?.session !== session) sessions.set(id, { session, active: true })
    return sessions.get(id)
  }

  function sendEvents(session, lines) {
    const id = JSON.stringify(session.header.id)
    link.sendSoon(`{"type":"events","session":${id},"events":[${lines.join(',')}]}`)
  }

  // Tells the engine all that it needs to take a session up: its log so far, and its checkpoint.
  function sync(entry) {
    if (entry.synced || !link.ready) return
    const { session, checkpoint } = entry
    const lines = session.snapshotEvents().map(trimmed).filter(Boolean)
    entry.synced = true
    const parent = sessions.get(session.header.parentSession)
    if (parent) sync(parent)
    link.send({ type: 'session', header: session.header })
    let batch = []
    let size = 0
    for (const line of lines) {
      batch.push(line)
      if ((size += line.length) < BATCH_CHARS) continue
      sendEvents(session, batch)
      batch = []
      size = 0
    }
    sendEvents(session, batch)
    link.send({ type: 'synced', session: session.header.id, checkpoint })
  }

  function syncEarly(entry) {
    try {
      sync(entry)
    } catch {
      // The session's next hook tries again, and can fail its turn with the cause.
    }
  }

  // After an uninstall the user is told once per home. After `disconnect` there is nothing to tell.
  function standDown(hook) {
    const launch = record('launch.json')
    if (launch?.needs?.every(needed => fs.existsSync(needed))) return undefined
    if (!launch && fs.existsSync(file('bridge.mjs'))) return undefined
    if (!launch || hook !== 'step') return {}
    try {
      fs.writeFileSync(file('stood-down'), '', { flag: 'wx' })
    } catch {
      return {}
    }
    return {
      failure:
        'the app has been moved or removed, so turns are no longer guarded. Send your message ' +
        'again to go on. To guard them again, run `dsh-guard connect`',
    }
  }

  async function ask(agent, signal, hook, details) {
    const entry = track(agent.session)
    if (!link.ready) {
      const excused = standDown(hook) ?? entry.outage
      if (excused) {
        link.search()
        return excused
      }
    }
    const answer = await link.ask(() => {
      sync(entry)
      return { hook, session: agent.session.header.id, ...details() }
    }, signal)
    if (!answer.failure) return answer
    const watchOnly = record('last-good.json')?.watchOnly
    // The rest of this turn does not wait again for an engine that it has already waited for.
    return (entry.outage = (watchOnly?.[profile] ?? watchOnly?.['']) ? {} : answer)
  }

  function forward(session, event) {
    const entry = event.type === 'turn/start' ? track(session) : sessions.get(session.header.id)
    if (!entry) return
    if (event.type === 'turn/start') {
      Object.assign(entry, { active: true, turnStarted: event.time, outage: undefined })
    }
    if (!link.ready) return
    if (entry.synced) {
      const line = trimmed(event)
      if (line) sendEvents(session, [line])
    } else if (entry.active) syncEarly(entry)
    if (event.type !== 'turn/end') return
    entry.active = false
    link.flush() // dsh may be about to exit
  }

  ctx.on('session/event', forward)

  // 0.1.5 logs no end for a turn that the user stops in the middle of a response.
  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'idle' || !sessions.get(agent.id)?.active) return
    const data = { reason: { kind: 'aborted' } }
    forward(agent.session, { type: 'turn/end', time: Date.now(), data })
  })

  ctx.on('session/disposed', ({ header: { id } }) => {
    if (sessions.delete(id)) link.send({ type: 'closed', session: id })
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent, messages, signal }, next) => {
      const sources = messages.map(({ source }) => source?.kind)
      const answer = await ask(agent, signal, 'step', () => ({ sources }))
      if (answer.failure || answer.action === 'reject' || signal.aborted) {
        // dsh drops the messages that it claimed for a step that does not run.
        for (const kept of messages) if (kept.source?.kind === 'user') agent.inject(kept)
        if (answer.failure) throw new Error(`dsh-guard: ${answer.failure}.`)
        if (answer.cancel) cancel(agent, answer.cancel)
        return { kind: 'reject' }
      }
      const decision = await next()
      if (decision.kind !== 'enter' || !answer.messages?.length) return decision
      return { ...decision, messages: [...decision.messages, ...answer.messages.map(message)] }
    },
    { prepend: true },
  )

  ctx.on(
    'tools/pre-execute',
    async ({ agent, name, callId, signal }, next) => {
      if (!agent) return next()
      const { failure, reason } = await ask(agent, signal, 'tool', () => ({ name, callId }))
      if (failure) return { kind: 'deny', reason: `dsh-guard: ${failure}.` }
      if (reason || signal.aborted) return { kind: 'deny', reason: reason ?? 'Cancelled.' }
      return next()
    },
    { prepend: true },
  )

  // When each subagent and background job of this agent that still runs was started.
  function runningSince(agent) {
    const children = agents().filter(
      ({ status, session: { header } }) =>
        status === 'running' && header.origin === 'subagent' && header.parentSession === agent.id,
    )
    const jobs = [agent.id, agent].flatMap(owner => ctx.get('jobs')?.list(owner) ?? [])
    return [
      ...children.map(({ id, session }) => sessions.get(id)?.turnStarted ?? session.header.createdAt),
      ...jobs.filter(job => job.finishedAt === undefined).map(job => job.startedAt),
    ]
  }

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    const answer = await ask(agent, signal, 'stopping', () => ({ running: runningSince(agent) }))
    if (answer.action === 'steer' && !signal.aborted) agent.steer(message(answer.messages[0]))
  })

  ctx.effect(() => {
    link.search()
    return () => {
      for (const controller of judging.values()) controller.abort()
      link.close()
    }
  })
}

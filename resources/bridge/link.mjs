// The connection to the engine: finds it, asks it, and notices when it stops answering.
import crypto from 'node:crypto'
import net from 'node:net'
import { record } from './folder.mjs'
import { Launcher } from './launcher.mjs'
/** @import { Decision, FromEngine, Order } from './types.d.ts' */

const PROTOCOL = 1
const CAPABILITIES = ['retries', 'positions', 'endings', 'inbox', 'tasks', 'speech', 'judging']
const GATHER_MS = 25
const BATCH_CHARS = 200_000
const BEAT_MS = 100
const PATIENCE = 100 // missed beats, not elapsed time: a laptop that slept has missed none
const BEATS_PER_PING = 10
const MAX_LINE = 4_000_000

/** @type {(token: string, text: string) => string} */
const sign = (token, text) => crypto.createHmac('sha256', token).update(text).digest('hex')

export class Link {
  ready = false
  /** @type {string[]} */
  #capabilities = []
  /** @type {net.Socket | undefined} */
  #socket
  #token = ''
  /** @type {Map<number, {put(): void, settle(decision: Decision): void, missed: number}>} */
  #waiting = new Map()
  #nextId = 0
  #unsent = ''
  #batch = { session: '', events: '' }
  // Timers are kept and used again, since dsh's own thread would pay for a new one at each hook.
  #flusher = setTimeout(() => this.flush(), GATHER_MS).unref()
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  #beats = 0
  #searchBeats = 0
  #launcher = new Launcher()
  #isOtherVersion = false
  #onReady
  #onOrder

  /**
   * @param {() => void} onReady
   * @param {(order: Order) => void} onOrder
   */
  constructor(onReady, onOrder) {
    this.#onReady = onReady
    this.#onOrder = onOrder
  }

  /** @param {object} message */
  send(message) {
    if (!this.ready) return
    this.#seal()
    this.#unsent += JSON.stringify(message) + '\n'
    this.flush()
  }

  /**
   * Events are gathered into one message, since each message wakes the engine.
   * @param {string} session
   * @param {string} event as JSON
   */
  sendEvent(session, event) {
    if (!this.#batch.events && !this.#unsent) this.#flusher.refresh()
    if (this.#batch.session !== session || this.#batch.events.length > BATCH_CHARS) this.#seal()
    this.#batch.session = session
    this.#batch.events += this.#batch.events ? `,${event}` : event
  }

  flush() {
    this.#seal()
    if (this.ready && this.#unsent) this.#socket?.write(this.#unsent)
    this.#unsent = ''
  }

  #seal() {
    const { session, events } = this.#batch
    if (events)
      this.#unsent += `{"type":"events","session":${JSON.stringify(session)},"events":[${events}]}\n`
    this.#batch.events = ''
  }

  /**
   * The engine's decision, or a failure if there is no engine. The question is put again to each
   * new engine. The decision is empty after a cancel, or if the engine lacks what the hook needs.
   * @param {() => object} question
   * @param {AbortSignal} signal
   * @param {string} [needs] a capability
   * @returns {Promise<Decision>}
   */
  ask(question, signal, needs) {
    return new Promise(resolve => {
      const id = ++this.#nextId
      const onAbort = () => {
        this.send({ type: 'withdraw', id })
        settle({})
      }
      /** @param {Decision} decision */
      const settle = decision => {
        signal.removeEventListener('abort', onAbort)
        this.#waiting.delete(id)
        this.#pace()
        resolve(decision)
      }
      const put = () => {
        if (needs && !this.#capabilities.includes(needs)) return settle({})
        try {
          this.send({ type: 'hook', id, ...question() })
        } catch (error) {
          const failure =
            `this version of dsh is not supported (${/** @type {Error} */ (error).message}). ` +
            'Use dsh 0.1.0 to 0.2, or a dsh-guard that is newer than your dsh'
          settle({ failure })
        }
      }
      if (signal.aborted) return resolve({})
      signal.addEventListener('abort', onAbort)
      this.#waiting.set(id, { put, settle, missed: 0 })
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
    for (const { settle } of this.#waiting.values()) settle({})
    this.flush()
    const socket = this.#socket
    this.#socket = undefined
    this.ready = false
    socket?.end()
    socket?.unref()
    this.#pace()
  }

  get #needsBeats() {
    return this.#waiting.size > 0 || (!this.ready && this.#searchBeats > 0)
  }

  // dsh must stay alive while a hook waits, and must never wait for us at any other time.
  #pace() {
    if (this.#needsBeats) this.#timer ??= setInterval(() => this.#beat(), BEAT_MS)
    if (this.#waiting.size > 0) this.#timer?.ref()
    else this.#timer?.unref()
  }

  #beat() {
    if (!this.#needsBeats) return (this.#timer = void clearInterval(this.#timer))
    this.#beats += 1
    if (!this.ready) {
      this.#launcher.beat()
      this.#searchBeats -= 1
      this.#connect()
    } else if (this.#beats % BEATS_PER_PING === 0) this.send({ type: 'ping' })
    const overdue = [...this.#waiting.values()].filter(hook => ++hook.missed > PATIENCE)
    if (overdue.length > 0) {
      const failure = this.#failure()
      for (const { settle } of this.#waiting.values()) settle({ failure })
      this.#socket?.destroy()
      this.ready = false
    }
    this.#pace()
  }

  #failure() {
    const { trouble, foundRival, pid, startingBeats } = this.#launcher
    const again = 'Your message is kept: in a moment, send anything to go on'
    if (this.#isOtherVersion)
      return 'the guard engine is another version. Restart dsh and dsh-guard'
    if (startingBeats > PATIENCE / 2) {
      return `the guard engine (pid ${pid}) is slow to start, and is still starting. ${again}`
    }
    if (trouble) return `the guard engine could not start (${trouble}). Run \`dsh-guard doctor\``
    if (this.#socket && !this.#socket.connecting) {
      const listening = record('engine.json')?.pid
      return `the guard engine (pid ${listening}) is not answering. End that process, and try again`
    }
    if (foundRival) {
      return `another dsh-guard is slow to start its guard engine. ${again}, or run \`dsh-guard doctor\``
    }
    return 'the guard engine could not start (it did not answer). Run `dsh-guard doctor`'
  }

  #connect() {
    if (this.#socket) {
      // Whatever holds a stale port may never answer; a new engine has a new token.
      if (!this.ready) this.#launcher.start()
      if (this.ready || this.#token === record('engine.json')?.token) return
      this.#socket.destroy()
    }
    const { port, token } = record('engine.json') ?? {}
    if (!(Number.isInteger(port) && port > 0 && port < 65536 && typeof token === 'string')) {
      this.#socket = undefined
      return this.#launcher.start()
    }
    const nonce = crypto.randomUUID()
    const socket = net.connect({ host: '127.0.0.1', port, noDelay: true })
    this.#socket = socket
    this.#token = token
    socket.unref().setEncoding('utf8')
    const proof = sign(token, `client:${nonce}`)
    socket.write(
      JSON.stringify({ protocol: PROTOCOL, nonce, proof, capabilities: CAPABILITIES }) + '\n',
    )
    let rest = ''
    socket.on('data', chunk => {
      if (this.#socket !== socket) return
      const lines = (rest + chunk).split('\n')
      rest = lines.pop() ?? ''
      try {
        if (rest.length > MAX_LINE) throw new Error('line too long')
        for (const line of lines) {
          if (this.ready) this.#receive(JSON.parse(line))
          else this.#greeted(JSON.parse(line), sign(token, `engine:${nonce}`))
        }
      } catch {
        socket.destroy()
      }
    })
    socket.on('error', () => {})
    socket.on('close', () => {
      if (this.#socket !== socket) return
      const wasReady = this.ready
      this.#socket = undefined
      this.ready = false
      if (wasReady) this.search()
      else this.#launcher.start()
    })
  }

  /**
   * @param {{proof?: string, protocol?: number, capabilities?: string[]}} greeting
   * @param {string} proof
   */
  #greeted(greeting, proof) {
    if (greeting.proof !== proof) throw new Error('not our engine')
    this.#isOtherVersion = greeting.protocol !== PROTOCOL
    if (this.#isOtherVersion) throw new Error('another version')
    this.flush() // drops what was meant for the last engine: the log is sent anew
    this.ready = true
    this.#capabilities = greeting.capabilities ?? []
    this.#launcher.succeeded()
    this.#onReady()
    for (const { put } of this.#waiting.values()) put()
    this.#pace()
  }

  /** @param {FromEngine} message */
  #receive(message) {
    if (message.type === 'pong') for (const hook of this.#waiting.values()) hook.missed = 0
    else if (message.type === 'decision') this.#waiting.get(message.id)?.settle(message)
    else this.#onOrder(message)
  }
}

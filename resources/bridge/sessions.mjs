// Keeps the engine told of dsh's sessions, and holds their checkpoints for the next engine.
import { trimmed, trimmedLog } from './trim.mjs'
/** @import { Link } from './link.mjs' */
/** @import { Decision, DshEvent, Session } from './types.d.ts' */

const KEPT_CLOSED = 100
const STREAM_CHARS = 500
const MOST_STREAM_CHARS = 200_000

/**
 * @typedef {object} Tracked
 * @property {Session} session
 * @property {boolean} active it has a turn whose end no engine has been told of
 * @property {boolean} [synced] the present engine has its log
 * @property {boolean} [wanted] the next engine needs it even if it is idle
 * @property {string} [checkpoint]
 * @property {number} [turn]
 * @property {number} [turnStarted]
 * @property {boolean} [lacksGoal]
 * @property {string} [end] how its newest turn ended
 * @property {Record<string, string>} [streams] what a response has written since it was last sent
 * @property {Decision} [outage] stands for the rest of a turn that has waited for an engine in vain
 */

export class Sessions {
  /** @type {Map<string | undefined, Tracked>} */
  #tracked = new Map()
  /** Those that dsh has closed, but whose last turn History may still lack. @type {Set<string>} */
  #closed = new Set()
  #link
  /** Whether the engine has asked for the text of responses as they stream. */
  sendsStreams = false

  /** @param {Link} link */
  constructor(link) {
    this.#link = link
  }

  /** @param {string} id */
  get(id) {
    return this.#tracked.get(id)
  }

  /** The conversation whose turn began last. */
  latest() {
    const roots = [...this.#tracked.values()].filter(e => e.session.header.origin !== 'subagent')
    return roots.sort((a, b) => (a.turnStarted ?? 0) - (b.turnStarted ?? 0)).at(-1)?.session
  }

  /** @param {Session} session */
  track(session, active = true) {
    const known = this.get(session.header.id)
    /** @type {Tracked} */
    const entry = known?.session === session ? known : { session, active }
    this.#tracked.set(session.header.id, entry)
    this.#closed.delete(session.header.id)
    return entry
  }

  /** @param {string} id */
  close(id) {
    const entry = this.get(id)
    if (!entry) return
    this.#link.send({ type: 'closed', session: id })
    if (this.#link.ready) entry.active = false
    this.#closed.add(id)
    if (!entry.active && !entry.wanted) this.#forget(id)
    else if (this.#closed.size > KEPT_CLOSED) this.#forget([...this.#closed][0])
  }

  /**
   * @param {string} id
   * @param {{checkpoint: string, wanted: boolean}} kept
   */
  keep(id, { checkpoint, wanted }) {
    Object.assign(this.get(id) ?? {}, { checkpoint, wanted })
    if (!wanted && this.#closed.has(id)) this.#forget(id)
  }

  /** A new engine has answered. */
  resend() {
    this.sendsStreams = false
    const entries = [...this.#tracked.values()]
    for (const entry of entries) entry.synced = false
    for (const entry of entries) if (entry.active || entry.wanted) this.#syncEarly(entry)
    for (const id of [...this.#closed]) this.close(id)
  }

  /**
   * Tells the engine all that it needs to take a session up: its log so far, and its checkpoint.
   * @param {Tracked} entry
   */
  sync(entry) {
    if (entry.synced || !this.#link.ready) return
    const { session, checkpoint } = entry
    const lines = trimmedLog(session)
    entry.synced = true
    const parent = this.#tracked.get(session.header.parentSession)
    if (parent) this.sync(parent)
    this.#link.send({ type: 'session', header: session.header })
    for (const line of lines) this.#link.sendEvent(session.header.id, line)
    this.#link.send({ type: 'synced', session: session.header.id, checkpoint })
  }

  /**
   * @param {Session} session
   * @param {DshEvent} event
   */
  forward(session, event) {
    const entry = event.type === 'turn/start' ? this.track(session) : this.get(session.header.id)
    if (!entry) return
    if (event.type === 'turn/start') {
      Object.assign(entry, {
        active: true,
        turn: event.data?.turn,
        turnStarted: event.time,
        end: undefined,
        outage: undefined,
      })
    }
    if (event.type === 'turn/start' || event.type === 'goal/change') entry.lacksGoal = false
    if (event.type === 'turn/end') entry.end = event.data?.reason?.kind
    if (!this.#link.ready) return
    if (entry.synced) {
      const line = trimmed(event)
      if (line) this.#link.sendEvent(session.header.id, line)
    } else if (entry.active) this.#syncEarly(entry)
    if (event.type !== 'turn/end') return
    entry.active = false
    this.#link.flush() // dsh may be about to exit
  }

  /**
   * @param {Session} session
   * @param {{type: string, text?: string}} chunk
   */
  forwardChunk(session, { type, text }) {
    const entry = this.sendsStreams ? this.get(session.header.id) : undefined
    if (!entry) return
    if (type === 'start' || type === 'finish') entry.streams = undefined
    if (type !== 'text-delta' && type !== 'reasoning-delta') return
    let rest = (entry.streams?.[type] ?? '') + text
    for (; rest.length >= STREAM_CHARS; rest = rest.slice(MOST_STREAM_CHARS)) {
      const data = { kind: type, text: rest.slice(0, MOST_STREAM_CHARS) }
      this.forward(session, { type: 'assistant/stream', data })
      this.#link.flush() // so that it is looked at before the response's end
    }
    entry.streams = { ...entry.streams, [type]: rest }
  }

  /** @param {string} id */
  #forget(id) {
    this.#tracked.delete(id)
    this.#closed.delete(id)
  }

  /** @param {Tracked} entry */
  #syncEarly(entry) {
    try {
      this.sync(entry)
    } catch {
      // The session's next hook tries again, and can fail its turn with the cause.
    }
  }
}

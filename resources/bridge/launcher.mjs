// Starts an engine when none runs, and knows how the last try went.
import childProcess from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { FOLDER, file, record } from './folder.mjs'
/** @import { Decision } from './types.d.ts' */

const ENGINE_ALREADY_RUNS = 3
const RESTART_MS = 2000
const ENGINE_ENV = /^(PATH|HOME|USERPROFILE|SYSTEMROOT|TEMP|TMP|TMPDIR|LANG|LC_ALL|LC_CTYPE)$/i

export class Launcher {
  /** Why the last engine that we started failed. @type {string | undefined} */
  trouble
  /** Whether the last engine that we started found another one holding the lock. */
  foundRival = false
  /** For how many beats the engine that we started has run without ever answering. */
  startingBeats = 0
  #isStarting = false
  /** @type {childProcess.ChildProcess | undefined} */
  #child
  #startedAt = -Infinity

  get pid() {
    return this.#child?.pid
  }

  beat() {
    this.startingBeats = this.#child && this.#isStarting ? this.startingBeats + 1 : 0
  }

  start() {
    if (this.#child || performance.now() - this.#startedAt < RESTART_MS) return
    const launch = record('launch.json')
    if (!launch) return
    this.#startedAt = performance.now()
    const env = Object.entries(process.env).filter(([key]) => ENGINE_ENV.test(key))
    let errors
    try {
      errors = fs.openSync(file('serve.err'), 'w', 0o600)
      this.#child = childProcess.spawn(launch.command[0], launch.command.slice(1), {
        cwd: FOLDER,
        env: { ...Object.fromEntries(env), DSH_HOME: path.dirname(FOLDER) },
        stdio: ['ignore', 'ignore', errors],
        detached: true,
        windowsHide: true,
      })
    } catch (error) {
      this.trouble = /** @type {Error} */ (error).message
      return
    } finally {
      if (errors !== undefined) fs.closeSync(errors)
    }
    this.#child.unref()
    this.#isStarting = true
    this.startingBeats = 0
    this.#child.on('error', error => {
      this.#child = undefined
      this.trouble = error.message
    })
    this.#child.on('exit', code => {
      this.#child = undefined
      this.foundRival = code === ENGINE_ALREADY_RUNS
      this.trouble = code && !this.foundRival ? lastError() || `exit code ${code}` : undefined
    })
  }

  /** An engine has answered, so nothing that went before explains a later failure. */
  succeeded() {
    this.trouble = undefined
    this.foundRival = this.#isStarting = false
    this.startingBeats = 0
  }
}

function lastError() {
  try {
    return fs.readFileSync(file('serve.err'), 'utf8').trim().split('\n').at(-1)?.slice(0, 500)
  } catch {
    return undefined
  }
}

/**
 * The decision for a hook when the app has gone, or undefined while it is still installed.
 * After an uninstall the user is told once per home. After `disconnect` there is nothing to tell.
 * @param {boolean} canTell whether this hook can end its turn with an error
 * @returns {Decision | undefined}
 */
export function standDown(canTell) {
  const launch = record('launch.json')
  if (launch?.needs?.every(fs.existsSync)) return undefined
  if (!launch && fs.existsSync(file('bridge.mjs'))) return undefined
  if (!launch || !canTell) return {}
  try {
    fs.writeFileSync(file('stood-down'), '', { flag: 'wx' })
  } catch {
    return {}
  }
  return {
    failure:
      'the app has been moved or removed, so turns are no longer guarded. Your message is ' +
      'kept: send anything to go on. To guard them again, run `dsh-guard connect`',
  }
}

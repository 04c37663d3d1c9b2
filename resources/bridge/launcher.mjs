// Starts an engine when none runs, and knows how the last try went.
import childProcess from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { FOLDER, file, record } from './folder.mjs'
/** @import { Decision } from './types.d.ts' */

const ENGINE_ALREADY_RUNS = 3
const RESTART_MS = 2000
const ENGINE_ENV = /^(PATH|HOME|USERPROFILE|SYSTEMROOT|TEMP|TMP|TMPDIR|LANG|LC_ALL|LC_CTYPE|TZ)$/i

let lastLaunch = record('launch.json')
let hasTold = false

/** If the folder is deleted while our row stays, the engine that we start puts it all back. */
function launchRecord() {
  const launch = record('launch.json')
  if (launch) lastLaunch = launch
  return launch ?? (isMounted() ? lastLaunch : undefined)
}

function isMounted() {
  try {
    return fs.readFileSync(file('../cordis.patch.yml'), 'utf8').includes('/guard/bridge.mjs')
  } catch {
    return false
  }
}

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
    const launch = launchRecord()
    if (!launch) return
    this.#startedAt = performance.now()
    const env = Object.entries(process.env).filter(([key]) => ENGINE_ENV.test(key))
    let errors
    try {
      fs.mkdirSync(FOLDER, { recursive: true, mode: 0o700 })
      errors = fs.openSync(file('serve.err'), 'w', 0o600)
      this.#child = childProcess.spawn(launch.command[0], launch.command.slice(1), {
        cwd: FOLDER,
        env: { ...Object.fromEntries(env), ...launch.env, DSH_HOME: path.dirname(FOLDER) },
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
 * The decision for a hook when the app is out of reach, or undefined while it can be started.
 * The user is told of that once per home. After `disconnect` there is nothing to tell.
 * @param {boolean} canTell whether this hook can end its turn with an error
 * @returns {Decision | undefined}
 */
export function standDown(canTell) {
  const launch = launchRecord()
  if (!launch) {
    const failure = `${file('launch.json')} is missing or damaged. Run \`dsh-guard connect\``
    return isMounted() ? { failure } : {}
  }
  if (!Array.isArray(launch.needs) || launch.needs.every(fs.existsSync)) return undefined
  if (!canTell) return {}
  try {
    fs.writeFileSync(file('stood-down'), '', { flag: 'wx' })
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EEXIST' || hasTold) return {}
  }
  hasTold = true
  const [platform, host] = launch.system ?? [process.platform, os.hostname()]
  const kept = 'Your message is kept: send anything to go on'
  if (platform === process.platform && host === os.hostname()) {
    return {
      failure:
        `the app has been moved or removed, so turns are no longer guarded. ${kept}. ` +
        'To guard them again, run `dsh-guard connect`',
    }
  }
  return {
    failure:
      `this home was connected on another system (${platform}, ${host}), whose Python cannot run ` +
      `here, so these turns are not guarded. ${kept}. To guard dsh in WSL or a container, give it ` +
      'a home of its own, and install and connect dsh-guard there. If this is that same computer, ' +
      'dsh-guard has been moved or uninstalled',
  }
}

// The home's `guard` folder, where the bridge is installed.
import fs from 'node:fs'
import path from 'node:path'
import url from 'node:url'

export const FOLDER = path.dirname(url.fileURLToPath(import.meta.url))

/** @param {string} name */
export const file = name => path.join(FOLDER, name)

/**
 * One of the engine's JSON records, or undefined if it is missing or damaged.
 * @param {string} name
 * @returns {any}
 */
export function record(name) {
  try {
    return JSON.parse(fs.readFileSync(file(name), 'utf8'))
  } catch {
    return undefined
  }
}

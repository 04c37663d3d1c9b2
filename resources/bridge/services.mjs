// Keeps the services that every step uses, since dsh builds a new proxy at each lookup.
/** @import { Context } from './types.d.ts' */

export class Services {
  /** @type {Map<string, any>} */
  #found = new Map()
  #ctx

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
  }

  /** One that dsh lacks is looked for again, as it may still load. @type {Context['get']} */
  get = (/** @type {any} */ name) => {
    if (!this.#found.get(name)) this.#found.set(name, this.#ctx.get(name))
    return this.#found.get(name)
  }

  /** dsh may have reloaded one. */
  forget() {
    this.#found.clear()
  }
}

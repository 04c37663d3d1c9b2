// What goes on outside a turn: an agent's goal, its subagents and its background jobs.
import { cut } from './trim.mjs'
/** @import { Agent, Context } from './types.d.ts' */

// The kinds of job that make model requests. Any other is the user's own program, and runs on.
const AGENT_JOBS = ['workflow', 'subagent']

/**
 * 0.2 knows a job's owner by the agent's id and 0.1.5 by the agent; the wrong form lists none.
 * @param {Context} ctx
 * @param {Agent} agent
 */
export function runningJobs(ctx, agent) {
  const jobs = ctx.get('jobs')
  return [agent.id, agent].flatMap(owner =>
    (jobs?.list(owner) ?? [])
      .filter(job => job.finishedAt === undefined)
      .map(job => ({ ...job, owner })),
  )
}

/**
 * Returns the labels of the jobs that run on.
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {{since: number, until?: number}} times in seconds
 */
export function endWorkflows(ctx, agent, { since, until }) {
  const jobs = runningJobs(ctx, agent).filter(
    ({ startedAt }) => since <= startedAt / 1000 && startedAt / 1000 < (until ?? Infinity),
  )
  for (const { kind, id, owner } of jobs) {
    if (AGENT_JOBS.includes(kind)) ctx.get('jobs')?.kill(id, owner, 'dsh-guard stopped the task')
  }
  return shellLabels(jobs)
}

/** @param {{kind: string, label: string}[]} jobs */
export const shellLabels = jobs =>
  jobs.filter(job => !AGENT_JOBS.includes(job.kind)).map(job => cut(job.label))

/** @type {(ctx: Context, agent: Agent) => boolean} */
export const pursuesGoal = (ctx, agent) => ctx.get('goals')?.get(agent)?.activation === 'armed'

/**
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {string[]} phases those in which to do so
 */
export function resumeGoal(ctx, agent, phases) {
  const goals = ctx.get('goals')
  const goal = goals?.get(agent)
  if (!goals || !goal || !phases.includes(goal.phase)) return
  try {
    goals.resume(agent, { id: goal.id, revision: goal.revision })
  } catch {
    // It is armed already, or out of rounds.
  }
}

/**
 * Pausing would cancel a running turn in the user's name, so until the agent is idle the goal is
 * only kept from opening a round.
 * @param {Context} ctx
 * @param {Agent} agent
 */
export async function pauseGoal(ctx, agent) {
  const goals = ctx.get('goals')
  const goal = goals?.get(agent)
  if (!goals || goal?.phase !== 'active') return
  if (goal.activation === 'armed') goals.disarm(agent)
  await agent.whenIdle()
  goals.pause(agent, { id: goal.id, revision: goal.revision })
}

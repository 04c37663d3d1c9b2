// Lets a test do what the SDK has no call for: what a person does in dsh's own interface, and
// running a tool as a plugin does.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import net from 'node:net'

export const name = 'test-remote'

export function apply(ctx) {
  const server = net.createServer(socket =>
    socket.once('data', line => {
      const { action, session, text } = JSON.parse(line)
      const agent = ctx.get('agents').list().find(agent => agent.id === session)
      const content = [{ type: 'text', text }]
      if (action === 'stop') agent.cancel({ kind: 'user' })
      const message = { id: randomUUID(), role: 'user', content, source: { kind: 'user' } }
      if (action === 'type') agent.steer(message)
      if (action === 'queue') agent.followup(message)
      if (action === 'plan') agent.session.append('plan/mode', { active: true })
      if (action.endsWith('-goal')) {
        const goals = ctx.get('goals')
        goals[action.split('-')[0]](agent, goals.get(agent), { code: 'test', message: text })
      }
      if (action !== 'tool') return socket.end('done')
      const call = { callId: randomUUID(), name: 'write', arguments: { file_path: text, content: 'x' } }
      const { signal } = new AbortController()
      ctx.get('tools').execute({ ...call, agent, signal }).then(() => socket.end('done'))
    }),
  )
  server.unref().listen(0, '127.0.0.1', () =>
    fs.writeFileSync(new URL('port', import.meta.url), String(server.address().port)),
  )
  ctx.effect(() => () => server.close())
}

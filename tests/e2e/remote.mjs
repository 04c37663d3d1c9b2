// Lets a test do what a person does in dsh's own interface, which the SDK has no call for.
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
      if (action === 'type') agent.steer({ id: randomUUID(), role: 'user', content, source: { kind: 'user' } })
      if (action === 'plan') agent.session.append('plan/mode', { active: true })
      socket.end('done')
    }),
  )
  server.unref().listen(0, '127.0.0.1', () =>
    fs.writeFileSync(new URL('port', import.meta.url), String(server.address().port)),
  )
  ctx.effect(() => () => server.close())
}

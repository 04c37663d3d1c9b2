// The parts of dsh that the bridge uses, and the protocol as `engine/protocol/bridge.py` has it.

export interface Source {
  kind: string
  plugin?: string
}

export interface Message {
  id: string
  role: 'user'
  content: { type: string; text?: string }[]
  source: Source
}

/** `data` differs with the type and with dsh's version. */
export interface DshEvent {
  type: string
  time?: number
  data: any
}

export interface Session {
  header: {
    id: string
    createdAt?: number
    origin?: string
    parentSession?: string
    seedLength?: number
  }
  snapshotEvents?(): DshEvent[]
  /** In place of `snapshotEvents` on dsh 0.1.0 and 0.1.1. */
  events: DshEvent[]
  append(type: string, data: object): void
  requestHeader?(): { config: { provider: string; model: string } } | undefined
}

interface Copy {
  requestHeader(): { config: object; tools?: object[] }
  deriveMessages(): object[]
  /** From 0.2. */
  toolHistory?(): object
}

export interface Agent {
  id: string
  status: 'idle' | 'running'
  session: Session
  inbox: {
    nextStep: readonly Message[]
    nextTurn: readonly Message[]
    remove(id: string): boolean
    clear(): void
  }
  cancel(cause: { kind: 'hook'; reason: string }, options: { keepInbox: boolean }): void
  followup(message: Message): void
  inject(message: Message): void
  steer(message: Message): void
  whenIdle(): Promise<void>
  runMaintenance(job: (signal: AbortSignal) => Promise<void>): Promise<void>
}

interface Hooked {
  agent: Agent
  signal: AbortSignal
}
type StepAnswer = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }
type CallAnswer = { kind: 'allow' } | { kind: 'deny'; reason: string }
type RetryAnswer = { kind: 'retry' } | undefined
type Waterfall<Payload, Answer> = (payload: Payload, next: () => Promise<Answer>) => Promise<Answer>

interface Listeners {
  'session/event'(session: Session, event: DshEvent): void
  'session/disposed'(session: Session): void
  'agent/status'(payload: { agent: Agent; status: Agent['status'] }): void
  'agent/inbox/inserted'(payload: { agent: Agent; message: Message }): void
  'agent/assistant-stream'(payload: { agent: Agent; frame: { type: string; chunk?: Chunk } }): void
  'agent/pre-step': Waterfall<
    Hooked & { turn: number; step: number; messages: Message[] },
    StepAnswer
  >
  'agent/request-error': Waterfall<Hooked, RetryAnswer>
  'tools/pre-execute': Waterfall<
    { agent?: Agent; signal: AbortSignal; name: string; callId: string; parent?: unknown },
    CallAnswer
  >
  'agent/turn-stopping'(payload: Hooked): Promise<void>
}

type Chunk =
  | { type: 'text-delta'; text: string }
  | { type: 'block-end'; block: { type: string; name?: string; arguments?: string } }
  | { type: 'usage'; usage: unknown }
  | { type: 'finish'; reason: { kind: string; failure?: { message?: string; code?: string } } }

interface Job {
  id: string
  kind: string
  label: string
  startedAt: number
  finishedAt?: number
}

interface Jobs {
  list(owner: Agent | string): Job[]
  kill(id: string, owner: Agent | string, reason: string): void
}

interface Goals {
  get(agent: Agent): { id: string; revision: number; phase: string; activation: string } | undefined
  disarm(agent: Agent): void
  pause(agent: Agent, goal: { id: string; revision: number }): void
  resume(agent: Agent, goal: { id: string; revision: number }): void
}

interface UserQuestions {
  ask(
    request: Hooked & { questions: object[] },
  ): Promise<{ answers: { selected: string[]; custom?: string }[] }>
}

interface Commands {
  register(command: {
    name: string
    description: string
    input: { hint: string }
    handler(call: Hooked & { rawInput: string }): Promise<{ kind: string; text: string }>
  }): void
}

export interface Context {
  baseUrl?: string
  llm: {
    resolveModelInfo(
      provider: string,
      model: string,
    ): Promise<{ reasoning?: { efforts?: (string | { id: string })[] } } | undefined>
    listProviders(): { id: string }[]
    listModels(provider: string): Promise<{ provider: string; id: string }[]>
    stream(request: object): AsyncIterable<Chunk>
  }
  get(name: 'agents'): { list(): Agent[] }
  get(name: 'sessions'): {
    prepare(id: string, options: { seed: DshEvent[] }): Copy
    flush(session: Session): Promise<unknown>
  }
  get(
    name: 'sessionQuery',
  ): { readSession(id: string): Promise<{ events: DshEvent[] }> } | undefined
  get(name: 'jobs'): Jobs | undefined
  get(name: 'goals'): Goals | undefined
  get(name: 'userQuestions'): UserQuestions | undefined
  get(name: 'workspaceRegistry'): { archivedSessionIds?: string[] } | undefined
  get(name: 'headlessStartup'): object | undefined
  get(
    name: 'sessionController',
  ): { resolveAgent(id: string): Promise<{ agent?: Agent }> } | undefined
  inject(names: ['commands'], use: (ctx: { commands: Commands }) => void): void
  get(
    name: 'agentDefaultModel',
  ): { currentSelection(): { provider?: string; model?: string } | undefined } | undefined
  on<Name extends keyof Listeners>(
    name: Name,
    listener: Listeners[Name],
    options?: { prepend: boolean },
  ): void
  effect(setUp: () => () => void): void
}

export interface Said {
  text: string
  source: Source
}

/** Empty when there is nothing to apply: the hook was cancelled, or goes unguarded. */
export interface Decision {
  action?: 'admit' | 'reject' | 'cancel' | 'deny' | 'close' | 'steer' | 'resume'
  messages?: Said[]
  reason?: string
  cancel?: string
  wake?: boolean
  jobWakes?: boolean
  failure?: string
  text?: string
  goalPhases?: string[]
}

export interface Row {
  name: string
  text: string
  jobs?: string
}

export interface Question {
  text: string
  options: { choice: string; label: string; description: string }[]
}

export interface JudgeCall {
  provider: string
  model: string
  system: string
  input: string
  maxTokens: number
  temperature?: number
}

export interface SteerTrial {
  call: { session: string; turn: number; step: number; text: string }
  maxTokens: number
  sessionId: string
}

export interface ModelReply {
  text: string
  calls: object[]
  usage?: unknown
  finish?: string
  error?: string
  code?: string
}

export type Order =
  | { type: 'checkpoints'; states: Record<string, { checkpoint: string; wanted: boolean }> }
  | { type: 'cancel'; session: string; turn?: number; reason: string; wake?: boolean }
  | { type: 'pause-goal'; session: string }
  | { type: 'end-workflows'; session: string; task: string; since: number; until?: number }
  | ({ type: 'tell'; session: string } & Row)
  | ({ type: 'ask'; id: string; session: string } & Question)
  | { type: 'open-turn'; session: string; message: Said; after: number }
  | { type: 'take-up'; id: string; session: string; load: boolean }
  | { type: 'listen'; streams: boolean }
  | { type: 'route'; id: string }
  | { type: 'routes'; id: string }
  | { type: 'judge'; id: string; call: JudgeCall; sessionId?: string }
  | ({ type: 'try-steer'; id: string } & SteerTrial)
  | { type: 'withdraw'; id: string }

export type FromEngine = Order | { type: 'pong' } | ({ type: 'decision'; id: number } & Decision)

// Installed by handoff; `handoff uninstall` removes it. It passes the moments of a session to the handoff command.
import { spawn } from "node:child_process"

const COMMAND = [/* command */]
const TIMEOUT = 15_000

/** The command's answer, as {model, user}. Any failure is an empty answer. */
function ask(payload) {
  return new Promise((resolve) => {
    const child = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
    const timer = setTimeout(() => (child.kill("SIGKILL"), resolve("")), TIMEOUT)
    let output = ""
    const finish = () => (clearTimeout(timer), resolve(output))
    child.on("error", finish).on("close", finish)
    child.stdout.on("data", (chunk) => (output += chunk))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))
}

export const Handoff = async ({ client, directory }) => {
  // In a terminal the plugin runs in the interface's worker. A server has many clients, and cannot tell them apart.
  const terminal = process.argv.some((word) => /tui[\\/]worker/.test(word)) ? process.pid : 0
  const sessions = new Map()
  let current

  async function call(moment, session, more = {}) {
    const { id, attended, tokens, window } = session
    const known = { hook_event_name: moment, session_id: id, cwd: directory, terminal, attended, tokens, window }
    const answer = await ask({ ...known, ...more })
    if (answer.user && attended) client.tui.showToast({ body: { message: answer.user, variant: "info" } }).catch(() => {})
    return answer.model
  }

  async function lastMessage(id) {
    return (await client.session.messages({ path: { id }, query: { limit: 1 } })).data.at(-1)
  }

  /** Nothing fires at /new or on a switch of session: the next prompt is the first sign. */
  async function enter(id) {
    if (!sessions.has(id)) {
      const { parentID, permission } = (await client.session.get({ path: { id } })).data
      const scripted = permission?.some((rule) => rule.permission === "question" && rule.action === "deny")
      sessions.set(id, parentID ? null : { id, attended: !scripted && !process.argv.includes("run") })
    }
    const session = sessions.get(id)
    if (!session || (terminal ? session === current : session.started)) return session
    const fresh = !(await lastMessage(id))
    const previous = terminal ? current : undefined
    if (previous) await call("end", previous, { cause: fresh ? "clear" : "switch" })
    current = session
    session.started = true
    await call("start", session, { cause: !fresh ? "resume" : previous ? "clear" : "startup" })
    return session
  }

  async function turnEnded(session) {
    const { info, parts } = await lastMessage(session.id)
    if (info.role !== "assistant" || info.summary || info.id === session.answered) return
    session.answered = info.id
    if (info.error) {
      const cause = info.error.data?.statusCode === 429 ? "rate_limit" : "server_error"
      return info.error.name === "MessageAbortedError" || call("failure", session, { cause })
    }
    const { input, cache } = info.tokens
    session.tokens = input + cache.read + cache.write
    const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")
    const feedback = await call("stop", session, { text, continued: session.continued })
    if (!feedback || session.continued) return
    session.continued = true
    const model = { providerID: info.providerID, modelID: info.modelID }
    const body = { agent: info.agent, model, parts: [{ type: "text", text: feedback, synthetic: true }] }
    await client.session.promptAsync({ path: { id: session.id }, body })
  }

  const hooks = {
    // A command's template is stored as if it had been typed, so what was typed is put beside it.
    async "command.execute.before"(input, { parts }) {
      const part = parts.find((part) => part.type === "text")
      if (part) part.metadata = { ...part.metadata, handoffTyped: `/${input.command} ${input.arguments}`.trim() }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const session = typed.length && (await enter(sessionID))
      if (!session) return
      const prompt = typed[0].metadata?.handoffTyped ?? typed.map((part) => part.text).join("\n")
      const texts = [await session.restored, await call("prompt", session, { text: prompt })]
      Object.assign(session, { restored: undefined, continued: false })
      texts.filter(Boolean).forEach((text, place) => {
        // Parts are sorted by id, and this one comes just after the last of the prompt's own.
        const id = `${parts.at(-1).id}${place}`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      })
    },

    // After an automatic compaction the turn goes on without a prompt. Until the next one, the rules ride here.
    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      const session = sessions.get(sessionID)
      if (!session) return
      session.window = model?.limit?.context
      const restored = await session.restored
      if (restored) system.push(restored)
    },

    async "experimental.session.compacting"({ sessionID }, { context }) {
      const session = await enter(sessionID)
      const advice = session && (await call("before-compact", session))
      if (advice) context.push(advice)
    },

    async event({ event }) {
      const session = sessions.get(event.properties?.sessionID)
      if (session && event.type === "session.idle") await turnEnded(session)
      if (session && event.type === "session.compacted") {
        session.tokens = 0
        session.restored = call("start", session, { cause: "compact" })
      }
    },

    async dispose() {
      if (current) await call("end", current, { cause: "exit" })
    },
  }
  // An error in a hook would fail the user's prompt.
  const quiet = ([name, hook]) => [name, (...given) => hook(...given).catch(() => {})]
  return Object.fromEntries(Object.entries(hooks).map(quiet))
}

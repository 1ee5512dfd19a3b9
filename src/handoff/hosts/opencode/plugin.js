// Installed by handoff; `handoff uninstall` removes it. It passes the moments of a session to the handoff command.
import { spawn } from "node:child_process"

const COMMAND = [/* command */]
const TIMEOUT = 15_000
const LOOKUPS = { "handoff recall *": "allow", "handoff show *": "allow" }

/** The command's answer, as {model, user, clear}. Any failure is an empty answer. */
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
  let current, reserved

  const toast = (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {})
  const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")

  async function call(moment, session, more = {}) {
    const { id, attended, tokens, point } = session
    const known = { hook_event_name: moment, session_id: id, cwd: directory, terminal, attended, tokens, point }
    const answer = await ask({ ...known, can_clear: Boolean(terminal && attended), ...more })
    if (answer.user && attended && !answer.clear) toast(answer.user)
    return answer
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
    const [text, prompts] = [textOf(parts), session.prompts]
    if (!session.continued) session.reply = text
    const same = { agent: info.agent, model: { providerID: info.providerID, modelID: info.modelID } }
    const { model: feedback } = await call("stop", session, { text, continued: session.continued })
    if (feedback && !session.continued) {
      session.continued = true
      return send(session.id, same, { text: feedback, synthetic: true })
    }
    const stillIdle = () => terminal && session === current && prompts === session.prompts
    const answer = stillIdle() && (await call("idle", session))
    if (answer?.clear && stillIdle()) await startAfresh(session, same, answer)
  }

  async function compacted(session) {
    const { data } = await client.session.messages({ path: { id: session.id }, query: { limit: 4 } })
    const summary = data.findLast(({ info }) => info.role === "assistant" && info.summary)
    if (summary) await call("summary", session, { text: textOf(summary.parts) })
    return (await call("start", session, { cause: "compact" })).model
  }

  function send(id, options, part) {
    const body = { ...options, parts: [{ type: "text", ...part }] }
    return client.session[options.noReply ? "prompt" : "promptAsync"]({ path: { id }, body })
  }

  /** An ignored part is shown and not sent. A synthetic one is sent, and is never taken for the user's words. */
  async function startAfresh(session, same, { user, model }) {
    const { title } = (await client.session.get({ path: { id: session.id } })).data
    const { id } = (await client.session.create({ body: { title } })).data
    await enter(id)
    await send(id, { ...same, noReply: true }, { text: model ? user : `${session.reply}\n\n${user}`, ignored: true })
    await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: id } } })
    if (model) await send(id, same, { text: model, synthetic: true, metadata: { handoffTyped: model } })
  }

  const hooks = {
    // The last rule that matches wins, so ours come after the default and before the user's own.
    async config(config) {
      reserved = config.compaction?.reserved
      const rules = (value) => (typeof value === "string" ? { "*": value } : { ...value })
      const [all, bash] = [rules(config.permission), rules(config.permission?.bash)]
      if ((bash["*"] ?? all["*"]) === "ask") config.permission = { ...all, bash: { "*": "ask", ...LOOKUPS, ...bash } }
    },

    // A command's template is stored as if it had been typed, so what was typed is put beside it.
    async "command.execute.before"(input, { parts }) {
      const part = parts.find((part) => part.type === "text")
      if (part) part.metadata = { ...part.metadata, handoffTyped: `/${input.command} ${input.arguments}`.trim() }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const isTyped = (part) => part.type === "text" && !part.synthetic && !part.ignored
      const typed = parts.filter((part) => isTyped(part) || part.metadata?.handoffTyped)
      const session = typed.length && (await enter(sessionID))
      if (!session) return
      const prompt = typed[0].metadata?.handoffTyped ?? typed.map((part) => part.text).join("\n")
      session.prompts = (session.prompts ?? 0) + 1
      const texts = [await session.restored, (await call("prompt", session, { text: prompt })).model]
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
      const { context, input, output } = model?.limit ?? {}
      const longest = Math.min(output || 32_000, 32_000)
      session.point = input ? input - (reserved ?? Math.min(longest, 20_000)) : context && context - longest
      const restored = await session.restored
      if (restored) system.push(restored)
    },

    async "experimental.session.compacting"({ sessionID }, { context }) {
      const session = await enter(sessionID)
      const advice = session && (await call("before-compact", session)).model
      if (advice) context.push(advice)
    },

    async event({ event }) {
      const session = sessions.get(event.properties?.sessionID)
      if (session && event.type === "session.idle") await turnEnded(session)
      if (session && event.type === "session.compacted") {
        session.tokens = 0
        session.restored = compacted(session).catch(() => {})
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

// Installed by handoff; `handoff uninstall` removes it.
// A Claude Code mod for what a command hook cannot do: clear the session. The handoff command decides when.
const COMMAND = [/* command */]
const PEOPLE = ["composer", "bridge", "sdk", "slack-ping", "unclassified"]

let pid, stop, reply, queued
let turns = 0

/** The command's answer, as {model, user, clear}, or nothing if it cannot be run. */
async function ask($, payload) {
  try {
    const options = { stdin: JSON.stringify(payload), env: await $.process.hookEnv(), timeoutMs: 15_000 }
    const { exitCode, stdout } = await $.process.run(COMMAND, options)
    return exitCode ? undefined : JSON.parse(stdout || "{}")
  } catch {
    return undefined
  }
}

/** The command hooks learn from this variable that the mod is live, and what only it can see. */
async function tell($, more = "") {
  if (pid) await $.env.set("HANDOFF_MOD", `${pid} ${queued ? "queued" : ""} ${more}`)
}

async function whenIdle($, turn) {
  const answer = turn === turns && (await ask($, { ...stop, hook_event_name: "ModIdle" }))
  if (!answer?.clear || turn !== turns) return
  await $.command.run({ command: "clear" })
  // Clearing wipes the screen, and the last reply may hold a question. The log takes single lines, and adds our name.
  const text = `${answer.model ? "" : reply}\n${answer.user.replace("handoff: ", "")}`
  for (const line of text.match(/.{1,2000}/gu) ?? []) $.ui.log(line)
  if (answer.model) await $.prompt.submit({ text: answer.model, asUser: true })
}

export const register = (on) => {
  on("session.start", async ($, event, next) => {
    const works = event.isInteractive && (await ask($, { hook_event_name: "ModStart" }))
    pid = works ? (await $.process.hookEnv()).CLAUDE_PID : undefined
    await tell($)
    return next(event)
  })

  on("session.end", { reason: "unload" }, async ($, event, next) => {
    await $.env.set("HANDOFF_MOD", undefined)
    return next(event)
  })

  on("prompt.submit", async ($, event, next) => {
    queued ||= Boolean(event.turnId)
    await tell($, PEOPLE.includes(event.origin.kind) || event.origin.name === "handoff" ? "" : "machine")
    return next(event).finally(() => tell($))
  })

  on("turn.start", async ($, event, next) => {
    if (!event.agentId) {
      ;[turns, queued] = [turns + 1, false]
      await tell($)
    }
    return next(event)
  })

  // The last reply, which holds the count of tokens, may not be in the transcript yet.
  on("classic.Stop", async ($, event, next) => {
    await tell($, (await $.session.usage()).context.tokens)
    stop = event
    if (!event.stop_hook_active) reply = event.last_assistant_message ?? ""
    return next(event).finally(() => tell($))
  })

  // A command is refused while the turn waits on this hook. The pause also lets a queued prompt start first.
  on("turn.complete", ($, event, next) => {
    const turn = turns
    if (pid && !event.agentId && event.reason === "answer") $.clock.after(200, () => whenIdle($, turn))
    return next(event)
  })

  // After /compact the host prints what a command hook added to the summary's prompt, but not what a mod added.
  on("session.compact", { trigger: "manual" }, async ($, event, next) => {
    const where = { session_id: await $.session.id(), cwd: await $.session.cwd() }
    const answer = pid && !event.agentId && (await ask($, { ...where, hook_event_name: "ModCompact" }))
    if (!answer?.model) return next(event)
    return next({ ...event, instructions: `${event.instructions ?? ""}\n${answer.model}`.trim() })
  })
}

// Chats, then rejects and approves one call, with the protocol's reference client. It throws on a malformed stream.
import { HttpAgent } from "@ag-ui/client";

const [url, token, risky] = process.argv.slice(2);
const agent = new HttpAgent({ url, headers: { authorization: `Bearer ${token}` } });

async function run(parameters) {
  const seen = {};
  const { newMessages } = await agent.runAgent(parameters, {
    onRunErrorEvent: ({ event }) => void (seen.outcome = `error: ${event.message}`),
    onRunFinishedEvent: ({ event }) => void (seen.outcome = event.outcome?.type ?? "success"),
  });
  seen.spoke = newMessages.some((message) => message.role === "assistant" && Boolean(message.content));
  return seen;
}

function say(content) {
  agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
  return run();
}

function answer(approved) {
  const resume = agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload: { approved } }));
  return run({ resume });
}

const runs = [await say("hello"), await say(risky), await answer(false), await say(risky), await answer(true)];
console.log(JSON.stringify(runs));

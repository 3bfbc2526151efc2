// What the Node backends share: scenario.py's script as an AI SDK model, its two tools, and how they are served.
import { createServer } from "node:http";

const CALLS = {
  tool: [["multiply", { a: 125, b: 42 }]],
  delete: [["delete_file", { path: "a.txt" }]],
  both: [["delete_file", { path: "a.txt" }], ["delete_file", { path: "b.txt" }]],
  frontend: [["show_table", { title: "T", columns: ["x"], rows: [[1]] }]],
};
const removed = [];
let newestRequest = [];

// Decide a turn. `results` are those since the newest text, and "recall" repeats all that the model was sent.
function script({ users, results, everyResult }) {
  const word = (users.at(-1) ?? "(no user message)").trim().toLowerCase();
  if (results.length && (word === "delete" || word === "both"))
    return { text: results.map((result) => `${result.includes("removed ") ? "DELETED" : "KEPT"} [${result}] `) };
  if (results.length) return { text: ["Result: ", results.join(" ")] };
  if (word === "count") return { text: [String(users.length)] };
  if (word === "recall") return { text: ["Seen: ", everyResult.join(" ")] };
  if (word === "fail") throw new Error("scripted model failure");
  if (word === "think") return { thought: "Let me think.", text: ["Thought ", "it over."] };
  if (Object.hasOwn(CALLS, word)) return { calls: CALLS[word] };
  return { text: word === "hello" ? ["Hello", ", ", "world", "!"] : ["You said: ", word] };
}

function read(prompt) {
  const users = [];
  const everyResult = [];
  let results = [];
  for (const { role, content } of prompt) {
    if (role === "user") {
      users.push(content.map((part) => part.text ?? "").join(""));
      results = [];
    }
    if (role !== "tool") continue;
    for (const { output } of content.filter((part) => part.output)) {
      const value = output.value ?? output;
      results.push(typeof value === "string" ? value : JSON.stringify(value));
      everyResult.push(results.at(-1));
    }
  }
  return { users, results, everyResult };
}

function block(kind, id, deltas, more = {}) {
  const content = deltas.map((delta) => ({ type: `${kind}-delta`, id, delta }));
  return [{ type: `${kind}-start`, id, ...more }, ...content, { type: `${kind}-end`, id }];
}

export const model = {
  specificationVersion: "v3",
  provider: "scripted",
  modelId: "scripted",
  supportedUrls: {},
  async doStream({ prompt }) {
    newestRequest = prompt.map((message) => JSON.stringify(message));
    const { thought, text, calls = [] } = script(read(prompt));
    const parts = [{ type: "stream-start", warnings: [] }];
    if (thought) parts.push(...block("reasoning", "reasoning-0", [thought]));
    if (text) parts.push(...block("text", "txt-0", text));
    for (const [toolName, args] of calls) {
      const toolCallId = `call_${crypto.randomUUID().slice(0, 8)}`;
      const input = JSON.stringify(args);
      parts.push(...block("tool-input", toolCallId, [input.slice(0, 6), input.slice(6)], { toolName }));
      parts.push({ type: "tool-call", toolCallId, toolName, input });
    }
    const usage = { inputTokens: { total: 3 }, outputTokens: { total: 2 } };
    parts.push({ type: "finish", finishReason: { unified: calls.length ? "tool-calls" : "stop" }, usage });
    return { stream: ReadableStream.from(parts) };
  },
};

export const multiply = { description: "Multiply two integers.", execute: async ({ a, b }) => String(a * b) };

export const deleteFile = {
  description: "Pretend to delete a file.",
  async execute({ path }) {
    removed.push(path);
    return `removed ${path}`;
  },
};

// Listen on the port that the command line names, or a free one, and print the URL.
export function serve(handle) {
  const server = createServer((request, response) => {
    if (request.url === "/received") return response.end(JSON.stringify(newestRequest));
    if (request.url !== "/removed") return handle(request, response);
    response.end(JSON.stringify(removed.splice(0).sort()));
  });
  server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${server.address().port}`);
  });
}

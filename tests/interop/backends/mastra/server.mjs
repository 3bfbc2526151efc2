// Mastra behind @ag-ui/mastra, with a scripted model. The adapter has no plain AG-UI route, so this file has one at /.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { json } from "node:stream/consumers";

import { deleteFile, model, multiply, serve } from "../scenario.mjs";

process.env.MASTRA_TELEMETRY_DISABLED = "1";
process.env.DO_NOT_TRACK = "1";
process.env.MASTRA_OFFLINE = "true";
process.env.MASTRA_AUTO_REFRESH_PROVIDERS = "false";
const { MastraAgent } = await import("@ag-ui/mastra");
const { Mastra } = await import("@mastra/core");
const { Agent } = await import("@mastra/core/agent");
const { createTool } = await import("@mastra/core/tools");
const { LibSQLStore } = await import("@mastra/libsql");
const { Memory } = await import("@mastra/memory");
const { z } = await import("zod");

const numbers = z.object({ a: z.number(), b: z.number() });
const path = z.object({ path: z.string() });
const tools = {
  multiply: createTool({ id: "multiply", inputSchema: numbers, ...multiply }),
  delete_file: createTool({ id: "delete_file", inputSchema: path, requireApproval: true, ...deleteFile }),
};
const scripted = new Agent({
  id: "scripted",
  name: "scripted",
  instructions: "Be brief.",
  model,
  tools,
  memory: new Memory(),
  maxRetries: 0,
});
const storage = new LibSQLStore({ id: "store", url: `file:${mkdtempSync(`${tmpdir()}/mastra-`)}/mastra.db` });
const mastra = new Mastra({ agents: { scripted }, storage });

serve(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const input = await json(request);
  let last;
  function send(event) {
    last = event;
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  new MastraAgent({ agent: mastra.getAgent("scripted"), resourceId: "user" }).run(input).subscribe({
    next: send,
    error(error) {
      if (last?.type !== "RUN_ERROR") send({ type: "RUN_ERROR", message: error.message });
      response.end();
    },
    complete: () => response.end(),
  });
});

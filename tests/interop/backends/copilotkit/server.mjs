// CopilotKit's runtime v2 with a scripted model. The path is /api/copilotkit/agent/NAME/run.
// `default` asks with an interrupt tool, whose result is the answer. `aisdk` asks with the AI SDK's needsApproval.
import { deleteFile, model, multiply, serve } from "../scenario.mjs";

process.env.COPILOTKIT_TELEMETRY_DISABLED = "true";
process.env.DO_NOT_TRACK = "1";
const { BuiltInAgent, CopilotRuntime, defineTool, convertMessagesToVercelAISDKMessages, convertToolsToVercelAITools } =
  await import("@copilotkit/runtime/v2");
const { createCopilotNodeListener } = await import("@copilotkit/runtime/v2/node");
const { stepCountIs, streamText } = await import("ai");
const { z } = await import("zod");

const numbers = z.object({ a: z.number(), b: z.number() });
const path = z.object({ path: z.string() });
const tools = [
  defineTool({ name: "multiply", parameters: numbers, ...multiply }),
  defineTool({
    name: "delete_file",
    description: deleteFile.description,
    parameters: path,
    interrupt: true,
    interruptMessage: "Delete it?",
  }),
];
const aisdk = new BuiltInAgent({
  type: "aisdk",
  factory: ({ input, abortSignal }) =>
    streamText({
      model,
      abortSignal,
      maxRetries: 0,
      stopWhen: stepCountIs(5),
      messages: convertMessagesToVercelAISDKMessages(input.messages),
      tools: {
        ...convertToolsToVercelAITools(input.tools),
        multiply: { inputSchema: numbers, ...multiply },
        delete_file: { inputSchema: path, needsApproval: true, ...deleteFile },
      },
    }),
});
const agents = { default: new BuiltInAgent({ model, tools, maxSteps: 5, maxRetries: 0 }), aisdk };

serve(createCopilotNodeListener({ runtime: new CopilotRuntime({ agents }), basePath: "/api/copilotkit" }));

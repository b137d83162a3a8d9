import { createAnthropic } from "@ai-sdk/anthropic";
import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry, ToolLoopAgent } from "ai";
import { CONVERTER, converterTools, PROMPTS, STREAMED, TRAVEL, travelTools } from "./travel.js";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();
registerTelemetry(new OpenTelemetry({ enrichSpan: () => ({ "gen_ai.conversation.id": "trip-1" }) }));

async function run(agent, request) {
  const result = await (STREAMED ? agent.stream(request) : agent.generate(request));
  return { text: await result.text, messages: await result.responseMessages };
}

const model = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` })("claude-sonnet-4-5");
const specialist = new ToolLoopAgent({ model, instructions: CONVERTER, tools: converterTools });
const tools = travelTools(async (prompt) => (await run(specialist, { prompt })).text);
const assistant = new ToolLoopAgent({ model, instructions: TRAVEL, tools });
const messages = [];
for (const content of PROMPTS) {
  messages.push({ role: "user", content });
  messages.push(...(await run(assistant, { messages })).messages);
}

await provider.shutdown(); // Sends the last spans.

import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText } from "ai";
import { CONVERTER, converterTools, PROMPTS, STREAMED, TRAVEL, travelTools } from "./travel.js";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();
// Pass it to each generateText() or streamText().
const experimental_telemetry = { isEnabled: true, metadata: { sessionId: "trip-1" } };

async function run(options) {
  const request = { model: openai.chat("gpt-4.1"), stopWhen: stepCountIs(5), experimental_telemetry, ...options };
  const result = STREAMED ? streamText(request) : await generateText(request);
  // A stream's span ends only once it has been read to its end.
  if (STREAMED) await result.consumeStream();
  return { text: await result.text, messages: (await result.response).messages };
}

const tools = travelTools(async (prompt) => (await run({ system: CONVERTER, tools: converterTools, prompt })).text);
const messages = [];
for (const content of PROMPTS) {
  messages.push({ role: "user", content });
  messages.push(...(await run({ system: TRAVEL, tools, messages })).messages);
}

await provider.shutdown(); // Sends the last spans.

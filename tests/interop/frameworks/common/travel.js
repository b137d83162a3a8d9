// What every JavaScript agent shares: its instructions, its tools and the user's prompts.
import { tool } from "ai";
import { z } from "zod";

const story = JSON.parse(process.env.STORY);
export const PROMPTS = story.prompts;
export const STREAMED = story.mode === "streamed";
export const TRAVEL = "You are a travel assistant. Use the tools and answer briefly.";
export const CONVERTER = "You convert between units.";

export const converterTools = {
  to_fahrenheit: tool({
    description: "Converts a temperature.",
    inputSchema: z.object({ celsius: z.number() }),
    execute: async ({ celsius }) => `${((celsius * 9) / 5 + 32).toFixed(1)} F`,
  }),
};

/** @param {(task: string) => Promise<string>} askConverter */
export function travelTools(askConverter) {
  return {
    get_weather: tool({
      description: "Today's weather.",
      inputSchema: z.object({ city: z.string() }),
      execute: async ({ city }) => ({ Paris: { celsius: 18, sky: "sunny" }, Oslo: { celsius: 7, sky: "rain" } })[city],
    }),
    find_train: tool({
      description: "The next train.",
      inputSchema: z.object({ origin: z.string(), destination: z.string() }),
      execute: async () => {
        throw new Error("timetable service is unavailable");
      },
    }),
    converter: tool({
      description: "Asks an agent that converts units.",
      inputSchema: z.object({ task: z.string() }),
      execute: ({ task }) => askConverter(task),
    }),
  };
}

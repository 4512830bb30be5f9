// Extracts a Zod type from text, through each of OpenAI's two APIs.
//
// Usage: node extract.mjs [--stream]

import OpenAI from "openai";
import { zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const model = process.env.MODEL;
const stream = process.argv.includes("--stream");
const text = "Ada Lovelace is 36 years old. She works as a mathematician.";

const Person = z.object({
  name: z.string(),
  age: z.number().int().min(0).max(150),
  job: z.enum(["engineer", "mathematician", "other"]),
});

const client = new OpenAI();

async function withResponses() {
  const request = { model, input: text, text: { format: zodTextFormat(Person, "person") } };
  const response = stream
    ? await client.responses.stream(request).finalResponse()
    : await client.responses.parse(request);
  // A reply that the token limit shortened still parses, so look at the status.
  if (response.status !== "completed") throw new Error("The token limit shortened the reply.");
  return response.output_parsed;
}

async function withChatCompletions() {
  const request = {
    model,
    messages: [{ role: "user", content: text }],
    response_format: zodResponseFormat(Person, "person"),
  };
  // Both throw LengthFinishReasonError if the token limit shortened the reply.
  const completion = stream
    ? await client.chat.completions.stream(request).finalChatCompletion()
    : await client.chat.completions.parse(request);
  return completion.choices[0].message.parsed;
}

console.log(JSON.stringify(await withResponses()));
console.log(JSON.stringify(await withChatCompletions()));

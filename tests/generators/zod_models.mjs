// Zod models whose schemas say all that they check. Run by tests/engine/generators.rs.
import { json } from "node:stream/consumers";
import * as z from "zod";

const Event = z.discriminatedUnion("type", [
  z.object({ at: z.iso.datetime(), type: z.literal("login"), from: z.union([z.ipv4(), z.ipv6()]) }),
  z.object({ at: z.iso.date(), type: z.literal("refund"), amount: z.number().gt(0).lte(500) }),
  z.strictObject({ type: z.enum(["ping", "pong"]), count: z.int().min(0).multipleOf(5).optional() }),
]);

const User = z.object({
  id: z.uuid(),
  email: z.email(),
  handle: z.string().regex(/^(?!.*--)[a-z-]+$/).min(3).max(10),
  balance: z.string().regex(/^-?\d+(\.\d{1,2})?$/),
  nickname: z.string().startsWith("@").endsWith("!").nullable(),
  events: z.array(Event).max(3).optional(),
});

const Menu = z.looseObject({
  position: z.tuple([z.int(), z.number()]),
  labels: z.record(z.enum(["en", "fr"]), z.string()),
  flags: z.record(z.string().regex(/^[a-z]+$/), z.union([z.boolean(), z.null()])).optional(),
  get entries() {
    return z.array(Menu).optional();
  },
});

const formats = ["base64", "base64url", "cidrv4", "cuid", "cuid2", "e164", "ksuid", "nanoid", "ulid", "xid"];
const Formats = z.object(Object.fromEntries(formats.map((name) => [name, z[name]()])));

const models = { Event, User, Menu, Formats };

if (process.argv[2] === "schemas") {
  const schemaText = ([name, model]) => [name, JSON.stringify(z.toJSONSchema(model))];
  console.log(JSON.stringify(Object.fromEntries(Object.entries(models).map(schemaText))));
} else {
  for (const [name, texts] of Object.entries(await json(process.stdin))) {
    for (const text of texts) {
      const { error } = models[name].safeParse(JSON.parse(text));
      if (error) console.log(JSON.stringify([text, error.issues]));
    }
  }
}

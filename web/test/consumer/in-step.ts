// /sparkcast.d.ts is served alone, so it spells out the commands. This compiles while they match /openapi.json.

import type { Answer, Command, Events, Problem, Schedule, Schemas } from "sparkcast";
import type { operations } from "./node_modules/sparkcast/dist/openapi.js";

type Served = operations["sendCommands"]["requestBody"]["content"]["application/json"]["commands"][number];

type Keys<Union> = Union extends unknown ? keyof Union & string : never;
/** Each key of each command, as in "spawn.position". */
type Names<Union> = Union extends { type: infer Type extends string } ? `${Type}.${Keys<Union>}` : never;
type Of<Union, Type, Key extends string> = NonNullable<Extract<Union, { type: Type }>[Key & keyof Extract<Union, { type: Type }>]>;
type Differences<A, B> = Exclude<A, B> | Exclude<B, A>;
/** The compiler's error names what differs. */
type None<Difference extends never> = Difference;

export type Checks = [
  None<Differences<Names<Command & { scene: string }>, Names<Served>>>,
  None<Differences<keyof Schedule, keyof Of<Served, "spawn", "schedule">>>,
  None<Differences<Of<Command, "solid", "shape">, Of<Served, "solid", "shape">>>,
  None<Differences<Of<Command, "force", "kind">, Of<Served, "force", "kind">>>,
  None<Differences<keyof Problem, keyof Schemas["Problem"]>>,
  None<Differences<keyof Answer | "problem", keyof Schemas["Answer"] | "predicted">>,
  None<Differences<keyof Events["particle"] | "scene" | "labels", keyof Schemas["CollidedEvent"]>>,
];

// The values' types too, but for a definition, which may be any object.
declare const command: Exclude<Command, { type: "spawn" }> | (Extract<Command, { type: "spawn" }> & { effect: string });
({ ...command, scene: "hall" }) satisfies Served;

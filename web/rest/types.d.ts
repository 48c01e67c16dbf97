// `npm pack` generates dist/openapi.d.ts from the server's /openapi.json.
import type { components, paths } from "../dist/openapi.js";
import type { Answer, Command, Problem, SpawnFields } from "../sparkcast.js";

/** A client of the REST API. `url` is the server's, such as `http://127.0.0.1:7878`. It connects only when it is used. */
export function createClient(url: string | URL, options?: ClientOptions): Client;

export interface ClientOptions {
  /** A function is asked before each request and each reconnection, so it can give a renewed token. */
  token?: string | (() => string | Promise<string>);
}

/** A refusal, or a link that failed, rejects with a `CommandError`. */
export interface Client {
  get: Call<"get">;
  put: Call<"put">;
  post: Call<"post">;
  patch: Call<"patch">;
  delete: Call<"delete">;
  /** Starts an effect. With an `id` it replaces that emitter, unless that is the same. */
  spawn(scene: string, effect: string | object, fields?: SpawnFields): Promise<Schemas["Emitter"]>;
  /** Sends commands in one request, and gives an answer for each. One that is refused does not reject. */
  send(commands: readonly BulkCommand[], options?: BulkOptions): Promise<BulkAnswer[]>;
  /** Follows events. Once it has resolved, each later event comes, or `missed` does. */
  events<Type extends EventType = EventType>(options?: EventOptions<Type>): Promise<EventStream<Type>>;
}

export type BulkCommand = Command & { scene: string };

export interface BulkOptions {
  /** A scene's commands apply together or not at all. */
  atomic?: boolean;
  /** With the same key, a retry repeats no command that was accepted. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export type BulkAnswer = (Omit<Answer, "predicted"> & { problem?: undefined }) | { status: number; problem: Problem };

/** The API's answers by name, such as `Schemas["Emitter"]`. */
export type Schemas = components["schemas"];

export type EventType = Schemas["Event"]["type"];

/** No filter leaves `missed` out. */
export type ServerEvent<Type extends EventType = EventType> = Schemas["Event"] & { readonly type: Type | "missed" };

export interface EventOptions<Type extends EventType = EventType> {
  /** Names, and prefixes that end in `*`. By default, all that the token covers. */
  scenes?: readonly string[];
  /** By default, all. */
  types?: readonly Type[];
  /** The `lastEventId` of an earlier stream of the same scenes. */
  after?: string;
  /** Closes the stream. */
  signal?: AbortSignal;
}

/** It reconnects and resumes until it is closed or refused. Leaving the loop closes it. */
export interface EventStream<Type extends EventType = EventType> extends AsyncIterable<ServerEvent<Type>> {
  /** How far the loop has read. */
  readonly lastEventId: string;
  close(): void;
}

type Method = "get" | "put" | "post" | "patch" | "delete";

type Route<M extends Method> = {
  [Path in keyof paths & string]: undefined extends paths[Path][M] ? never : Path;
}[keyof paths & string];

/** In a checkout that has not been packed, the routes are unknown, and any call compiles. */
type Call<M extends Method> = string extends keyof paths ? (route: string, request?: object) => Promise<any> : ExactCall<M>;

/** Only the route is inferred. Were the request inferred too, it could have keys that the route lacks. */
type ExactCall<M extends Method> = <Path extends Route<M>>(
  route: Path,
  ...request: OptionalIfEmpty<RouteRequest<paths[Path][M]>>
) => Promise<RouteAnswer<paths[Path][M]>>;

type OptionalIfEmpty<Request> = {} extends Request ? [request?: Request] : [request: Request];

type RouteRequest<Operation> = Operation extends { parameters: infer Parameters }
  ? Parameters & RouteBody<Operation> & { signal?: AbortSignal }
  : never;

type RouteBody<Operation> = Operation extends { requestBody: { content: infer Content } }
  ? { body: BodyOf<Content> }
  : Operation extends { requestBody?: undefined }
    ? { body?: never }
    : Operation extends { requestBody?: { content: infer Content } }
      ? { body?: BodyOf<Content> }
      : never;

type BodyOf<Content> = {
  [Media in keyof Content]: Media extends "application/json"
    ? Content[Media]
    : Media extends "multipart/form-data"
      ? FormData
      : Uint8Array | Blob;
}[keyof Content];

type RouteAnswer<Operation> = Operation extends { responses: infer Responses }
  ? ContentOf<Responses[keyof Responses & (200 | 201)]> | (204 extends keyof Responses ? undefined : never)
  : never;

type ContentOf<Response> = Response extends { content: { "application/json": infer Json } } ? Json : Uint8Array;

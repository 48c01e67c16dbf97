/**
 * Follows a scene and draws it. `url` is the scene's page, `http://host:7878/view/NAME`, and may end in `?token=`.
 * It returns at once, and reconnects for ever. A wrong address or option throws.
 */
export function connect(url: string | URL, options?: Options): Sparkcast;

export interface Options {
  /** Where to draw. Give it a size in CSS. By default, a click-through layer over the whole window. */
  canvas?: HTMLCanvasElement;
  /** Leaves out the scene's background. By default, only if there is no `canvas`. */
  transparent?: boolean;
  token?: string;
  /** What the scene's list of viewers calls this one. */
  name?: string;
  /** By default WebGPU, or WebGL2 where that is missing. */
  backend?: Backend;
  /** In place of the scene's. */
  camera?: Camera | null;
  /** With `false`, nothing is drawn until the host calls `render`. */
  loop?: boolean;
  /** By default, whether the user prefers reduced motion, unless the host owns the loop. */
  paused?: boolean;
  /** Never shows a subset to keep up its frame rate. By default, only with a `tile` or without a `loop`. */
  allParticles?: boolean;
  /** Draws one screen of a wall. */
  tile?: Tile;
  /** Shows the scene this many seconds early, for a screen that lags, or late if negative. Up to 1. */
  offset?: number;
}

/** A scene in a page. Positions are in the API's axes. */
export interface Sparkcast {
  /** Resolves when it has the scene, its clock and a GPU. Rejects if there is no GPU, or after `destroy`. */
  readonly ready: Promise<void>;
  readonly status: Status;
  /** What is wrong with its GPU's back end, or with one that it has passed over. */
  readonly deviceProblem: string | undefined;
  /** Stills the picture, or hides it if it is transparent. The scene goes on. */
  paused: boolean;

  /** Starts an effect. `fields` are those of a new emitter. Only an admin may give a definition. */
  spawn(effect: string | object, fields?: SpawnFields & Tie & Prediction): Promise<Answer>;
  /** Glides an emitter to a position, or to other fields of its setup, over the time since its last move. */
  move(id: string, to: Vector | MoveFields): Promise<Answer>;
  /** Stops an emitter. Its particles live out. */
  stop(id: string): Promise<Answer>;
  /** Places a solid, or replaces the one with this id. */
  putSolid(id: string, fields: SolidFields & Tie): Promise<Answer>;
  /** Glides a solid, as `move` does an emitter. */
  moveSolid(id: string, to: Vector | (Placing & Glide)): Promise<Answer>;
  removeSolid(id: string): Promise<Answer>;
  /** Places a force. Without an `id`, the answer has a new one. */
  putForce(fields: ForceFields & Tie): Promise<Answer>;
  /** Sends any command. Like those above, it rejects with a `CommandError`. */
  send(command: SocketCommand): Promise<Answer>;
  /**
   * Gets ready for these effects as they are now, so that none stutters when it first fires. Resolves when they and the
   * scene's own `preload` are ready. Rejects with a `CommandError` if one is unknown, or the token may not start it.
   */
  preload(effects?: readonly (string | { effect: string; params?: Params; schedule?: Schedule })[]): Promise<void>;
  /** Goes on with a new token, without a break if the old one has not yet expired. */
  renew(token: string): void;

  /** Listens, and gives a function that stops listening. */
  on<Type extends keyof Events>(type: Type, listener: (event: Events[Type]) => void): () => void;

  /** `null` goes back to the scene's camera, or to framing what is there. */
  setCamera(camera: Camera | null): void;
  /** Shades the layers that are `lit` on this screen. What it leaves out is the scene's, and with `null` all is. */
  setLight(light: Light | null): void;
  /** Places the emitters that name this anchor. An element's centre is followed. `null` forgets it. */
  setAnchor(name: string, anchor: Anchor | Element | null): void;
  /** The point under a pointer's `clientX` and `clientY`, in the plane that the camera looks at. */
  toWorld(clientX: number, clientY: number): [number, number, number];
  /** The `clientX` and `clientY` of a point, or `null` if it is behind the camera. */
  toScreen(position: Vector): [number, number] | null;

  /** Draws the present, for a host that gave `loop: false`. */
  render(): void;
  /** Waits until a tick is settled, and counts its particles on the GPU. It may be up to 10 s back. */
  checksumAt(tick: number): Promise<Checksum>;
  /** Closes the connection and frees the GPU. */
  destroy(): void;
}

/** What a bulk request, a show and a trigger take. */
export type Command =
  | ({ type: "spawn"; effect: string | object } & SpawnFields)
  | ({ type: "move"; id: string } & MoveFields)
  | ({ type: "update"; id: string } & UpdateFields)
  | { type: "burst"; id: string; count: number; position?: Vector; layer?: string }
  | { type: "pause"; id: string }
  | { type: "resume"; id: string }
  | ({ type: "renew"; lease?: number } & Selector)
  | ({ type: "stop"; particles?: "clear" } & Selector)
  | ({ type: "solid"; id?: string } & SolidFields)
  | ({ type: "move_solid"; id: string } & Placing & Glide)
  | ({ type: "update_solid"; id: string } & Changes<Shape & Prop> & Glide)
  | ({ type: "remove_solid" } & Selector)
  | ({ type: "force" } & ForceFields)
  | ({ type: "move_force"; id: string } & Placing & Glide)
  | ({ type: "update_force"; id: string } & Changes<Force & Prop> & Glide)
  | ({ type: "remove_force" } & Selector)
  | { type: "wind"; wind?: Vector; gusts?: number }
  | ({ type: "run"; show: string; id?: string; params?: Params; repeat?: string; zone?: string } & Start)
  | { type: "cancel"; id: string; particles?: "clear"; schedule?: "keep" }
  | { type: "skip"; id?: string }
  | { type: "clear_queue" };

/** A connection can also tie what it makes, and predict a spawn. */
export type SocketCommand =
  | Command
  | (Extract<Command, { type: "spawn" }> & Tie & Prediction)
  | (Extract<Command, { type: "solid" | "force" }> & Tie);

export interface Tie {
  /** It ends when this connection closes. */
  tied?: boolean;
}

export interface Prediction {
  /** Shows a preloaded one-shot effect on the next frame, without waiting for the server. */
  predict?: boolean;
}

export interface Glide {
  /** The seconds over which it changes. */
  glide?: number;
}

/** One by its id, or all that have some labels. */
export type Selector = { id: string; labels?: never } | { labels: Labels; id?: never };

export type Labels = Readonly<Record<string, string>>;

/** What is left out stays, and `null` goes back to the default. */
export type Changes<Fields> = { [Key in keyof Fields]?: (Key extends "labels" ? LabelChanges : Fields[Key]) | null };

/** `null` removes a label. */
export type LabelChanges = Readonly<Record<string, string | null>>;

/** A number, or `[low, high]` for a draw between the two. */
export type NumberOrRange = number | readonly [number, number];

/** Values of an effect's parameters. `null` goes back to the default. */
export type Params = Readonly<Record<string, number | string | readonly number[] | null>>;

/** Merged into the effect's own. All but `cycles` are seconds. */
export type Schedule = Changes<{
  delay: NumberOrRange;
  active: NumberOrRange;
  sleep: NumberOrRange;
  lifetime: NumberOrRange;
  /** It expires after so many windows, so 1 fires it once. */
  cycles: NumberOrRange;
  prewarm: number;
}>;

export interface Placing {
  position?: Vector;
  /** Degrees about z, or a quaternion. */
  rotation?: number | Vector;
}

/** What can glide while an emitter runs. */
export interface Setup extends Placing {
  target?: Vector;
  /** Multiplies all of the effect's lengths. */
  scale?: number;
  /** Multiplies the number of scheduled births. */
  intensity?: number;
  /** A CSS colour that multiplies that of its particles. */
  tint?: string;
  params?: Params;
}

/** Of an emitter or a run. */
export interface Start {
  seed?: number;
  /** Seconds. */
  start_in?: number;
  /** An RFC 3339 time. */
  start_at?: string;
  /** Only admins, and tokens with one of these groups, get anything of it. */
  audience?: readonly string[];
}

export interface SpawnFields extends Setup, Start {
  /** Replaces the emitter with this id, unless that is the same. */
  id?: string;
  schedule?: Schedule;
  /** The distance from a camera at which it has faded out. */
  visible_within?: number;
  labels?: Labels;
  /** It stops after so many seconds without a renewal. */
  lease?: number;
  /** For an admin: the player who may change it. */
  owner?: string;
  /** Any player may move and turn it. */
  shared?: boolean;
  /** It is drawn relative to the place that each viewer gives this name. */
  anchor?: string;
}

export type MoveFields = Changes<Setup> & Glide;

export type UpdateFields = MoveFields & Changes<Pick<SpawnFields, "visible_within" | "labels" | "shared">>;

/** What solids and forces have in common. */
export interface Prop extends Placing {
  /** The name by which layers can choose it. */
  group?: string;
  labels?: Labels;
  /** It goes after so many seconds without a renewal. */
  lease?: number;
}

export type Shape =
  | { shape: "plane"; normal?: Vector }
  | { shape: "sphere"; radius: number }
  | { shape: "box"; size: Vector }
  | { shape: "capsule"; radius: number; height: number }
  | { shape: "polygon"; points: readonly Vector[] }
  | { shape: "heightmap"; texture: string; size: Vector }
  | { shape: "mesh"; mesh: string; scale?: number };

/** It reaches as far as its `radius`. */
export type Force = { radius: number; falloff?: "linear" | "none" } & (
  | { kind: "attractor"; acceleration: number }
  | { kind: "vortex"; acceleration: number; axis?: Vector }
  | { kind: "blast"; speed: number; duration?: number }
);

export type SolidFields = Shape & Prop & { owner?: string };

export type ForceFields = Force & Prop & { id?: string; owner?: string };

export type Backend = "webgpu" | "webgl2";

/** `[x, y]` or `[x, y, z]`. */
export type Vector = readonly number[];

/** A scene's camera, or a host's own column-major matrices, as three.js has them. */
export type Camera =
  | "pixels"
  | { center?: Vector; height: number; width?: number; fit?: "height" | "width" | "contain" | "cover" }
  | { position: Vector; look_at?: Vector; fov?: number }
  | { view: ArrayLike<number>; projection: ArrayLike<number> };

/** A colour is a CSS colour, or red, green and blue as linear light, which may be brighter than 1. */
export interface Light {
  /** The way that the sun shines. */
  direction?: Vector;
  /** What a white surface that faces the sun gets from it. */
  color?: string | readonly number[];
  /** What every surface gets. */
  ambient?: string | readonly number[];
}

export interface Anchor {
  position: Vector;
  /** Degrees about z, or a quaternion. */
  rotation?: number | Vector;
  scale?: number;
  /** Jumps there, leaving no trail. */
  teleport?: boolean;
}

/** Columns and rows count from 0 at the top left. */
export interface Tile {
  columns: number;
  rows: number;
  column: number;
  row: number;
  /** The pixels hidden between two screens, across and down. */
  bezel?: readonly [number, number];
}

export interface Status {
  /** While `lost` or `refused` it keeps trying. `failed` means that it cannot draw, and `closed` follows `destroy`. */
  state: "connecting" | "live" | "lost" | "refused" | "failed" | "closed";
  /** What went wrong. */
  reason?: string;
  /** It is `refused` because the server has another version of the simulation. Load that server's module. */
  outdated?: true;
}

export interface Events {
  status: Status;
  /** It has joined, or joined again: spawn tied emitters now. */
  connected: undefined;
  /** It is about to draw this tick: set anchors and the camera now. */
  frame: { tick: number };
  /** A death or a collision, when its moment is shown. */
  particle: {
    type: "died" | "collided";
    tick: number;
    emitter: string;
    layer: string;
    /** No other particle of the scene has it. */
    id: string;
    /** A hash, which two may share. */
    particle: number;
    position: [number, number, number];
    /** A collision has these three. The id of the scene's solid, or `null` for one of the effect's own. */
    solid?: string | null;
    /** Out of the surface, with a length of 1. */
    normal?: [number, number, number];
    /** The particle's as it came in, a second. */
    velocity?: [number, number, number];
  };
  /** The link was down for so long that some of those may be missing. */
  missed: undefined;
  /** Its particles were compared with the server's. After a failure it joins anew, unless that has twice not helped. */
  audit: { tick: number; passed: boolean };
  /** So many of the effects that the scene and the host preload are ready. */
  preload: { ready: number; total: number };
}

export interface Answer {
  status: number;
  /** When it takes effect. */
  tick: number;
  /** That of the emitter, the solid, the force or the run. */
  id?: string;
  /** How many it was about, if labels chose them. */
  count?: number;
  /** For a spawn with `predict`: whether it was shown early. If not, the console says why. */
  predicted?: boolean;
}

export interface CommandError extends Error {
  /** The HTTP status of a refusal, or 0 if the link failed and the command may have been applied. */
  status: number;
  problem?: Problem;
}

export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  /** The place in the request, or empty. */
  pointer: string;
  /** The limit that refused it. */
  limit?: string | null;
}

export interface Checksum {
  tick: number;
  particles: number;
  /** 16 hex digits. */
  checksum: string;
  /** The GPU and the back end, for people to read. */
  adapter: string;
}

/**
 * `<spark-cast src="http://host:7878/view/NAME">`: a click-through layer over the page. Its other attributes are the
 * options `token`, `name`, `backend` and `camera`, which is `pixels` or JSON, and `preload`, which is names with
 * spaces between them.
 */
export interface SparkcastElement extends HTMLElement {
  /** Its connection, while it is in a document and has a `src`. */
  readonly sparkcast: Sparkcast | undefined;
}

declare global {
  // These add nothing in a browser, and let a project for Node compile without the DOM's types.
  interface Element {}
  interface HTMLElement {}
  interface HTMLCanvasElement {}

  interface HTMLElementTagNameMap {
    "spark-cast": SparkcastElement;
  }
}

import type { Anchor, Options, Sparkcast } from "./sparkcast.js";

/** Connects to a scene, such as `https://fx.example.com/view/arena`, that is to be drawn in this context. */
export function connectWebGl2(gl: WebGL2RenderingContext, url: string | URL, options?: HostOptions): HostedScene;

export type HostOptions = Pick<Options, "token" | "name" | "paused" | "allParticles" | "offset">;

/** The usual client. The host has the camera and the loop. */
export type HostedCast = Omit<Sparkcast, "setCamera" | "render">;

/** That client, with anchors that can follow an engine's own objects. */
export interface FollowingCast<T> extends Omit<HostedCast, "setAnchor"> {
  /** An object is followed on every frame. `teleport` says that it has jumped, so that no trail joins the two places. */
  setAnchor(name: string, anchor: T | Anchor | Element | null, options?: { teleport?: boolean }): void;
}

export interface HostedScene {
  readonly cast: HostedCast;
  /** Draws into the framebuffer and the viewport that are bound, and leaves the context's state as it was. */
  draw(picture: Picture): void;
  /** Closes the connection and frees what it has on the GPU. */
  dispose(): void;
}

export interface Picture {
  /** From the scene's axes to the eye's, column-major. */
  view: ArrayLike<number>;
  /** From those to clip space, column-major. */
  projection: ArrayLike<number>;
  /** Which depths are nearer. Default: `less`. With `greater` the projection gives depths from 1 to 0. */
  depth?: "less" | "greater" | "none";
  /** What the shaders write. Default: `srgb`, which a canvas wants. */
  output?: "srgb" | "linear";
  fog?: Fog | null;
  /** From 0 to 1. Default: 1. */
  opacity?: number;
}

/** Its colour is linear red, green and blue. */
export type Fog = { color: readonly number[] } & ({ near: number; far: number } | { density: number });

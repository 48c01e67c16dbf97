import { RenderContainer, type Container, type Renderer } from "pixi.js";
import type { FollowingCast, HostOptions } from "./webgl2.js";

/** A scene, drawn in its turn among Pixi's sprites. `destroy()` also closes the connection. */
export class SparkcastContainer extends RenderContainer {
  /** Connects to a scene, such as `https://fx.example.com/view/arena`. It should have `y_down`. */
  constructor(url: string | URL, options?: HostOptions);
  readonly cast: FollowingCast<Container>;
  /** The first render does this. Do it sooner, and `cast.preload` also compiles shaders before that. */
  attachRenderer(renderer: Renderer): void;
}

import { Mesh, type BufferGeometry, type Material, type Object3D, type WebGLRenderer } from "three";
import type { FollowingCast, HostOptions } from "./webgl2.js";

/** A scene, drawn among the objects of three.js. Its material's `opacity`, `depthTest` and `toneMapped` apply. */
export class SparkcastObject extends Mesh<BufferGeometry, Material> {
  /** Connects to a scene, such as `https://fx.example.com/view/arena`. */
  constructor(url: string | URL, options?: HostOptions);
  readonly cast: FollowingCast<Object3D>;
  /** The first render does this. Do it sooner, and `cast.preload` also compiles shaders before that. */
  attachRenderer(renderer: WebGLRenderer): void;
  /** Closes the connection, frees what it has on the GPU, and leaves its parent. */
  dispose(): void;
}

// A user's project, in a temporary folder.

import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const WEB = fileURLToPath(new URL("../..", import.meta.url));
/** For `compile`. */
export const NODE_TYPES = ["--types", "node", "--typeRoots", join(WEB, "node_modules/@types")];

/** Runs a program, and gives what it prints. A failure's error has that too, since compilers complain there. */
export async function run(cwd, program, ...args) {
  try {
    return (await promisify(execFile)(program, args, { cwd })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** An empty project, which goes when the test ends. */
export async function makeProject(context) {
  const project = await mkdtemp(join(tmpdir(), "sparkcast-"));
  context.after(() => rm(project, { recursive: true }));
  await writeFile(join(project, "package.json"), '{"type": "module"}');
  return project;
}

/** Runs `tsc --strict`. `flags` has spaces between them. */
export function compile(project, flags, ...more) {
  const args = `--strict --skipDefaultLibCheck --module nodenext --target es2022 ${flags}`.split(" ");
  return run(project, process.execPath, join(WEB, "node_modules/typescript/bin/tsc"), ...args, ...more);
}

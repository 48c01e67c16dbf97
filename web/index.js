// The npm package, for bundlers and Node alike. `npm pack` fills dist/.

export { connect } from "./dist/sparkcast.js";
export { createClient } from "./rest/client.js";

// The peer for fan-out: Bun's pub/sub, sending the bytes that the harness got from Sparkcast.

const TOPIC = "scene";
let snapshot = "";

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  routes: {
    "/snapshot": async (request) => {
      snapshot = await request.text();
      return Response.json({});
    },
    "/frames": async (request, self) => {
      self.publish(TOPIC, await request.text());
      return Response.json({});
    },
  },
  fetch: (request, self) => (self.upgrade(request) ? undefined : new Response(null, { status: 404 })),
  websocket: {
    open(socket) {
      socket.subscribe(TOPIC);
      socket.send(snapshot);
    },
    message(socket, text) {
      /** @type {{ sent: number }} */
      const { sent } = JSON.parse(text.toString());
      const time = Date.now() * 1000;
      socket.send(JSON.stringify({ type: "clock", sent, time, settled: Math.floor(time * 6e-5) }));
    },
  },
});

console.log(`listening on http://127.0.0.1:${server.port}`);

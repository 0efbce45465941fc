// One connection to /watch. One frame is in flight at a time, so a slow network builds no queue.

import { frameOf } from "../camera.js";
import { pause } from "../tasks.js";

export const FRAME_WIDTH = 960;
const FRAME_MS = { somebody: 100, nobody: 250 };
const PATIENCE_MS = 15_000;

/** Yields the service's messages for as long as the camera runs. Throws if the connection fails. */
export async function* watch(video, secret) {
  const address = new URL(`watch${location.search}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.searchParams.set("prompts", "true");
  // A subprotocol cannot hold the brackets that encodeURIComponent leaves.
  const key = encodeURIComponent(secret).replaceAll("(", "%28").replaceAll(")", "%29");
  const socket = new WebSocket(address, ["mien", `key.${key}`]);
  const events = eventsOf(socket);
  try {
    await next(events);
    while (video.srcObject.active) {
      const sent = performance.now();
      socket.send(await frameOf(video, FRAME_WIDTH));
      let message;
      do {
        message = JSON.parse((await next(events)).data);
        yield message;
      } while (message.type !== "frame");
      const interval = message.faces.length ? FRAME_MS.somebody : FRAME_MS.nobody;
      await pause(sent + interval - performance.now());
    }
  } finally {
    socket.close();
  }
}

function eventsOf(socket) {
  const start = (queue) => {
    socket.onopen = socket.onmessage = socket.onclose = (event) => queue.enqueue(event);
  };
  return new ReadableStream({ start }).getReader();
}

/** A network that has gone closes nothing, so silence counts as a failure too. */
async function next(events) {
  let timer;
  const silence = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS)));
  const event = await Promise.race([events.read().then(({ value }) => value), silence]);
  clearTimeout(timer);
  if (!event || event.type === "close") throw new Error("The connection was lost.");
  return event;
}

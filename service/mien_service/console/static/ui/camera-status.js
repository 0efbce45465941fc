import { call } from "../api.js";
import { h } from "../dom.js";
import { dayAndTime } from "../format.js";
import { agreed } from "./dialogs.js";
import { badge, muted, rowButton } from "./widgets.js";

const CAUSES = {
  no_picture: "No picture comes from it.",
  frozen: "Its picture is frozen.",
  black: "Its picture is black.",
  no_watcher: "Nothing is watching it.",
  unsteady: "Pictures come again, but not yet steadily.",
};

/** The state of a door's camera, for a cell of a table. */
export function cameraStatus({ id, name, camera, camera_since: since, camera_fault: fault }) {
  if (!camera) return muted("None");
  if (camera === "online") return badge("Online", "good");
  async function forget() {
    const consequence = "Do this if it was taken away. It is listed again when a picture comes.";
    if (await agreed(`Forget the camera of ${name}?`, consequence, "Forget"))
      await call("DELETE", `doors/${id}/camera`);
  }
  return h("div", {}, [
    badge("Offline", "bad"),
    muted(`${CAUSES[fault]} Since: ${dayAndTime(since)}`),
    rowButton("Forget", `the camera of ${name}`, forget),
  ]);
}

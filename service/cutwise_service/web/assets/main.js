// `?session=ID` is a session, and the bare address is the start screen.

import { showError, watchErrors } from "./page/errors.js";

watchErrors();
const id = new URLSearchParams(location.search).get("session");
try {
  if (id) await (await import("./session/screen.js")).openSession(id);
  else await (await import("./start/screen.js")).openStart();
} catch (error) {
  showError(error);
}

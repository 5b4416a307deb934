import { timelineCard } from "../charts/lanes.js";

export async function timeline(app) {
  return timelineCard(app, {}, await app.get("findings"), 560);
}

import { isJsonObject, type JsonObject, RsaError } from "@rsa/schemas";
import type { SceneRequest } from "./protocol.ts";

const isText = (value: unknown): boolean => typeof value === "string";

function isPlay(play: unknown): boolean {
  if (!isJsonObject(play)) return false;
  if ("outcome" in play) return isText(play.outcome);
  if ("interrupt" in play) return play.interrupt === "bypass" || play.interrupt === "preempt";
  return isText(play.signal) && isText(play.payload) && isText(play.choice ?? "");
}

const isScenario = (source: unknown): boolean =>
  isJsonObject(source) && isText(source.input) && Array.isArray(source.plays) && source.plays.every(isPlay);

export const badRequest = (): RsaError =>
  new RsaError("bad-request", "This is no request of the simulator's page. Load the page again.");

export function sceneRequestOf(body: JsonObject): SceneRequest {
  const { source, at = 1, scope = "whole" } = body;
  const isPlaced = Number.isInteger(at) && (at as number) > 0 && (scope === "whole" || scope === "nearby");
  if (!isPlaced || !(isText(source) || isScenario(source))) throw badRequest();
  return body as unknown as SceneRequest;
}

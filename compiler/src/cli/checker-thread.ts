// The program of the thread that `SharedChecker` starts.
import { parentPort } from "node:worker_threads";
import { checkModel } from "../3-check/check.ts";
import { type Answer, claim, type Offer } from "./shared-checker.ts";

parentPort?.on("message", (offer: Offer | "end") => {
  if (offer === "end") return parentPort?.close();
  if (!claim(offer)) return;
  const result = checkModel(offer.model);
  const answer: Answer = { id: offer.id, result: offer.witnesses ? result : { ...result, witnesses: [] } };
  parentPort?.postMessage(answer);
});

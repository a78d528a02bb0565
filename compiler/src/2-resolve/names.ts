import type { Pointer } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import { type NameKind, nameFault } from "../machine/model/names.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";

export function checkName(document: Document, kind: NameKind, name: string | undefined, at: Pointer, on?: "key"): void {
  if (name === undefined) return;
  const reason = nameFault(kind, name);
  if (reason === undefined) return;
  const message = `${quote(name)} cannot name a ${kind}: ${reason}.`;
  document.complain({ code: "invalid-value", message, help: `Rename the ${kind}.`, at, on });
}

export function checkContextKeys(document: Document, map: object | undefined, at: Pointer): void {
  for (const key of Object.keys(map ?? {})) checkName(document, "context key", key, childOf(at, key), "key");
}

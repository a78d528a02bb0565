import type { BinaryOperator, UnaryOperator } from "@rsa/schemas";
import { has } from "./runtime/access.ts";
import { made, operand, PRICE, spend } from "./runtime/budget.ts";
import type { Loose } from "./runtime/loose.ts";

export const UNARY: Record<UnaryOperator, (value: Loose) => unknown> = {
  "!": (value) => !value,
  "-": (value) => -operand(value),
  "+": (value) => +operand(value),
  "~": (value) => ~operand(value),
  typeof: (value) => typeof value,
};

function same(left: Loose, right: Loose): boolean {
  if (typeof left === "string" && typeof right === "string" && left.length === right.length) {
    spend((left.length * PRICE.scannedChar) / 16);
  }
  return left === right;
}

function alike(left: Loose, right: Loose): boolean {
  if (typeof left === typeof right) return same(left, right);
  // biome-ignore lint/suspicious/noDoubleEquals: this is the guard's own loose comparison
  return left == null || right == null ? left == right : operand(left) == operand(right);
}

export const BINARY: Record<BinaryOperator, (left: Loose, right: Loose) => unknown> = {
  "===": same,
  "!==": (left, right) => !same(left, right),
  "==": alike,
  "!=": (left, right) => !alike(left, right),
  "<": (left, right) => operand(left) < operand(right),
  "<=": (left, right) => operand(left) <= operand(right),
  ">": (left, right) => operand(left) > operand(right),
  ">=": (left, right) => operand(left) >= operand(right),
  "+": (left, right) => made(operand(left) + operand(right)),
  "-": (left, right) => operand(left) - operand(right),
  "*": (left, right) => operand(left) * operand(right),
  "/": (left, right) => operand(left) / operand(right),
  "%": (left, right) => operand(left) % operand(right),
  "**": (left, right) => operand(left) ** operand(right),
  "&": (left, right) => operand(left) & operand(right),
  "|": (left, right) => operand(left) | operand(right),
  "^": (left, right) => operand(left) ^ operand(right),
  "<<": (left, right) => operand(left) << operand(right),
  ">>": (left, right) => operand(left) >> operand(right),
  ">>>": (left, right) => operand(left) >>> operand(right),
  in: (left, right) => has(operand(left), right),
};

import type { ValidateFunction } from "ajv";

// scripts/build-validator.mjs writes the code.
export const validateManifest: ValidateFunction;
export const validateRelease: ValidateFunction;
export const validateTests: ValidateFunction;
export const validateJsonSchema: ValidateFunction;

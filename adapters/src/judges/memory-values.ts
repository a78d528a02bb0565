import type { Json, SharedValues } from "@rsa/schemas";

/** Values that last as long as the process, for use without a ledger. */
export function memoryValues(): SharedValues {
  const values = new Map<string, Json>();
  return {
    readValue: async (key) => values.get(key),
    async updateValue(key, change) {
      const value = change(values.get(key));
      values.set(key, value);
      return value;
    },
  };
}

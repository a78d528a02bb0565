export const RECEIPTS_FOLDER = ".changes";

/** A receipt is JSON, under an ending that no formatter or linter takes for its own. */
export const RECEIPT_ENDING = ".receipt";

/** Other tools keep files in the same folder. */
export const isReceiptPath = (path: string): boolean =>
  path.startsWith(`${RECEIPTS_FOLDER}/`) && path.endsWith(RECEIPT_ENDING);

// Some servers, such as Ollama by default, drop the start of a prompt that is longer than their context window, and
// answer on the rest without a word. Only the number of tokens that they report shows it.

/** No window is smaller. A lower count is a placeholder, or leaves out what the server had cached. */
const SMALLEST_WINDOW = 500;
/** Servers keep a few tokens of the window for themselves. */
const RESERVED_TOKENS = 8;

/** Tokenizers cut text at about these places before they merge, so there are seldom fewer tokens than pieces. */
const PIECE = /\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+/gu;

/** Whether a server that counted `tokens` has read less than `prompt`. */
export function wasCut(prompt: string, tokens: number | undefined): boolean {
  if (tokens === undefined || tokens < SMALLEST_WINDOW) return false;
  const pieces = prompt.match(PIECE)?.length ?? 0;
  if (tokens < Math.min(0.8 * pieces, prompt.length / 5)) return true;
  // A prompt that lost only a little shows by filling a window to the brim.
  const window = 2 ** Math.round(Math.log2(tokens));
  return window >= 2048 && Math.abs(tokens - window) <= RESERVED_TOKENS && prompt.length > 2 * tokens;
}

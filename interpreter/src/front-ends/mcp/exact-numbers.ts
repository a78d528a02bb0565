// The SDK parses a message before we see it, and rounds an integer over 2^53 on the way. So the text is looked at first.
// A tool call with such an integer gains an argument that names it, on which the tool's schema refuses the call.
import { type Readable, Transform } from "node:stream";
import { roundedIntegers } from "../../workspace/payload.ts";

export const ROUNDED_ARGUMENT = "rsa/rounded";

function marked(line: Buffer): Buffer | string {
  const integers = roundedIntegers(line.toString());
  if (integers.length === 0) return line;
  try {
    const message = JSON.parse(line.toString());
    const args = JSON.stringify(message.params.arguments);
    message.params.arguments[ROUNDED_ARGUMENT] = integers.find((integer) =>
      args.includes(JSON.stringify(Number(integer))),
    );
    return `${JSON.stringify(message)}\n`;
  } catch {
    // It is no tool call, so it is the SDK's to answer.
    return line;
  }
}

/** Returns `input` with such calls marked. A line of over `mostBytes` is passed on as it is. */
export function markRoundedIntegers(input: Readable, mostBytes: number): Readable {
  let [pieces, bytes] = [[] as Buffer[], 0];
  const lines = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf("\n", start) + 1;
        const piece = chunk.subarray(start, end || undefined);
        pieces.push(piece);
        bytes += piece.length;
        start += piece.length;
        if (end === 0 && bytes <= mostBytes) break;
        this.push(bytes > mostBytes ? Buffer.concat(pieces) : marked(Buffer.concat(pieces)));
        [pieces, bytes] = [[], 0];
      }
      done();
    },
  });
  // The SDK pauses its input when it hangs up, so that the process can end.
  return input
    .on("error", (error) => lines.destroy(error))
    .pipe(lines)
    .once("pause", () => input.destroy());
}

// One line on a terminal that says what a slow command is doing. It appears after two seconds, and is erased at the end.

const QUIET_MS = 2000;
const REDRAW_MS = 250;
const ERASE_LINE = "\r\x1b[K";

interface Task {
  label: string;
  detail?: string;
}

/** The work in hand, the outermost first. */
const tasks: Task[] = [];
let isEnabled = false;
let startedAt = 0;
let drawnAt: number | undefined;
let timer: NodeJS.Timeout | undefined;

/** Only the commands call this, so the library never writes to its app's terminal. */
export function enableProgress(): void {
  isEnabled = true;
}

function draw(): void {
  const now = Date.now();
  const task = tasks.at(-1);
  if (!task || now - startedAt < QUIET_MS || now - (drawnAt ?? 0) < REDRAW_MS / 2) return;
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  const seconds = Math.floor((now - startedAt) / 1000);
  const line = `[${seconds} s] ${task.label}${task.detail ? `: ${task.detail}` : ""}`.replace(/\p{Cc}/gu, " ");
  // A line that wraps could not be erased.
  stderr.write(ERASE_LINE + line.slice(0, (stderr.columns || 80) - 1));
  drawnAt = now;
}

/** Says how far the innermost task has come. Work that never yields has to call this, or no line appears. */
export function reportProgress(detail: string): void {
  const task = tasks.at(-1);
  if (!task) return;
  task.detail = detail;
  draw();
}

/** Does `work` under a label such as "Running the tests". The work must print nothing itself. */
export async function withProgress<T>(label: string, work: () => T | Promise<T>): Promise<T> {
  if (!isEnabled) return work();
  const task: Task = { label };
  if (tasks.push(task) === 1) {
    startedAt = Date.now();
    timer = setInterval(draw, REDRAW_MS).unref();
  }
  try {
    return await work();
  } finally {
    tasks.splice(tasks.indexOf(task), 1);
    if (tasks.length === 0) {
      clearInterval(timer);
      if (drawnAt !== undefined) process.stderr.write(ERASE_LINE);
      drawnAt = undefined;
    }
  }
}

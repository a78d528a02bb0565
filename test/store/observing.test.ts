import { metrics, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    transitions:
      GO: { target: B, judgment: { type: predicate, criterion: payload.note !== "" } }
  B:
    runtime_action: { kind: expression, expression: "true", on_success: OK, on_failure: NO }
    transitions: { OK: C, NO: A }
  C:
    transitions: { END: DONE }
  DONE:`;

test("a listener gets each stored event in order until it stops, and harms nothing", async () => {
  const interpreter = workspaceWith(STATES, "context_keys: [note]").interpreter();
  interpreter.subscribe((event) => {
    Object.assign(event.payload.contextUpdates ?? {}, { note: "changed" });
    throw new Error("at once");
  });
  interpreter.subscribe(() => Promise.reject(new Error("later")));
  const [heard, stored] = [[], []];
  const stop = interpreter.subscribe((event) => {
    heard.push(event);
    stored.push(interpreter.runs("demo").then(([{ seq }]) => seq >= event.seq));
  });
  const run = await interpreter.start("demo");
  // Both are worked out on the same state, and one of them again.
  const replies = await Promise.all([0, 1].map(() => run.emit({ type: "GO", payload: { note: "kept" } })));
  expect(replies.map(({ view }) => view.context.note)).toEqual(["kept", "kept"]);
  expect(heard).toEqual(await run.events());
  expect(await Promise.all(stored)).not.toContain(false);
  stop();
  await run.emit({ type: "END" });
  expect(heard.length).toBeLessThan((await run.view()).seq);
});

test("watch follows another process, and ends with the run, a purge or its signal", async () => {
  const w = workspaceWith(STATES);
  const run = await w.start();
  const all = async (watching) => {
    const events = [];
    for await (const event of watching) events.push(event);
    return events;
  };
  const watched = all(run.watch({ intervalMs: 10 }));
  await w.rsa("emit", "GO");
  await w.rsa("emit", "END");
  expect(await watched).toEqual(await run.events());

  const idle = await w.start({ job: "idle" });
  expect(await all(idle.watch({ after: 1, signal: AbortSignal.timeout(20), intervalMs: 600_000 }))).toEqual([]);
  const untilPurged = all(idle.watch({ after: 1, intervalMs: 10 }));
  await w.interpreter().purge("demo", { job: "idle" });
  expect(await untilPurged).toEqual([]);
});

test("spans nest in the app's, and neither they nor the metrics hold what a caller sent", async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const reader = new (class extends MetricReader {})();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));

  const run = await workspaceWith(STATES, "context_keys: [note]").start({ job: "one", input: { note: "private" } });
  await trace.getTracer("app").startActiveSpan("request", async (span) => {
    await run.emit({ type: "GO", payload: { note: "private" } });
    span.end();
  });
  await run.emit({ type: "private" });
  await expect(run.emit({ type: "private*" })).rejects.toThrow("private");

  const spans = exporter.getFinishedSpans();
  const parentOf = ({ parentSpanContext }) =>
    spans.find((one) => one.spanContext().spanId === parentSpanContext?.spanId);
  const told = spans.map((span) => [
    span.name,
    parentOf(span)?.name,
    span.attributes["rsa.outcome"] ?? span.attributes["error.type"],
  ]);
  expect(told).toEqual([
    ["rsa.start", undefined, undefined],
    ["rsa.judge", "rsa.emit", "passed"],
    ["rsa.action", "rsa.emit", "success"],
    ["rsa.emit", "request", "moved"],
    ["request", undefined, undefined],
    ["rsa.emit", undefined, "stayed"],
    ["rsa.emit", undefined, "bad-signal"],
  ]);
  expect(spans[3].events.map(({ attributes }) => attributes["rsa.to"])).toEqual(["B", "C"]);

  const [duration, events] = (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
  expect(events.dataPoints.reduce((sum, { value }) => sum + value, 0)).toBe((await run.view()).seq);
  expect(duration.dataPoints.reduce((sum, { value }) => sum + value.count, 0)).toBe(6);
  const exported = [spans.map(({ attributes, events, status }) => [attributes, events, status]), duration, events];
  expect(JSON.stringify(exported)).not.toContain("private");
});

import type { JSX } from "preact";
import type { Scene } from "../protocol.ts";
import { jsonText } from "./parts.tsx";

function Values({ names, scene }: { names: string[]; scene: Scene }): JSX.Element {
  const { context, changed, hidden, variables } = scene;
  return (
    <dl class="context">
      {names.map((key) => (
        <div key={key} class={changed.includes(key) ? "changed" : undefined}>
          <dt title={variables.find(({ name }) => name === key)?.rule}>
            {key} {changed.includes(key) && <small>set now</small>}{" "}
            {hidden.includes(key) && <small>out of scope</small>}
          </dt>
          <dd>{jsonText(context[key] ?? null)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function AgentView(scene: Scene): JSX.Element {
  const { prompt, tools, context } = scene;
  const variables = scene.variables.map(({ name }) => name);
  const others = Object.keys(context).filter((key) => !variables.includes(key));
  const history = Object.entries(scene.history);
  return (
    <div class="body">
      {variables.length > 0 && (
        <>
          <h3>Variables</h3>
          <Values names={variables} scene={scene} />
        </>
      )}
      {history.length > 0 && (
        <>
          <h3>History</h3>
          <dl class="context">
            {history.map(([state, leaf]) => (
              <div key={state}>
                <dt>{state}</dt>
                <dd>was left in {leaf}</dd>
              </div>
            ))}
          </dl>
        </>
      )}
      <h3>Tools</h3>
      <ul class="tools" aria-label="Tools">
        {tools.map((tool) => (
          <li key={tool}>{tool}</li>
        ))}
      </ul>
      {tools.length === 0 && <p class="muted">None listed</p>}
      <h3>Prompt</h3>
      {prompt ? <pre class="prompt">{prompt.trim()}</pre> : <p class="muted">None</p>}
      <h3>Context</h3>
      <Values names={others} scene={scene} />
      {others.length === 0 && <p class="muted">{variables.length > 0 ? "Nothing else" : "Empty"}</p>}
    </div>
  );
}

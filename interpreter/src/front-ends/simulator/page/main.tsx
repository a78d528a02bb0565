import { render } from "preact";
import { App } from "./app.tsx";
import { keepFocus } from "./focus.ts";

keepFocus();
render(<App />, document.body);

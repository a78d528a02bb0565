import { skills } from "rsa-statecharts/vite";
import { defineConfig } from "vite";

export default defineConfig({ plugins: [skills()] });

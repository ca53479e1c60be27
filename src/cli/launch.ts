#!/usr/bin/env node
import { join } from "node:path";
import { runBuilt } from "../lib/io/bytecode.ts";

runBuilt(join(import.meta.dirname, "main.js"));

// Removes a test file's scratch folders as soon as it ends, so that they do not pile up until the end of the run.

import { afterAll } from "vitest";
import { removeScratch } from "./programs.ts";

afterAll(removeScratch);

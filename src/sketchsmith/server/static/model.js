// The page of `sketchsmith serve`.

import { mountDrawing } from "./drawing.js";
import { reporting } from "./notice.js";

reporting(mountDrawing)();

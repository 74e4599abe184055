// The page of `sketchsmith export --web`.

import { browserModel } from "./browser-model.js";
import { mountDrawing } from "./drawing.js";
import { reporting } from "./notice.js";

reporting(mountDrawing)({ model: browserModel });

// The page of `sketchsmith export --web`.

import { browserModel } from "./browser-model.js";
import { byId } from "./dom.js";
import { mountDrawing } from "./drawing.js";
import { reporting } from "./notice.js";

byId("not-started").remove();
reporting(mountDrawing)({ model: browserModel });

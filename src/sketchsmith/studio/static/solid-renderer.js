// Drawing a mesh as polished metal with WebGL 2.

import { METAL, TABLE } from "./solid-shaders.js";

const ATTRIBUTES = ["position", "normal"];
const TEXTURES = ["lamps", "shadow"];

export class SolidRenderer {
  #gl;
  #table;
  #metal;
  #mesh = null;
  #vertexBuffers;

  constructor(canvas) {
    const gl = (this.#gl = canvas.getContext("webgl2", { antialias: true }));
    if (!gl)
      throw new Error(
        "The 3D view needs WebGL 2, which this browser lacks. The GLB file opens in any 3D viewer.",
      );
    this.#table = this.#link(TABLE);
    this.#metal = this.#link(METAL);
    this.#vertexBuffers = ATTRIBUTES.map((_, location) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 0, 0);
      gl.enableVertexAttribArray(location);
      return buffer;
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    TEXTURES.forEach((_, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    });
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
  }

  setMesh(mesh) {
    const gl = this.#gl;
    this.#mesh = mesh;
    [mesh.positions, mesh.normals].forEach((numbers, location) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, this.#vertexBuffers[location]);
      gl.bufferData(gl.ARRAY_BUFFER, numbers, gl.STATIC_DRAW);
    });
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, mesh.indices, gl.STATIC_DRAW);
  }

  setTexture(name, bitmap) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + TEXTURES.indexOf(name));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R8, gl.RED, gl.UNSIGNED_BYTE, bitmap);
  }

  /** `camera` is orthographic, with angles in radians. It looks at the axis, `level` above the table. */
  draw(camera, outerDiameter) {
    const gl = this.#gl;
    const [cosTurn, sinTurn] = [Math.cos(camera.turn), -Math.sin(camera.turn)];
    const [cosTilt, sinTilt] = [Math.cos(camera.tilt), Math.sin(camera.tilt)];
    const right = [cosTurn, sinTurn, 0];
    const up = [-sinTurn * sinTilt, cosTurn * sinTilt, cosTilt];
    const back = [sinTurn * cosTilt, -cosTurn * cosTilt, sinTilt];

    const use = (program) => {
      const uniform = (name) => gl.getUniformLocation(program, name);
      gl.useProgram(program);
      gl.uniformMatrix3fv(uniform("toCamera"), true, [...right, ...up, ...back]);
      gl.uniform3f(uniform("target"), 0, 0, camera.level);
      gl.uniform1f(uniform("halfFrame"), camera.frame / 2);
      gl.uniform1f(uniform("outerDiameter"), outerDiameter);
      gl.uniform3fv(uniform("colour"), this.#mesh.colour);
      TEXTURES.forEach((name, unit) => gl.uniform1i(uniform(name), unit));
    };

    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    use(this.#table);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    use(this.#metal);
    gl.drawElements(gl.TRIANGLES, this.#mesh.indices.length, gl.UNSIGNED_INT, 0);
  }

  #link({ vertex, fragment }) {
    const gl = this.#gl;
    const program = gl.createProgram();
    for (const [kind, source] of [
      [gl.VERTEX_SHADER, vertex],
      [gl.FRAGMENT_SHADER, fragment],
    ]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    ATTRIBUTES.forEach((name, location) => gl.bindAttribLocation(program, location, name));
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      throw new Error(`The 3D view could not start: ${gl.getProgramInfoLog(program)}`);
    }
    return program;
  }
}

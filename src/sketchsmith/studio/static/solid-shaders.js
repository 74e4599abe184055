// Polished metal on a table. The world is in millimetres with z up, and textures.py makes the two textures.

const COMMON = `#version 300 es
precision highp float;
uniform mat3 toCamera;
uniform vec3 target;
uniform float halfFrame;
uniform float outerDiameter;
`;

const VERTEX = `${COMMON}
in vec3 position;
in vec3 normal;
out vec3 place;
out vec3 facing;

vec3 fromGltf(vec3 v) { return vec3(v.x, -v.z, v.y); }

void stand(vec3 point) {
  place = point;
  gl_Position = vec4(toCamera * (point - target) / vec3(halfFrame, halfFrame, -5.0 * outerDiameter), 1.0);
}
`;

const FRAGMENT = `${COMMON}
uniform sampler2D shadow;
in vec3 place;
in vec3 facing;
out vec4 pixel;

float lightOnTable(vec2 point) { return textureLod(shadow, point / (2.0 * outerDiameter) + 0.5, 0.0).r; }
`;

export const TABLE = {
  vertex: `${VERTEX}
void main() {
  vec2 corner = vec2(gl_VertexID % 2, gl_VertexID / 2) * 2.0 - 1.0;
  facing = vec3(0.0, 0.0, 1.0);
  stand(vec3(corner * outerDiameter, 0.0));
}`,
  fragment: `${FRAGMENT}
void main() { pixel = vec4(0.0, 0.0, 0.0, 1.0 - pow(lightOnTable(place.xy), 1.0 / 2.2)); }`,
};

export const METAL = {
  vertex: `${VERTEX}
void main() {
  facing = fromGltf(normal);
  stand(1000.0 * fromGltf(position));
}`,
  fragment: `${FRAGMENT}
uniform sampler2D lamps;
uniform vec3 colour;

void main() {
  vec3 seen = normalize(toCamera * facing);
  vec3 ray = reflect(vec3(0.0, 0.0, -1.0), seen) * toCamera;
  float lamp = 4.0 * pow(texture(lamps, seen.xy * 0.495 + 0.5).r, 2.0);

  vec2 landing = place.xy + ray.xy * place.z / max(-ray.z, 1e-3);
  float pool = 1.0 - smoothstep(0.55, 2.2, length(landing) / outerDiameter);
  float table = 0.025 + 0.56 * pool * lightOnTable(landing);
  float radiance = mix(table, lamp, smoothstep(-0.06, 0.06, ray.z));

  vec3 shine = radiance * mix(colour, vec3(1.0), pow(1.0 - max(seen.z, 0.0), 5.0));
  vec3 eased = mix(shine, 0.6 + 0.4 * tanh((shine - 0.6) / 0.4), step(0.6, shine));
  pixel = vec4(pow(eased, vec3(1.0 / 2.2)), 1.0);
}`,
};

import {
  ConstantAlphaFactor,
  CustomBlending,
  DoubleSide,
  Mesh,
  OneMinusConstantAlphaFactor,
  ShaderMaterial,
} from 'three';

const vertexShader = /* glsl */ `
  #include <common>
  #include <logdepthbuf_pars_vertex>
  // Both are in the mesh's own space, so the picture goes wherever the mesh does.
  uniform mat4 projector;
  uniform vec3 spot;
  varying vec4 inPicture;
  varying vec3 fromEye;
  varying vec3 fromSpot;

  void main() {
    #include <begin_vertex>
    #include <project_vertex>
    #include <logdepthbuf_vertex>
    inPicture = projector * vec4(position, 1.0);
    fromEye = mvPosition.xyz;
    fromSpot = mat3(modelViewMatrix) * (position - spot);
  }`;

const fragmentShader = /* glsl */ `
  #include <logdepthbuf_pars_fragment>
  uniform sampler2D picture;
  varying vec4 inPicture;
  varying vec3 fromEye;
  varying vec3 fromSpot;

  void main() {
    #include <logdepthbuf_fragment>
    vec2 place = inPicture.xy / inPicture.w;
    // Vertices snap to a fraction of a pixel. A flat top on the filter keeps that from blurring.
    vec2 size = vec2(textureSize(picture, 0));
    vec2 texel = place * size - 0.5;
    texel = floor(texel) + clamp(1.25 * fract(texel) - 0.125, 0.0, 1.0);
    gl_FragColor = texture2D(picture, (texel + 0.5) / size);
    vec3 normal = cross(normalize(dFdx(fromEye)), normalize(dFdy(fromEye)));
    bool facedAway = dot(normal, fromSpot) * dot(normal, fromEye) < 0.0;
    if (facedAway || inPicture.w <= 0.0 || place != clamp(place, 0.0, 1.0)) discard;
  }`;

/** One picture, worn over a mesh. What the picture does not reach keeps the mesh's own material. */
export function coatFor(mesh, { target, projector }, spot, layer) {
  const material = new ShaderMaterial({
    name: 'trompe wall',
    uniforms: {
      picture: { value: target.texture },
      projector: { value: projector.clone().multiply(mesh.matrixWorld) },
      spot: { value: mesh.worldToLocal(spot.clone()) },
    },
    vertexShader,
    fragmentShader,
    side: DoubleSide,
    // The picture's own alpha goes through, for a canvas that shows the page behind it.
    blending: CustomBlending,
    blendSrc: ConstantAlphaFactor,
    blendDst: OneMinusConstantAlphaFactor,
    blendAlpha: 1,
    polygonOffset: true,
    polygonOffsetFactor: -1,
  });
  const coat = new Mesh(mesh.geometry, material);
  coat.name = 'trompe picture';
  coat.layers = mesh.layers;
  coat.renderOrder = mesh.renderOrder + 1 + layer;
  coat.raycast = () => {};
  mesh.add(coat);
  coat.updateMatrixWorld();
  return coat;
}
